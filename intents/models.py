from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q

from feedback.incoming import MAX_NAME_LENGTH
from feedback.models import Message

INTENT = "intent"
SENTIMENT = "sentiment"
TOPIC = "topic"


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

    class Meta:
        ordering = ["pk"]
        permissions = [("annotate", "Can label messages in the queue"), ("correct", "Can correct a message's labels")]

    def __str__(self) -> str:
        return self.name


class Label(models.Model):
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.TextField(blank=True, help_text="Guides people, and the model until it has examples.")
    shipped_as = models.CharField(max_length=50, blank=True, editable=False)  # Keeps its examples through a renaming.
    from_sample = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["label_set_id", "name"]
        constraints = [models.UniqueConstraint(fields=["label_set", "name"], name="one_label_per_name")]

    def __str__(self) -> str:
        return self.name


class Annotation(models.Model):
    """A label that a person gave. Several from one rater are one answer; no label means that none applies."""

    class Origin(models.TextChoices):
        IMPORT = "import"
        CORRECTION = "correction"

    message = models.ForeignKey(Message, models.CASCADE, related_name="annotations", db_index=False)
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="annotations")
    label = models.ForeignKey(Label, models.CASCADE, null=True, blank=True, related_name="annotations")
    rater = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    origin = models.CharField(max_length=10, choices=Origin)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "label_set", "rater", "label"], name="one_vote")]

    def __str__(self) -> str:
        return f"{self.label or 'No label'} for message {self.message_id}"


class TrainedModel(models.Model):
    """One version of a label set's classifier. The weights are in the database, so workers share no disk."""

    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="versions")
    version = models.PositiveIntegerField()
    active = models.BooleanField(default=False)
    encoder = models.CharField(max_length=255)
    label_ids = models.JSONField(editable=False)  # The label behind each of the classifier's columns.
    weights = models.BinaryField()
    fingerprint = models.CharField(max_length=64, editable=False)  # Of all that it was trained on.
    labelled = models.PositiveIntegerField("labelled messages")
    measured = models.BooleanField("precision measured")
    evaluation = models.JSONField(null=True, blank=True)
    from_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "model"
        constraints = [
            models.UniqueConstraint(fields=["label_set", "version"], name="one_model_per_version"),
            models.UniqueConstraint(fields=["label_set"], condition=Q(active=True), name="one_active_model"),
        ]

    def __str__(self) -> str:
        return f"{self.label_set} v{self.version}"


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
