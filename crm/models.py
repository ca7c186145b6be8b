from datetime import datetime, timedelta

from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string, salted_hmac

from core.address import public_address
from core.secrets import SecretField
from crawler.models import MAX_URL_LENGTH, WEB_ADDRESS
from feedback.incoming import MAX_NAME_LENGTH
from feedback.models import Message, Source
from intents.models import Label, LabelSet

FRESH_FOR = timedelta(days=1)  # After this, an agent has dealt with a ticket and no longer wants to hear from us.

# These names go into queries and addresses.
FIELD_NAME = RegexValidator(r"^[A-Za-z0-9_.-]+\Z", "Enter the name or id that the CRM's API uses, without spaces.")
FIELD_NAMES = RegexValidator(r"^[A-Za-z0-9_.,\s-]+\Z", "Enter the names or ids that the CRM's API uses, with commas.")


def listed(text: str) -> list[str]:
    """The items of a setting that has commas between them."""
    return [item.strip() for item in text.split(",") if item.strip()]


def new_salt() -> str:
    return get_random_string(32)


def _field_name(title: str, help_text: str = "") -> "models.CharField[str, str]":
    return models.CharField(title, max_length=100, blank=True, validators=[FIELD_NAME], help_text=help_text)


def _list(title: str, help_text: str, *checks: RegexValidator) -> "models.CharField[str, str]":
    return models.CharField(title, max_length=5000, blank=True, validators=checks, help_text=help_text)


class Connection(models.Model):
    """One account of a CRM. Its vendor says which of the account's settings it needs, and what they are called."""

    class Writing(models.TextChoices):
        PREVIEW = "preview"
        ON = "on"
        PAUSED = "paused"

    source = models.OneToOneField(Source, models.CASCADE, editable=False, related_name="+")
    vendor = models.CharField(max_length=30, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    address = models.CharField(max_length=200, validators=[WEB_ADDRESS])
    account_id = _field_name("account id")
    client_id = models.CharField(max_length=300, blank=True)
    client_secret = SecretField(blank=True)
    api_token = SecretField(blank=True)
    webhook_secret = SecretField(blank=True)
    tags_field = _field_name("tags field")
    rating_field = _field_name("satisfaction field")

    history_from = models.DateField(
        "read history from", null=True, blank=True, help_text="Tickets that have changed since then. Empty reads none."
    )
    left_out = _list("leave out", "")
    extra_fields = _list("fields to bring along", "Ticket fields to filter by in VoC, with commas.", FIELD_NAMES)
    topic_tags = _list("tags that are topics", "Your own tags that should become topic labels, with commas.")
    category_field = _field_name("category field", "A field of yours whose value should become a topic label.")
    labels_from = models.DateField(
        "trust them from", null=True, blank=True, help_text="Older tickets give no labels. Empty trusts them all."
    )

    writing = models.CharField(max_length=10, choices=Writing, default=Writing.PREVIEW, editable=False)
    tagged_sets = models.ManyToManyField(LabelSet, blank=True, related_name="+", verbose_name="write as tags")
    topic_field = _field_name(
        "topic field", "A text field for the main topic. When an agent changes it, VoC learns from that."
    )
    writes_note = models.BooleanField("add a private note with the articles", default=True)
    calls_per_minute = models.PositiveIntegerField(
        "calls a minute", validators=[MinValueValidator(1)], help_text="VoC's share of the account's rate limit."
    )

    salt = models.CharField(max_length=32, default=new_salt, editable=False)
    access_token = SecretField(blank=True, editable=False)
    renewing_until = models.FloatField(default=0, editable=False)  # The lock on getting an access token.
    paid_off_at = models.FloatField(default=0, editable=False)  # When the calls made so far are within the share.
    heard_at = models.DateTimeField(null=True, editable=False)
    refused_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "CRM connection"

    def __str__(self) -> str:
        return self.source.name

    def get_absolute_url(self) -> str:
        return reverse("crm-connection", args=[self.pk])

    def public_url(self, name: str) -> str:
        return public_address() + reverse(name, args=[self.pk])

    def key(self, purpose: str) -> str:
        """For a caller that cannot sign. A new salt revokes it."""
        return salted_hmac(f"crm.{purpose}", self.salt, algorithm="sha256").hexdigest()[:40]

    def is_history(self, opened_at: datetime) -> bool:
        return opened_at < self.created_at.replace(microsecond=0)  # CRMs give whole seconds.

    @property
    def read_fields(self) -> list[str]:
        names = [*listed(self.extra_fields), self.category_field, self.topic_field, self.tags_field, self.rating_field]
        return list(dict.fromkeys(filter(None, names)))


class Scan(models.Model):
    """A walk through the tickets that have changed: once through history, and again and again through recent ones."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="scans")
    is_history = models.BooleanField()
    since = models.DateTimeField()
    cursor = models.TextField(blank=True)
    began_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "is_history"], name="one_scan_of_each_kind")]

    def __str__(self) -> str:
        return f"Scan of {self.connection}"


class Ticket(models.Model):
    """What VoC last saw of a ticket and has done to it. It holds none of the customer's words."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tickets", db_index=False)
    external_id = models.CharField(max_length=40)
    # It outlives its message, so that what an admin has erased is not read in again.
    message = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="ticket")
    stamp = models.CharField(max_length=100, blank=True)
    read_at = models.DateTimeField()
    topics = models.JSONField(default=list)  # What its tags and category have taught.

    # Noted before a call, since one that times out may have got through, and confirmed after it.
    tags_sent = models.JSONField(default=list)
    tags_confirmed = models.JSONField(default=list)
    value_sent = models.TextField(blank=True)
    noted = models.BooleanField(default=False)

    watched_field = models.CharField(max_length=100, blank=True)
    value_seen = models.TextField(blank=True)
    value_written_at = models.DateTimeField(null=True)
    agent_chose = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "external_id"], name="one_row_per_ticket")]
        indexes = [models.Index(fields=["connection", "read_at"])]

    def __str__(self) -> str:
        return f"Ticket {self.external_id}"

    def why_untouched(self) -> str:
        """Empty if VoC may write to it."""
        message = self.message
        if message is None or message.created_at is None or message.status != Message.Status.DONE:
            return "no result"
        if self.connection.is_history(message.created_at):
            return "older than the connection"
        if message.created_at < timezone.now() - FRESH_FOR:
            return "over a day old"
        return "closed" if message.solved else ""


def _path(title: str, help_text: str = "") -> "models.CharField[str, str]":
    return models.CharField(title, max_length=200, blank=True, help_text=help_text)


class GenericWebhook(models.Model):
    """Signed events from any other system, and where in them each part of a message is."""

    source = models.OneToOneField(Source, models.CASCADE, editable=False, related_name="+")
    secret = SecretField(
        "signing secret", blank=True, help_text="The sender's whsec_… secret. Left empty, VoC makes one."
    )
    text_path = models.CharField("text", max_length=200, default="data.text")
    subject_path = _path("subject")
    id_path = _path("id", "The same id adds nothing; with other text it is an edit. Without it, each event counts.")
    created_at_path = _path("written")
    channel_path = _path("channel")
    customer_path = _path("customer")
    rating_path = _path("rating")
    solved_path = _path("status")
    field_paths = _list("fields to bring along", "Further paths, with commas.")
    only_path = _path("only events where", "Use it to leave out other events, and what agents and bots write.")
    only_values = _list("is one of", "Values, with commas.")
    heard_at = models.DateTimeField("last event", null=True, editable=False)
    problem = models.TextField("last problem", blank=True, editable=False)

    def __str__(self) -> str:
        return self.source.name


class Subscription(models.Model):
    """An address that hears of newly classified messages."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    url = models.CharField("address", max_length=MAX_URL_LENGTH, validators=[WEB_ADDRESS])
    secret = SecretField("signing secret", blank=True, help_text="A whsec_… secret. Left empty, VoC makes one.")
    labels = models.ManyToManyField(
        Label, blank=True, related_name="+", help_text="Only messages with one of these, confidently. None sends all."
    )
    # Apart from the labels, so that deleting the last of them does not open the gates.
    is_filtered = models.BooleanField(default=False, editable=False)
    active = models.BooleanField(default=True)

    class Meta:
        verbose_name = "outgoing webhook"

    def __str__(self) -> str:
        return self.name

    @property
    def outbox_name(self) -> str:
        return f"Outgoing webhook {self.pk}"
