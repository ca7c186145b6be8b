"""Read who wrote about what, and when, in the form that the count model takes."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import Case, QuerySet, TextField, Value, When
from django.db.models.functions import Left

from feedback.exclusions import counted
from feedback.models import Message, Source
from learn.counts.surges import HISTORY_DAYS, MIN_HISTORY_DAYS, SPANS, Sightings, Surge, days_known, find_surges
from learn.pshti import UNASSIGNED
from topics.models import Membership, SubTopic

DAY = timedelta(days=1)
COMPARED_CHARACTERS = 1000  # Texts that agree this far are copies.
WORDING = Case(
    When(customer="", then=Left("cleaned", COMPARED_CHARACTERS)), default=Value(""), output_field=TextField()
)
# A file or a backfill is history if it brings this many messages that are over a week old. A few are only late.
OLD_MESSAGES = 10
OLD_AGE = timedelta(days=7)
FRESH_AGE = timedelta(minutes=15)  # What arrives this soon is news, even while a backfill is running.


class Row(NamedTuple):
    message: int
    writer: int
    age: float
    is_pending: bool
    delivery: Hashable  # What it came with: its import, or else its hour's batches or single posts. None if fresh.
    came_late: bool


def surges_among(sources: list[Source], now: datetime) -> list[Surge]:
    """The sub-topics that are unusually busy in these sources, taken together."""
    window = counted().filter(created_at__gt=now - (HISTORY_DAYS + 1) * DAY, created_at__lte=now)
    window = window.filter(source__in=sources)
    watched: list[Row] = []
    history: set[int] = set()
    history_days = HISTORY_DAYS
    samples = {source.pk for source in sources if source.is_sample}
    for source_id, rows in _rows_by_source(window, now).items():
        ages = np.array([row.age for row in rows])
        known = days_known(ages)
        # A new source, or one whose past is still being processed, has nothing usual to be compared with.
        if known < MIN_HISTORY_DAYS or sum(row.is_pending and row.age > max(SPANS) for row in rows) >= OLD_MESSAGES:
            continue
        watched += rows
        if ages.min() < max(SPANS):
            history_days = min(history_days, known)
        if source_id not in samples:
            history |= _imported_as_history(rows)
    surges = find_surges(_sightings(watched, window), history_days)
    return [
        surge._replace(is_alarming=False) if len(surge.messages & history) > len(surge.messages) / 2 else surge
        for surge in surges
    ]


def count_customers(messages: QuerySet[Message]) -> int:
    return len({_writer(*row) for row in messages.values_list("pk", "customer", WORDING)})


def _writer(message_id: int, customer: str, wording: str) -> int:
    """One number for each customer. Without a customer, copies of a text are taken to come from one."""
    return hash(customer.casefold() or wording.casefold() or message_id)


def _rows_by_source(messages: QuerySet[Message], now: datetime) -> dict[int, list[Row]]:
    columns = ["source", "pk", "customer", "created_at", "received_at", "status", "live", "imported_by"]
    rows = defaultdict(list)
    for values in messages.values_list(*columns, WORDING).iterator():
        source_id, pk, customer, written, received, status, live, import_id, wording = values
        posts = (received.replace(minute=0, second=0, microsecond=0), live) if received - written > FRESH_AGE else None
        rows[source_id].append(
            Row(
                message=pk,
                writer=_writer(pk, customer, wording),
                age=(now - written) / DAY,
                is_pending=status == Message.Status.PENDING,
                delivery=import_id or posts,
                came_late=received - written > OLD_AGE,
            )
        )
    return rows


def _imported_as_history(rows: list[Row]) -> set[int]:
    late = Counter(row.delivery for row in rows if row.delivery and row.came_late)
    return {row.message for row in rows if row.delivery and late[row.delivery] >= OLD_MESSAGES}


def _sightings(rows: list[Row], window: QuerySet[Message]) -> Sightings:
    subtopics = defaultdict(list)
    memberships = Membership.objects.filter(message__in=window, subtopic__status=SubTopic.Status.ACTIVE)
    for message_id, subtopic_id in memberships.values_list("message", "subtopic").iterator():
        subtopics[message_id].append(subtopic_id)
    seen = [(row, series) for row in rows for series in subtopics.get(row.message, [UNASSIGNED])]
    _, writers = np.unique([row.writer for row, _ in seen], return_inverse=True)
    return Sightings(
        messages=np.array([row.message for row, _ in seen]),
        series=np.array([series for _, series in seen]),
        writers=writers,
        ages=np.array([row.age for row, _ in seen]),
    )
