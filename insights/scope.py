"""The messages that a page or call is about: what its reader may see, narrowed by the filters."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TypedDict
from urllib.parse import urlencode

from django.db.models import QuerySet

from assist.filters import Choice, MessageFilter, narrow
from feedback.exclusions import counted
from feedback.models import Message, Source
from insights.periods import (
    EVER,
    TIME_FILTERS,
    Parameters,
    Period,
    chosen_period,
    fitting_period,
    period_before,
)

PERMISSION = "topics.view_subtopic"
PERIOD_FOLLOWS = ("source", "channel", "subtopic")  # Each can have a history of its own.


class Span(TypedDict):
    name: str
    since: datetime | None
    until: datetime | None


@dataclass(frozen=True)
class Scope:
    source: Source | None  # The only one that the reader may see.
    choices: list[Choice]  # Every filter but the period.
    period: Period

    @property
    def visible(self) -> QuerySet[Message]:
        return _visible(self.source)

    @property
    def at_any_time(self) -> QuerySet[Message]:
        return narrow(self.visible, self.choices)

    @property
    def messages(self) -> QuerySet[Message]:
        return self.period.within(self.at_any_time)

    @property
    def origin(self) -> QuerySet[Message]:
        """All that the chosen source has, whatever it is about."""
        return narrow(self.visible, [choice for choice in self.choices if choice.name == "source"])

    @cached_property
    def first_written(self) -> datetime | None:
        """When the data begins. Before that, no messages means that nothing is known."""
        dated = self.origin.filter(created_at__isnull=False)
        return dated.order_by("created_at").values_list("created_at", flat=True).first()

    @cached_property
    def before(self) -> Period | None:
        return period_before(self.period, self.first_written)

    @property
    def parameters(self) -> Parameters:
        return tuple((choice.name, choice.text) for choice in self.choices)

    def query(self, period: Period | None = None) -> str:
        """The query string that lists exactly these messages, or those of another period."""
        return as_query((period or self.period).parameters + self.parameters)


def as_query(parameters: Parameters) -> str:
    return urlencode(parameters, safe=":")


def span_of(period: Period) -> Span:
    return Span(name=str(period), since=period.since, until=period.until)


def scope_of(
    form: MessageFilter, source: Source | None = None, *, subtopic: int | None = None, ever: bool = False
) -> Scope:
    """Where the filters name no period, it is one that suits the data, or with `ever` all time."""
    choices = [choice for choice in form.choices if choice.name not in TIME_FILTERS]
    if subtopic:
        choices.append(Choice("subtopic", str(subtopic), subtopic))
    if times := [choice for choice in form.choices if choice.name in TIME_FILTERS]:
        return Scope(source, choices, chosen_period(times))
    followed = [choice for choice in choices if choice.name in PERIOD_FOLLOWS]
    return Scope(source, choices, EVER if ever else fitting_period(narrow(_visible(source), followed)))


def _visible(source: Source | None) -> QuerySet[Message]:
    return counted().filter(source=source) if source else counted()
