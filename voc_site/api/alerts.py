from django import forms
from django.db.models import Q, QuerySet
from django.urls import path
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from assist.filters import MAX_ID
from feedback.models import Source
from insights.alerts.listing import AlertJson, alert_as_json, all_alerts
from insights.models import Alert
from voc_site.api import schema

PAGE_SIZE = 50
STATUSES = {
    "open": Q(dismissed_by="", closed_at=None),
    "closed": Q(dismissed_by="", closed_at__isnull=False),
    "dismissed": ~Q(dismissed_by=""),
}
ALERT: schema.Schema = resolve_type_hint(AlertJson)  # type: ignore[no-untyped-call]
PAGE: schema.Schema = {
    "type": "object",
    "properties": {"next": {"type": "string", "nullable": True}, "results": {"type": "array", "items": ALERT}},
    "required": ["next", "results"],
}


class AlertQuery(forms.Form):
    status = forms.ChoiceField(choices=[(status, status) for status in STATUSES], required=False)
    before = forms.IntegerField(min_value=1, max_value=MAX_ID, required=False, help_text="Start below this id.")


def _visible_alerts(request: Request) -> QuerySet[Alert]:
    """A sub-topic's alert quotes every source, so a source's token sees only that source's silences."""
    if isinstance(request.auth, Source):
        return all_alerts().filter(source=request.auth)
    if not request.user.has_perm("insights.view_alert"):
        raise PermissionDenied("Your role may not see alerts.")
    return all_alerts()


class AlertList(APIView):
    @extend_schema(operation_id="alerts_list", parameters=schema.parameters_of(AlertQuery), responses={200: PAGE})
    def get(self, request: Request) -> Response:
        """Alerts, newest first. Follow `next` until it is null."""
        visible = _visible_alerts(request)
        query = AlertQuery(request.query_params)
        if not query.is_valid():
            raise ValidationError(dict(query.errors))
        status, before = STATUSES.get(query.cleaned_data["status"], Q()), query.cleaned_data["before"] or MAX_ID
        alerts = list(visible.filter(status, pk__lt=before).order_by("-pk")[: PAGE_SIZE + 1])
        following = None
        if len(alerts) > PAGE_SIZE:
            following = replace_query_param(request.build_absolute_uri(), "before", alerts[PAGE_SIZE - 1].pk)
        return Response({"next": following, "results": [alert_as_json(alert) for alert in alerts[:PAGE_SIZE]]})


class AlertDetail(APIView):
    @extend_schema(responses={200: ALERT})
    def get(self, request: Request, id: int) -> Response:
        """One alert as it stands now."""
        if alert := _visible_alerts(request).filter(pk=id).first():
            return Response(alert_as_json(alert))
        raise NotFound("There is no such alert.")


urlpatterns = [
    path("alerts/", AlertList.as_view(), name="api-alerts"),
    path("alerts/<int:id>/", AlertDetail.as_view(), name="api-alert"),
]
