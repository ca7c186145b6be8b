"""Messages as arrays of ids.

A page crosses every label with every week, sentiment and rating. Joining those tables in SQL takes seconds; reading
each index once, as one string of numbers, and crossing the arrays here takes milliseconds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Aggregate, BigIntegerField, Func, QuerySet, TextField
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from feedback.models import Message
from learn.arrays import Indices

Ids = NDArray[np.int64]
NO_IDS: Ids = np.empty(0, dtype=np.int64)
UNDATED = -(2**40)  # Seconds since 1970, earlier than any date.


class Joined(Aggregate):
    """A group's numbers with commas between. Two in one query list their rows in the same order."""

    template = "GROUP_CONCAT(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **context)


class Seconds(Func):
    """A time as whole seconds since 1970. SQLite would round a day's last instant into the next day, uncut."""

    template = "CAST(ROUND((JULIANDAY(SUBSTR(%(expressions)s, 1, 19)) - 2440587.5) * 86400) AS INTEGER)"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "FLOOR(DATE_PART('epoch', %(expressions)s))::bigint"
        return self.as_sql(compiler, connection, template=template, **context)


def split(joined: str | None, kind: type = np.int64) -> NDArray[Any]:
    return np.fromstring(joined or "", dtype=kind, sep=",")


@dataclass(frozen=True)
class Cohort:
    """Messages in the order of their ids. A message's place in it is its row."""

    ids: Ids
    times: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Ids) -> Indices:
        """The rows of those of these messages that are here."""
        rows = np.searchsorted(self.ids, ids)
        inside = rows < len(self)
        return np.asarray(rows[inside][self.ids[rows[inside]] == ids[inside]])

    def part(self, rows: Indices) -> "Cohort":
        rows = np.sort(rows)
        return Cohort(self.ids[rows], self.times[rows])

    def newest_first(self) -> Ids:
        """Those without a date come last."""
        return self.ids[np.argsort(self.times, kind="stable")[::-1]]


def load_cohort(messages: QuerySet[Message]) -> Cohort:
    found = messages.aggregate(ids=Joined("pk"), times=Joined(Coalesce(Seconds("created_at"), UNDATED)))
    ids, times = split(found["ids"]), split(found["times"])
    order = np.argsort(ids)
    return Cohort(ids[order], times[order])


def id_range(*cohorts: Cohort) -> tuple[int, int]:
    """Ids grow with time, more or less, so this keeps a short period's queries away from most of a long history."""
    ends = [int(cohort.ids[end]) for cohort in cohorts if len(cohort) for end in (0, -1)]
    return min(ends, default=0), max(ends, default=0)


def ids_of(rows: QuerySet[Any]) -> Ids:
    return split(rows.aggregate(ids=Joined("message"))["ids"])


def ids_by(rows: QuerySet[Any], key: str) -> dict[int, Ids]:
    """The messages of rows such as tags, by one of their columns."""
    groups = rows.order_by().values_list(key).annotate(ids=Joined("message"))
    return {group: split(ids) for group, ids in groups}
