from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from feedback.incoming import MAX_NAME_LENGTH


class Source(models.Model):
    """Where messages come from: a webhook, a file or a CRM."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    token_hash = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    may_teach = models.BooleanField(
        "may send labels and article links",
        default=False,
        help_text="What it sends trains the classifiers and the suggestions, so allow it only for senders you trust.",
    )
    label_set = models.CharField(max_length=50, default="topic", help_text="The set that its labels belong to.")
    rating_min = models.FloatField("lowest rating", null=True, blank=True)
    rating_max = models.FloatField("highest rating", null=True, blank=True)
    is_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Import(models.Model):
    """One reading of a file, and what came of its rows."""

    name = models.CharField("file", max_length=255)
    source = models.ForeignKey(Source, models.CASCADE, null=True, blank=True, related_name="imports")
    digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    stored = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    rejected = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Message(models.Model):
    """One ticket, review or survey answer. All that is derived from it hangs off it by a cascading key."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        SKIPPED = "skipped"
        FAILED = "failed"

    source = models.ForeignKey(Source, models.CASCADE, related_name="messages")
    imported_by = models.ForeignKey(Import, models.SET_NULL, null=True, blank=True, related_name="messages")
    external_id = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    # What makes a repeat recognisable within its source. A post without an id has none, and is always new.
    key = models.CharField(max_length=MAX_NAME_LENGTH + 5, null=True, editable=False)  # noqa: DJ001
    subject = models.TextField(blank=True)
    text = models.TextField(blank=True)
    created_at = models.DateTimeField("written", null=True, blank=True, db_index=True)
    received_at = models.DateTimeField("received", default=timezone.now)
    channel = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    customer = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    rating = models.FloatField(null=True, blank=True)
    solved = models.BooleanField(null=True, blank=True)
    resolved_at = models.DateTimeField(null=True, blank=True)
    fields = models.JSONField(default=dict, blank=True)

    cleaned = models.TextField("text as the models read it", blank=True)
    language = models.CharField(max_length=10, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    reason = models.CharField(max_length=255, blank=True)
    live = models.BooleanField(default=False, editable=False)  # Someone is waiting: it goes ahead of a backlog.
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_message_per_key")]
        indexes = [models.Index(fields=["-live", "id"], condition=Q(status="pending"), name="pending_messages")]

    def __str__(self) -> str:
        return Truncator(self.subject[:200] or (self.cleaned or self.text)[:200]).chars(90) or f"Message {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("agent-message", args=[self.pk])


class Embedding(models.Model):
    """A message's sentence vector. There are two only while the encoder is being changed."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="embeddings", db_index=False)
    encoder = models.CharField(max_length=255)
    vector = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "encoder"], name="one_vector_per_encoder")]

    def __str__(self) -> str:
        return f"Vector of message {self.message_id}"
