"""Which surges are incidents that are known already, so that each is announced once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from learn.counts.surges import Surge

# An incident that flares up again within this time is the same one. It covers a weekend, and the longest span.
REMEMBERED_DAYS = 3


@dataclass
class Incident:
    series: int
    messages: set[int]
    is_open: bool
    surges: list[Surge] = field(default_factory=list)  # What it shows at this look, the most unusual first.


def follow(known: Sequence[Incident], surges: Iterable[Surge]) -> list[Incident]:
    """Give each known incident its surges, and return the new incidents. One that gets no surge has ended.

    Messages identify an incident as well as its series does: they can be in several series, and clustering moves them.
    """
    new: list[Incident] = []
    for incident in known:
        incident.surges = []
    for surge in sorted(surges, key=lambda surge: not surge.is_alarming):
        candidates = [incident for incident in [*known, *new] if incident.is_open or surge.is_alarming]
        match = _owner(surge, candidates)
        if match is None and surge.is_alarming:
            match = Incident(surge.series, set(), is_open=True)
            new.append(match)
        if match:
            match.surges.append(surge)
            match.messages |= surge.messages
    for incident in known:
        incident.is_open = bool(incident.surges)
        if incident.surges and all(surge.series != incident.series for surge in incident.surges):
            incident.series = incident.surges[0].series
    return new


def _owner(surge: Surge, incidents: list[Incident]) -> Incident | None:
    same_series = [incident for incident in incidents if incident.series == surge.series]
    same_messages = [
        incident for incident in incidents if len(surge.messages & incident.messages) >= len(surge.messages) / 2
    ]
    return next(iter(same_series + same_messages), None)
