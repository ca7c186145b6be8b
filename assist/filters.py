"""Choosing messages, with the same query parameters in the API and on the pages."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
from django import forms
from django.core.validators import RegexValidator
from django.utils import timezone
from django.utils.datastructures import MultiValueDict
from django.utils.dateparse import parse_date, parse_datetime

from assist import conditions
from assist.ledger import Ledger
from feedback.mirrors import STATUSES, code_of
from feedback.models import Message, Source
from feedback.searching import MAX_QUERY_LENGTH
from learn.arrays import Mask

MAX_ID = 2**63 - 1
MAX_FILTERS = 20  # Each is a pass over every message.
MAX_VALUE_LENGTH = 2000
PRESET_DAYS = {"7d": 7, "30d": 30, "13w": 91, "52w": 364}  # Whole weeks, where charts count by the week.
ALL_TIME = "all"


class MomentField(forms.CharField):
    """A time, or a day, which stands for the given time on that day."""

    def __init__(self, *, on_a_day: time, **options: Any) -> None:
        super().__init__(**options)
        self.on_a_day = on_a_day

    def clean(self, value: Any) -> datetime | None:
        if not (text := super().clean(value)):
            return None
        try:
            # An offset's plus sign arrives as a space unless the sender escaped it.
            moment = parse_date(text) or parse_datetime(text) or parse_datetime("+".join(text.rsplit(" ", 1)))
        except ValueError:
            moment = None
        if moment is None or not date.min.year < moment.year < date.max.year:
            raise forms.ValidationError("Use a date like 2027-01-31 or a time like 2027-01-31T09:30:00Z.")
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, self.on_a_day)
        # In UTC, because PostgreSQL refuses some offsets that ISO allows.
        return (moment if timezone.is_aware(moment) else timezone.make_aware(moment)).astimezone(UTC)


class YesOrNoField(forms.TypedChoiceField):
    def __init__(self, help_text: str) -> None:
        choices = [("true", "yes"), ("false", "no")]
        super().__init__(choices=choices, coerce="true".__eq__, required=False, help_text=help_text)


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def end_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.max))


def last_days(days: int, last: date) -> tuple[datetime, datetime]:
    return start_of(last - timedelta(days=days - 1)), end_of(last)


def _in_preset(ledger: Ledger, preset: str) -> Mask:
    ends = (None, None) if preset == ALL_TIME else last_days(PRESET_DAYS[preset], timezone.localdate())
    return conditions.written_between(ledger, *ends)


CONDITIONS: dict[str, Callable[[Ledger, Any], Mask]] = {
    "period": _in_preset,
    "since": lambda ledger, moment: conditions.written_between(ledger, moment, None),
    "until": lambda ledger, moment: conditions.written_between(ledger, None, moment),
    "source": lambda ledger, name: conditions.from_sources(ledger, Source.objects.filter(name=name)),
    "channel": lambda ledger, channel: ledger.messages.channel == code_of(channel),
    "status": lambda ledger, status: ledger.messages.status == STATUSES[status],
    "reason": lambda ledger, reason: ledger.messages.reason == code_of(reason),
    "label": conditions.with_label,
    "subtopic": conditions.in_subtopic,
    "unplaced": conditions.unplaced_in,
    "without": conditions.without,
    "lead": lambda ledger, wanted: conditions.leads(ledger) == wanted,
    "min_rating": lambda ledger, rating: ledger.messages.rating >= rating,
    "max_rating": lambda ledger, rating: ledger.messages.rating <= rating,
    "scale": conditions.rated_on,
    "solved": lambda ledger, solved: ledger.messages.solved == solved,
    "resolved": lambda ledger, wanted: np.isnan(ledger.messages.hours_to_resolve) != wanted,
    "suggested": conditions.suggested_first,
    "used": conditions.answered_with,
    "rejected": lambda ledger, key: conditions.linked_to(ledger, [key], helpful=False),
    "unanswered": lambda ledger, wanted: conditions.unanswered(ledger) == wanted,
    "field": conditions.with_field,
    "q": conditions.with_words,
}


class Choice(NamedTuple):
    """One filter in force."""

    name: str
    text: str  # As it stands in the address.
    value: Any


def narrow(ledger: Ledger, messages: Mask, choices: Iterable[Choice]) -> Mask:
    for choice in choices:
        messages = messages & CONDITIONS[choice.name](ledger, choice.value)
    return messages


def visible_to(ledger: Ledger, source: Source | None) -> Mask:
    """A source's token sees that source only."""
    return conditions.from_sources(ledger, [source]) if source else np.ones(len(ledger.messages.id), dtype=bool)


def _text(help_text: str, max_length: int = MAX_VALUE_LENGTH, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=max_length, required=False, help_text=help_text, **options)


def _one_of(values: Iterable[str], help_text: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(value, value) for value in values], required=False, help_text=help_text)


class MessageFilter(forms.Form):
    """A message must pass every filter. Each can be given more than once, so adding one always narrows a list."""

    period = _one_of([*PRESET_DAYS, ALL_TIME], "The days or weeks up to and including today.")
    since = MomentField(on_a_day=time.min, required=False, help_text="Written on or after this ISO date or time.")
    until = MomentField(on_a_day=time.max, required=False, help_text="Written on or before this ISO date or time.")
    source = _text("A source's name.")
    channel = _text("A channel, such as `chat`.")
    status = forms.ChoiceField(choices=Message.Status, required=False)
    reason = _text("Why it was skipped, such as `unsupported language`.")
    label = _text("A label's name, or `set:name`.")
    subtopic = forms.IntegerField(min_value=1, max_value=MAX_ID, required=False, help_text="A sub-topic's id.")
    unplaced = forms.IntegerField(
        min_value=1, max_value=MAX_ID, required=False, help_text="A topic's id: its messages that fit no sub-topic."
    )
    without = _one_of(["date", "topic", "subtopic"], "Messages that have none.")
    lead = YesOrNoField("Confidently a buying intent or a pricing query.")
    min_rating = forms.FloatField(required=False, help_text="Rated this or higher.")
    max_rating = forms.FloatField(required=False, help_text="Rated this or lower.")
    scale = _text("Rated on this scale, such as `nps` or `1-to-5`.")
    solved = YesOrNoField("As the source reports it.")
    resolved = YesOrNoField("Its time to resolve is known.")
    suggested = _text("An article's id: it is the first suggestion.")
    used = _text("An article's id: it answered the message.")
    rejected = _text("An article's id: an agent found it not helpful.")
    unanswered = YesOrNoField("A question that no article answers.")
    field = _text(
        "A kept field as `name:value`.",
        validators=[RegexValidator(":", "Give a name and a value, such as account:Acme.")],
    )
    q = _text("Words that must all occur, or a ticket's id, or a customer. Quotes keep a phrase.", MAX_QUERY_LENGTH)

    def clean(self) -> None:
        given = [(name, text) for name in CONDITIONS for text in self._texts(name)]
        if len(given) > MAX_FILTERS:
            raise forms.ValidationError(f"Use {MAX_FILTERS} filters at most.")
        self.choices: list[Choice] = []
        for name, text in given:
            try:
                self.choices.append(Choice(name, text, self.fields[name].clean(text)))
            except forms.ValidationError as error:
                if name not in self.errors:
                    self.add_error(name, error)

    def _texts(self, name: str) -> list[str]:
        given = self.data.getlist(name) if isinstance(self.data, MultiValueDict) else [self.data.get(name, "")]
        return [text for text in dict.fromkeys(str(value).strip() for value in given) if text]
