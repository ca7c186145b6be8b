"""The messages that a page or call is about: what its reader may see, narrowed by the filters."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TypedDict
from urllib.parse import urlencode

from assist.filters import Choice, MessageFilter, narrow, visible_to
from assist.ledger import Ledger
from feedback.mirrors import UNDATED, moment_of
from feedback.models import Source
from insights.periods import (
    EVER,
    TIME_FILTERS,
    Parameters,
    Period,
    chosen_period,
    fitting_period,
    period_before,
)
from learn.arrays import Mask

PERMISSION = "topics.view_subtopic"
PERIOD_FOLLOWS = ("source", "channel", "subtopic")  # Each can have a history of its own.


class Span(TypedDict):
    name: str
    since: datetime | None
    until: datetime | None


@dataclass(frozen=True)
class Scope:
    ledger: Ledger
    visible: Mask
    choices: list[Choice]  # Every filter but the period.
    period: Period

    @cached_property
    def at_any_time(self) -> Mask:
        return narrow(self.ledger, self.visible, self.choices)

    @cached_property
    def messages(self) -> Mask:
        return self.at_any_time & self.period.within(self.ledger)

    @cached_property
    def origin(self) -> Mask:
        """All that the chosen source has, whatever it is about."""
        return narrow(self.ledger, self.visible, [choice for choice in self.choices if choice.name == "source"])

    @cached_property
    def first_written(self) -> datetime | None:
        """When the data begins. Before that, no messages means that nothing is known."""
        written = self.ledger.messages.written
        dated = written[self.origin & (written != UNDATED)]
        return moment_of(dated.min()) if len(dated) else None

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
    ledger = Ledger()
    visible = ledger.counted & visible_to(ledger, source)
    if times := [choice for choice in form.choices if choice.name in TIME_FILTERS]:
        return Scope(ledger, visible, choices, chosen_period(times))
    if ever:
        return Scope(ledger, visible, choices, EVER)
    followed = narrow(ledger, visible, [choice for choice in choices if choice.name in PERIOD_FOLLOWS])
    return Scope(ledger, visible, choices, fitting_period(ledger.messages.written[followed]))
