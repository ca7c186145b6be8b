import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone


class State(models.Model):
    """A small named value that every process must agree on. See `core.state`."""

    name = models.CharField(max_length=50, primary_key=True)
    value = models.JSONField()

    def __str__(self) -> str:
        return self.name


def new_mark() -> int:
    return secrets.randbits(63)


class Block(models.Model):
    """A saved part of a mirror. See `core.mirrors`."""

    mirror = models.CharField(max_length=20)
    number = models.PositiveIntegerField()
    revision = models.BigIntegerField(default=new_mark)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mirror", "number"], name="one_block")]

    def __str__(self) -> str:
        return f"Block {self.number} of {self.mirror}"


class Touch(models.Model):
    """A trigger's note that a block has changed since it was saved."""

    mirror = models.CharField(max_length=20)
    block = models.PositiveIntegerField()
    writer = models.BigIntegerField(default=0)
    mark = models.BigIntegerField(default=new_mark)  # Tells one change from the next.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mirror", "block", "writer"], name="one_touch")]

    def __str__(self) -> str:
        return f"A change in block {self.block} of {self.mirror}"


class Job(models.Model):
    """Slow work, such as an import or a training, and how it went. See `core.jobs`."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    CANCELLABLE = ("train", "compare")  # They can take hours, and leave nothing half done.

    kind = models.CharField(max_length=30)
    target = models.CharField(max_length=255, blank=True)
    options = models.JSONField(default=dict, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    leased_until = models.DateTimeField(null=True, blank=True)
    cancelling = models.BooleanField(default=False)
    stage = models.CharField(max_length=100, blank=True)
    percent = models.PositiveSmallIntegerField(null=True, blank=True)
    summary = models.JSONField(default=dict, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            # One runs and one waits, at most: asking twice adds nothing, and no two workers do the same work.
            models.UniqueConstraint(
                fields=["kind", "target", "status"],
                condition=Q(status__in=["pending", "running"]),
                name="one_open_job",
            )
        ]
        indexes = [models.Index(fields=["status"])]

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ').capitalize()} {self.target}".strip()


class AuditEntry(models.Model):
    """See `core.audit`."""

    class Action(models.TextChoices):
        ERASURE = "erasure"
        EXPORT = "export"
        BACKUP = "backup"
        RESTORE = "restore"

    action = models.CharField(max_length=10, choices=Action)
    detail = models.TextField()
    by = models.CharField(max_length=255)
    created_at = models.DateTimeField("when", auto_now_add=True)

    class Meta:
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.get_action_display()} by {self.by}"


class OutboxEntry(models.Model):
    """A call that another system is owed, and how it went. See `core.outbox`."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SENDING = "sending"
        DELIVERED = "delivered"
        FAILED = "failed"

    kind = models.CharField(max_length=30)
    key = models.CharField(max_length=400)
    destination = models.CharField(max_length=100)
    payload = models.JSONField(default=dict)
    message = models.ForeignKey("feedback.Message", models.CASCADE, null=True, blank=True, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField("queued", default=timezone.now)
    due_at = models.DateTimeField("next try", default=timezone.now)  # While it is being sent, the end of the lease.
    finished_at = models.DateTimeField("finished", null=True, blank=True)

    class Meta:
        verbose_name_plural = "outbox"
        constraints = [
            models.UniqueConstraint(fields=["kind", "key"], name="one_entry_per_key"),
            models.UniqueConstraint(fields=["destination"], condition=Q(status="sending"), name="one_call_at_a_time"),
        ]
        indexes = [models.Index(fields=["status", "due_at"]), models.Index(fields=["destination", "status"])]

    def __str__(self) -> str:
        return self.kind.replace("_", " ").capitalize()
