"""Read a message out of another system's event, by the paths that an admin has set."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from django.utils import timezone

from core.errors import Refusal
from crm.models import GenericWebhook, listed
from crm.reading import MAX_VALUE_LENGTH
from crm.tickets import as_text
from feedback.files.dates import parse_date
from feedback.files.values import MISSING, is_readable, parse_rating, parse_solved
from feedback.incoming import MAX_NAME_LENGTH, MAX_TEXT_BYTES, Incoming

T = TypeVar("T")


def map_event(webhook: GenericWebhook, event: Any, event_id: str) -> Incoming | None:
    """None means that the event is of a kind that the admin has left out."""

    def at(path: str, limit: int = MAX_NAME_LENGTH) -> str:
        value = _value_at(event, path)
        if len(value.encode(errors="replace")) > limit:
            raise Refusal(f"The value at {path} is over the limit of {limit:,} bytes.")
        return value

    def parsed(path: str, parse: Callable[[str], T], what: str) -> T | None:
        try:
            return None if at(path).lower() in MISSING else parse(at(path))
        except ValueError:
            raise Refusal(f"The value at {path} is not {what}.") from None

    if webhook.only_path and at(webhook.only_path).casefold() not in listed(webhook.only_values.casefold()):
        return None
    incoming = Incoming(
        text=at(webhook.text_path, MAX_TEXT_BYTES),
        subject=at(webhook.subject_path, MAX_TEXT_BYTES),
        external_id=at(webhook.id_path) or event_id[:MAX_NAME_LENGTH],
        created_at=parsed(webhook.created_at_path, partial(parse_date, order=None), "a clear date") or timezone.now(),
        channel=at(webhook.channel_path),
        customer=at(webhook.customer_path),
        rating=parsed(webhook.rating_path, parse_rating, "a rating"),
        solved=parse_solved(status) if is_readable(parse_solved, status := at(webhook.solved_path)) else None,
        fields={path: value for path in listed(webhook.field_paths) if (value := at(path, MAX_VALUE_LENGTH))},
    )
    if not (incoming.text or incoming.subject or incoming.rating is not None):
        raise Refusal(f"The event has no text at {webhook.text_path}.")
    return incoming


def _value_at(event: Any, path: str) -> str:
    """A path is keys and positions with dots between them, as in `data.messages.0.body`."""
    if not path:
        return ""
    value = event
    for step in path.split("."):
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except (LookupError, TypeError, ValueError):
            return ""
    if any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
        raise Refusal(f"There is an object at {path}; extend the path to one of its values.")
    return as_text(value)
