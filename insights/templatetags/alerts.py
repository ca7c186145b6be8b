from django import template
from django.db.models import QuerySet

from insights.alerts.listing import open_alerts as listed
from insights.models import Alert

register = template.Library()


@register.simple_tag
def open_alerts() -> QuerySet[Alert]:
    return listed()
