from django.db import models
from django.db.models import Q
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils import dateformat, timezone

from core.secrets import SecretField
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
        return f"{self.customers:,} customers wrote after {since}, when {usual} would be usual."

    @property
    def messages_url(self) -> str:
        if not self.subtopic:
            return reverse("messages", query={"source": self.name})
        query = {
            "subtopic": str(self.subtopic.merged_into_id or self.subtopic.pk),
            "since": self.started_at.isoformat(),
        }
        if self.closed_at:
            query["until"] = self.updated_at.isoformat()
        return reverse("messages", query=query)


class Destination(models.Model):
    """Where alerts and the weekly digest are sent."""

    class Kind(models.TextChoices):
        EMAIL = "email", "E-mail"
        CHAT = "chat", "Slack-style webhook"
        WEBHOOK = "webhook", "Signed webhook"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.EMAIL)
    recipients = models.CharField(max_length=2000, blank=True, help_text="E-mail addresses, with commas between them.")
    url = SecretField("webhook address", blank=True, help_text="It is stored encrypted. Left empty, it stays as it is.")
    signing_secret = SecretField(blank=True, help_text="Left empty, it stays as it is, or VoC makes the first one.")
    gets_alerts = models.BooleanField("alerts", default=True)
    gets_digest = models.BooleanField("weekly digest", default=True)

    class Meta:
        verbose_name = "alert destination"
        # Without a permission to view, which analysts have for the rest of this app, only admins see them.
        default_permissions = ["add", "change", "delete"]

    def __str__(self) -> str:
        return self.name

    @property
    def addresses(self) -> list[str]:
        return self.recipients.replace(",", " ").replace(";", " ").split()

    @property
    def outbox_name(self) -> str:
        return f"alert destination {self.pk}"
