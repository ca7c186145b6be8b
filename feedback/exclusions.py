"""Spam and automatic replies are stored like any message, and kept out of every count."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db.models import QuerySet

from core import bulk
from feedback.cleaning import written_words
from feedback.cleaning.message import MAX_SCANNED_CHARS
from feedback.models import ExclusionRule, Message
from feedback.queue import requeue

EXCLUDED = "excluded by a rule"

Match = tuple[int, int]  # A message's id and a rule's.
StoredMatch = ExclusionRule.messages.through


def counted() -> QuerySet[Message]:
    """A rating without text counts, and so does a text that the encoder cannot read."""
    return Message.objects.exclude(reason=EXCLUDED)


def excluded() -> QuerySet[Message]:
    return Message.objects.filter(reason=EXCLUDED)


class Rules:
    """The rules as they are now."""

    def __init__(self) -> None:
        self._senders: dict[str, list[int]] = defaultdict(list)
        self._phrases: dict[int, str] = {}
        for pk, kind, value in bulk.select("SELECT id, kind, value FROM feedback_exclusionrule"):
            if kind == ExclusionRule.Kind.SENDER:
                self._senders[_plain(value).lstrip("*@")].append(pk)
            else:
                self._phrases[pk] = _plain(value)

    def __bool__(self) -> bool:
        return bool(self._senders or self._phrases)

    def matches(self, messages: Iterable[Message]) -> set[Match]:
        return {(message.pk, rule) for message in messages for rule in self._met_by(message)}

    def _met_by(self, message: Message) -> Iterator[int]:
        for sender in filter(None, _senders(message.customer)):
            yield from self._senders.get(sender, ())
        if not self._phrases:
            return
        whole = _plain(f"{message.subject[:MAX_SCANNED_CHARS]} {message.text[:MAX_SCANNED_CHARS]}")
        if found := {rule: phrase for rule, phrase in self._phrases.items() if phrase in whole}:
            # A customer who quotes an automatic reply is no robot. Cleaning is slow, so it comes second.
            own = _plain(written_words(message.subject, message.text))
            yield from (rule for rule, phrase in found.items() if re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", own))


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def _senders(customer: str) -> list[str]:
    """What a rule may call "Shop <news@mail.shop.example>": all of it, the address, its domain or one above that."""
    whole = _plain(customer)
    address = whole.rpartition("<")[2].removesuffix(">")
    labels = address.rpartition("@")[2].split(".") if "@" in address else []
    return [whole.lstrip("@"), address, *(".".join(labels[start:]) for start in range(len(labels) - 1))]


def mark(matches: Collection[Match]) -> int:
    """Record new matches, and exclude their messages. Returns how many of those counted until now."""
    bulk.insert(StoredMatch, ["message_id", "exclusionrule_id"], matches)
    return _exclude({message for message, _ in matches})


def replace_matches(message_ids: Collection[int], matches: Collection[Match]) -> int:
    """Make these the messages' only matches. Returns how many messages were excluded or let back in by that."""
    StoredMatch.objects.filter(message__in=message_ids).delete()
    freed = excluded().filter(pk__in=set(message_ids) - {message for message, _ in matches})
    return mark(matches) + (requeue(freed) if freed.exists() else 0)


def _exclude(message_ids: set[int]) -> int:
    # Without its lease, a worker that holds one of them saves nothing for it.
    messages = counted().filter(pk__in=message_ids)
    return messages.update(status=Message.Status.SKIPPED, reason=EXCLUDED, leased_until=None)
