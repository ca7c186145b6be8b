from django.db import models
from django.urls import reverse

from crawler.models import Article
from feedback.models import Message
from intents.models import Label


class SubTopicQuerySet(models.QuerySet["SubTopic"]):
    def living(self) -> "SubTopicQuerySet":
        """Those that hold messages and take new ones."""
        return self.filter(status__in=[SubTopic.Status.ACTIVE, SubTopic.Status.IGNORED])


class SubTopic(models.Model):
    """One issue that customers keep writing about, within a main topic. It keeps its id from run to run."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        IGNORED = "ignored"  # It still gathers its messages, and is shown nowhere.
        MERGED = "merged"
        RETIRED = "retired"

    topic = models.ForeignKey(Label, models.CASCADE, null=True, blank=True, related_name="subtopics")
    name = models.CharField(max_length=500)
    renamed = models.BooleanField(default=False, editable=False)  # By a person, so no run changes it.
    sealed = models.BooleanField(default=False, editable=False)  # Part of a person's merge, which no run undoes.
    keywords = models.JSONField(default=list)
    article = models.ForeignKey(Article, models.SET_NULL, null=True, blank=True, related_name="subtopics")
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="merged")
    encoder = models.CharField(max_length=255, editable=False)
    centre = models.BinaryField()
    floor = models.FloatField(editable=False)  # The least similarity to the centre at which a new message joins.
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SubTopicQuerySet.as_manager()

    class Meta:
        verbose_name = "sub-topic"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("subtopic", args=[self.pk])


class Membership(models.Model):
    message = models.ForeignKey(Message, models.CASCADE, related_name="memberships", db_index=False)
    subtopic = models.ForeignKey(SubTopic, models.CASCADE, related_name="memberships", db_index=False)
    typical = models.BooleanField(db_default=False)
    by_person = models.BooleanField(db_default=False)  # Moved here by hand, so no run moves it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "subtopic"], name="one_membership")]
        indexes = [models.Index(fields=["subtopic", "message"])]

    def __str__(self) -> str:
        return f"Message {self.message_id} in {self.subtopic}"


class Change(models.Model):
    """An entry in a sub-topic's history."""

    class Kind(models.TextChoices):
        FOUND = "found", "Found by clustering"
        EMERGED = "emerged", "Emerged among new messages"
        SPLIT = "split", "Split from"
        MERGED = "merged", "Merged into"
        ABSORBED = "absorbed", "Took in"
        RETIRED = "retired", "Retired"
        RENAMED = "renamed", "Renamed"
        IGNORED = "ignored", "Ignored"
        RESTORED = "restored", "No longer ignored"

    subtopic = models.ForeignKey(SubTopic, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=10, choices=Kind)
    other = models.ForeignKey(SubTopic, models.SET_NULL, null=True, blank=True, related_name="+")
    by = models.CharField(max_length=150, blank=True)  # Blank for a run's own changes.
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.other or ''}".strip()
