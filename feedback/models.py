from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from feedback.incoming import MAX_NAME_LENGTH
from feedback.ratings import check_scale

UNREAD = Q(cleaned="") & ~Q(subject="", text="")  # It has words, which are yet to be cleaned.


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

    def clean(self) -> None:
        check_scale(self.rating_min, self.rating_max)


class Import(models.Model):
    """One reading of a file, and what came of its rows."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        IMPORTING = "importing"
        DONE = "done"
        UNDOING = "undoing"
        UNDONE = "undone"

    name = models.CharField("file", max_length=255)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    source = models.ForeignKey(Source, models.CASCADE, null=True, blank=True, related_name="imports")
    plan = models.JSONField(default=dict, editable=False)  # A `feedback.plans.Plan`.
    digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    rows = models.PositiveIntegerField(default=0)
    rows_done = models.PositiveIntegerField(default=0)  # Saved with the rows themselves: where to resume.
    stored = models.PositiveIntegerField("added", default=0)
    duplicates = models.PositiveIntegerField("already stored", default=0)
    rejected = models.JSONField(default=dict, blank=True)
    left_out = models.JSONField(default=dict, blank=True)  # Cells of rows that were stored without them.
    new_label_ids = models.JSONField(default=list, editable=False)
    created_at = models.DateTimeField("started", auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:feedback_import_change", args=[self.pk])

    @property
    def skipped(self) -> int:
        return int(sum(self.rejected.values()))


class UploadPart(models.Model):
    """A piece of an uploaded file. It travels through the database because workers share no disk."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Part of import {self.run_id}"


class RowProblem(models.Model):
    """A line of an import's report: a row that was skipped, or stored without one of its cells."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="problems")
    number = models.PositiveIntegerField()
    reason = models.CharField(max_length=100)
    skipped = models.BooleanField()

    def __str__(self) -> str:
        return f"Row {self.number}: {self.reason}"


class Addition(models.Model):
    """What an import gave to a message that was stored before it, so that undoing it can take that back."""

    class Kind(models.TextChoices):
        LABEL = "label"
        REPLACED_LABEL = "replaced"
        LINK = "link"

    run = models.ForeignKey(Import, models.CASCADE, related_name="additions")
    message = models.ForeignKey("Message", models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    values = models.JSONField()  # The fields that pick out the annotation or link.

    def __str__(self) -> str:
        return f"A {self.kind} for message {self.message_id}"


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
    created_at = models.DateTimeField("written", null=True, blank=True)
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
        constraints = [models.UniqueConstraint(fields=["key", "source"], name="one_message_per_key")]
        indexes = [
            models.Index(fields=["-live", "id"], condition=Q(status="pending"), name="pending_messages"),
            models.Index(fields=["id"], condition=Q(status="failed"), name="failed_messages"),
            models.Index(fields=["created_at"], name="messages_by_time"),
            models.Index(fields=["channel"], name="messages_by_channel"),
            # For `feedback.searching`. On PostgreSQL, it adds one of its own.
            models.Index(fields=["external_id"], name="messages_by_external_id"),
            models.Index(fields=["customer"], name="messages_by_customer"),
            models.Index(fields=["id"], condition=UNREAD, name="unread_messages"),
        ]

    def __str__(self) -> str:
        return Truncator(self.subject[:200] or (self.cleaned or self.text)[:200]).chars(90) or f"Message {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("agent-message", args=[self.pk])


class Tombstone(models.Model):
    """A hash that an erased message or customer leaves behind. See `feedback.erased`."""

    mark = models.CharField(max_length=32, primary_key=True)
    erased_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.mark


class Forgetting(models.Model):
    """Some messages are gone, and the models have yet to forget them."""

    since = models.DateTimeField()  # When the first of them was received. No older model knows them.
    label_set_ids = models.JSONField()  # The sets in which people had labelled them.

    def __str__(self) -> str:
        return f"Messages received since {self.since}"


class ExclusionRule(models.Model):
    """Keeps spam and automatic replies out of every count."""

    class Kind(models.TextChoices):
        SENDER = "sender"
        PHRASE = "phrase"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SENDER)
    value = models.CharField(
        "sender or phrase",
        max_length=MAX_NAME_LENGTH,
        help_text="A sender is an address, a domain or any other value of the customer field. "
        "A phrase is whole words in the subject or text. Case does not matter.",
    )
    messages = models.ManyToManyField(Message, related_name="exclusion_rules", editable=False)
    created_at = models.DateTimeField("added", auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "value"], name="one_rule_per_value")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.value}"

    def clean(self) -> None:
        self.value = " ".join(self.value.casefold().split())[:MAX_NAME_LENGTH]


class Embedding(models.Model):
    """A message's sentence vector. There are two only while the encoder is being changed."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="embeddings", db_index=False)
    encoder = models.CharField(max_length=255)
    vector = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "encoder"], name="one_vector_per_encoder")]

    def __str__(self) -> str:
        return f"Vector of message {self.message_id}"
