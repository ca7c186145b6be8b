"""Spam and automatic replies are stored like any message, and kept out of every count."""

from django.db.models import QuerySet

from feedback.models import Message

EXCLUDED = "excluded by a rule"


def counted() -> QuerySet[Message]:
    """A rating without text counts, and so does a text that the encoder cannot read."""
    return Message.objects.exclude(reason=EXCLUDED)
