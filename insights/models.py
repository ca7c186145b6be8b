from urllib.parse import urlencode

from django.db import models
from django.db.models import Q
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils import dateformat, timezone

from feedback.models import Message, Source
from topics.models import SubTopic


class Alert(models.Model):
    """One incident. It holds no customer's words, so erasing a message or a sub-topic leaves nothing behind."""

    class Kind(models.TextChoices):
        NEW = "new", "New sub-topic"
        SPIKE = "spike", "Spike"
        SILENCE = "silence", "Silent source"

    kind = models.CharField(max_length=10, choices=Kind)
    subtopic = models.ForeignKey(SubTopic, models.CASCADE, null=True, blank=True, related_name="alerts")
    # The source that fell silent, or the sample company, whose alerts go when it does.
    source = models.ForeignKey(Source, models.CASCADE, null=True, blank=True, related_name="alerts")
    messages = models.ManyToManyField(Message, related_name="alerts", blank=True)
    customers = models.PositiveIntegerField(default=0)
    expected = models.FloatField(default=0)  # How many would have written in that time without the incident.
    started_at = models.DateTimeField()
    raised_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)
    dismissed_by = models.CharField(max_length=150, blank=True)

    class Meta:
        ordering = ["-raised_at", "-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["source"], condition=Q(kind="silence", closed_at=None), name="one_silence_per_source"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("alert", args=[self.pk])

    @property
    def name(self) -> str:
        return str(self.subtopic or self.source)

    @property
    def status(self) -> str:
        if self.dismissed_by:
            return "dismissed"
        return "closed" if self.closed_at else "open"

    @property
    def summary(self) -> str:
        since = dateformat.format(timezone.localtime(self.started_at), "D j M, H:i")
        usual = f"about {floatformat(self.expected, '0g')}" if self.expected >= 1 else "hardly any"
        if self.kind == Alert.Kind.SILENCE:
            return f"No message came after {since}, when {usual} would be usual."
        return f"{self.customers:,} customers wrote from {since} on, when {usual} would be usual."

    @property
    def messages_url(self) -> str:
        query = {"subtopic": self.subtopic_id, "since": self.started_at.isoformat()}
        if self.closed_at:
            query["until"] = self.closed_at.isoformat()
        return f"{reverse('messages')}?{urlencode(query)}"
