from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.pages import needs, render_page
from insights.alerts.listing import all_alerts, examples_of, open_alerts
from insights.models import Destination

PAGE_SIZE = 50


@needs("insights.view_alert")
def alerts(request: HttpRequest) -> HttpResponse:
    earlier = all_alerts().exclude(closed_at=None, dismissed_by="")
    return render_page(
        request,
        "insights/alerts/list.html",
        title="Alerts",
        current=[(alert, examples_of(alert)) for alert in open_alerts()],
        earlier=Paginator(earlier, PAGE_SIZE).get_page(request.GET.get("page")),
        is_sent_out=Destination.objects.filter(gets_alerts=True).exists(),
    )


@needs("insights.view_alert")
def alert(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(all_alerts(), pk=pk)
    return render_page(request, "insights/alerts/alert.html", title="Alert", alert=shown, examples=examples_of(shown))


@needs("insights.change_alert")
@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    """It is still followed, so that the same incident raises no other."""
    dismissed = get_object_or_404(all_alerts(), pk=pk)
    dismissed.dismissed_by = "" if "undo" in request.POST else request.user.get_username()
    dismissed.save(update_fields=["dismissed_by"])
    return redirect("alerts")
