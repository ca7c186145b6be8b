"""The alerts and examples that people see, the same on a page, in the API and in what is sent."""

from django.db.models import QuerySet

from insights.models import Alert
from topics.models import SubTopic


def all_alerts() -> QuerySet[Alert]:
    return Alert.objects.exclude(subtopic__status=SubTopic.Status.IGNORED).select_related("subtopic", "source")


def open_alerts() -> QuerySet[Alert]:
    return all_alerts().filter(closed_at=None, dismissed_by="")
