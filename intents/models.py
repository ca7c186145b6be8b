from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from feedback.incoming import MAX_NAME_LENGTH
from feedback.models import Message
from learn.models.choice import Choice

INTENT = "intent"
SENTIMENT = "sentiment"
TOPIC = "topic"

MAX_ANNOTATORS = 25  # Crowd-sourced sets use up to twenty.


class LabelSet(models.Model):
    """One question asked of every message, such as its intent or its main topics."""

    name = models.CharField(
        max_length=50,
        unique=True,
        validators=[RegexValidator(r"^[\w][\w .-]*\Z", "Use letters, digits, spaces, dots, hyphens and underscores.")],
    )
    multi_label = models.BooleanField("several labels per message", default=False)
    target_precision = models.FloatField(
        default=0.9,
        validators=[MinValueValidator(0.5), MaxValueValidator(0.999)],
        help_text="The share of confident labels that must be right. Higher means fewer confident labels.",
    )
    required_annotators = models.PositiveSmallIntegerField(
        "answers per message",
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_ANNOTATORS)],
        help_text="So many people label each message, blind to each other. The majority decides.",
    )
    chosen_model = models.JSONField(default=dict, editable=False)  # See `choice`.
    last_training = models.JSONField(null=True, editable=False)  # See `intents.retraining`.

    class Meta:
        ordering = ["pk"]
        permissions = [("annotate", "Can label messages in the queue"), ("correct", "Can correct a message's labels")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("label-set", args=[self.pk])

    @property
    def choice(self) -> Choice:
        return Choice(**self.chosen_model)

    @property
    def is_shipped(self) -> bool:
        return self.name in (INTENT, SENTIMENT, TOPIC)


class LabelsInUse(models.Manager["Label"]):
    def get_queryset(self) -> models.QuerySet["Label"]:
        return super().get_queryset().filter(retired=False)


class Label(models.Model):
    """A retired or merged label keeps its row, so that what points at it survives. `objects` leaves it out."""

    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.TextField(blank=True, help_text="Guides people, and the model until it has examples.")
    shipped_as = models.CharField(max_length=50, blank=True, editable=False)  # Keeps its examples through a renaming.
    from_sample = models.BooleanField(default=False, editable=False)
    former_names = models.JSONField(default=list, editable=False)  # An import that uses one still lands here.
    retired = models.BooleanField(default=False, editable=False)
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="+")

    objects = LabelsInUse()
    with_retired = models.Manager["Label"]()

    class Meta:
        ordering = ["label_set_id", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["label_set", "name"], condition=Q(merged_into=None), name="one_label_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Annotation(models.Model):
    """A label that a person gave. Several from one rater are one answer; no label means that none applies."""

    class Origin(models.TextChoices):
        IMPORT = "import"
        USEFUL = "useful", "Queue"
        RANDOM = "random", "Queue, random share"
        CORRECTION = "correction"  # A decision, which stands above the votes of the other kinds.

    message = models.ForeignKey(Message, models.CASCADE, related_name="annotations", db_index=False)
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="annotations")
    label = models.ForeignKey(Label, models.CASCADE, null=True, blank=True, related_name="annotations")
    rater = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    origin = models.CharField(max_length=10, choices=Origin)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["message", "label_set", "rater", "label", "origin"], name="one_vote")
        ]

    def __str__(self) -> str:
        return f"{self.label or 'No label'} for message {self.message_id}"


class QueueItem(models.Model):
    """A message that has been chosen for labelling. Items are served in the order of their ids."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="queue_items", db_index=False)
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="queue_items")
    random = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "label_set"], name="one_queue_item")]

    def __str__(self) -> str:
        return f"Message {self.message_id} in the queue"


class Turn(models.Model):
    """A message that the queue has handed to one person, and what they did with it."""

    class State(models.TextChoices):
        HELD = "held"
        SKIPPED = "skipped"
        ANSWERED = "answered"

    message = models.ForeignKey(Message, models.CASCADE, related_name="turns", db_index=False)
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="turns", db_index=False)
    rater = models.CharField(max_length=MAX_NAME_LENGTH)
    state = models.CharField(max_length=10, choices=State, default=State.HELD)
    random = models.BooleanField(default=False)
    handed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "label_set", "rater"], name="one_turn")]
        indexes = [models.Index(fields=["label_set", "rater", "state"])]

    def __str__(self) -> str:
        return f"Message {self.message_id} for {self.rater}"


class TrainedModel(models.Model):
    """One version of a label set's classifier. The weights are in the database, so workers share no disk."""

    class File(models.TextChoices):
        KEPT = "kept"
        PRUNED = "pruned"
        UNREADABLE = "unreadable"

    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="versions")
    version = models.PositiveIntegerField()
    active = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    file = models.CharField(max_length=10, choices=File, default=File.KEPT)
    kind = models.CharField(max_length=20)
    remark = models.TextField(blank=True)
    encoder = models.CharField(max_length=255)
    label_ids = models.JSONField(editable=False)  # The label behind each of the classifier's columns.
    weights = models.BinaryField()
    fingerprint = models.CharField(max_length=64, editable=False)  # Of all that it was trained on.
    setup = models.CharField(max_length=64, editable=False)  # Of all that but the messages.
    labelled = models.PositiveIntegerField("labelled messages")
    measured = models.BooleanField("precision measured")
    evaluation = models.JSONField(null=True, blank=True)
    from_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    used_since = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "model"
        constraints = [
            models.UniqueConstraint(fields=["label_set", "version"], name="one_model_per_version"),
            models.UniqueConstraint(fields=["label_set"], condition=Q(active=True), name="one_active_model"),
        ]

    def __str__(self) -> str:
        return f"{self.label_set} v{self.version}"

    def get_absolute_url(self) -> str:
        return reverse("model-version", args=[self.label_set_id, self.version])


class HeldOut(models.Model):
    """One entry of a version's confusion matrix: people gave one label, and the model, unaware of that, another."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="held_out", db_index=False)
    # Columns of the model. Where a message can have several labels, one may be missed or added with no counterpart.
    given = models.PositiveSmallIntegerField(null=True)
    predicted = models.PositiveSmallIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["model", "given", "predicted"])]

    def __str__(self) -> str:
        return f"Held-out message {self.message_id}"


class Suspect(models.Model):
    """A probable labelling mistake, as the latest training saw it. The likeliest has the lowest id."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="suspects")
    given = models.JSONField()  # Label ids.
    suggested = models.JSONField()
    score = models.FloatField()

    def __str__(self) -> str:
        return f"Doubt about message {self.message_id}"


class Prediction(models.Model):
    """What a model said of a message: [label id, score, confident] for its best labels."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="predictions", db_index=False)
    label_set = models.ForeignKey(LabelSet, models.CASCADE, db_index=False)
    model = models.ForeignKey(TrainedModel, models.CASCADE, db_index=False)
    ranking = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "label_set"], name="one_prediction")]

    def __str__(self) -> str:
        return f"Prediction for message {self.message_id}"


class Tag(models.Model):
    """A label that a message counts under: what people decided, or else the model's best and each confident one."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="tags", db_index=False)
    label = models.ForeignKey(Label, models.CASCADE, related_name="tags", db_index=False)
    confident = models.BooleanField()
    by_person = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "label"], name="one_tag")]
        indexes = [models.Index(fields=["label", "message"])]

    def __str__(self) -> str:
        return f"{self.label} on message {self.message_id}"
