from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from core.pages import needs, render_page
from insights.alerts.listing import all_alerts, open_alerts


@needs("insights.view_alert")
def alerts(request: HttpRequest) -> HttpResponse:
    return render_page(request, "insights/alerts/list.html", title="Alerts", alerts=open_alerts())


@needs("insights.view_alert")
def alert(request: HttpRequest, pk: int) -> HttpResponse:
    return render_page(
        request, "insights/alerts/list.html", title="Alert", alerts=[get_object_or_404(all_alerts(), pk=pk)]
    )
