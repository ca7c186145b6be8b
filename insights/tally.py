"""Count a scope's messages under any labels or sub-topics, by step, sentiment and rating, in one pass."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assist import conditions
from assist.ledger import Ledger, is_one_of, look_up, numbering, table_of
from assist.ratings import NPS, Scale, scale_of
from core.mirrors import Ids
from feedback.models import Source
from insights.figures import Figures, Measures, Rating, Timeframe, label_filter, share_of
from insights.periods import calendar_for
from insights.scope import Scope, span_of
from intents.models import SENTIMENT, Label
from learn.arrays import Mask

LOWEST_PROMOTER, LOWEST_PASSIVE = 9, 7
OUTSIDE, BEFORE, NO_DATE, FIRST_STEP = range(4)  # Where a message lies in time.
UNJUDGED, NOT_NEGATIVE, NEGATIVE, MOODS = range(4)
ROWS_AT_ONCE = 2**17  # What is worked out for so many stays in the processor's cache.


class Sums(NamedTuple):
    moods: list[int]
    rated: list[int]  # By scale.
    points: list[float]

    @property
    def size(self) -> int:
        return sum(self.moods)

    @property
    def negatives(self) -> tuple[int, int]:
        """How many are negative, and how many have a sentiment at all."""
        return self.moods[NEGATIVE], self.moods[NEGATIVE] + self.moods[NOT_NEGATIVE]


class Title(NamedTuple):
    id: int | None
    name: str
    narrowing: str  # What to add to a query to choose the group.


class Group(NamedTuple):
    """Some of a tally's messages, in its period and in the one before."""

    title: Title
    now: Sums
    before: Sums
    trend: list[int]


class Tally:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.ledger = scope, scope.ledger
        ledger, now = scope.ledger, scope.messages
        times = ledger.messages.written[now]
        self.calendar = calendar_for(scope.period, times)
        self._queries = scope.query(), scope.query(scope.before)

        slots = np.zeros(len(now), dtype=np.uint16)
        if scope.before:
            slots += scope.at_any_time & scope.before.within(ledger)
        slots[now] = NO_DATE + self.calendar.numbers(times)
        self._negative_filter, moods = _moods(ledger)
        self._cells = ledger.by_id(slots * MOODS) + moods

        self._scales, scales, points = _ratings(ledger)
        # Each scale has a cell for the period before, and then one for this. Cell 0 is for the unrated.
        self._rating_cells = ledger.by_id((2 * scales - (slots == BEFORE)) * ((scales > 0) & (slots != OUTSIDE)))
        self._points = ledger.by_id(points)

    def groups(self, messages: Ids, keys: Ids, titles: Mapping[int, Title]) -> dict[int, Group]:
        """A group for each title. `keys` says under which title each of `messages` belongs."""
        numbers, size = numbering(titles), len(titles) + 1
        width, scale_width = (FIRST_STEP + len(self.calendar.periods)) * MOODS, 2 * len(self._scales) + 1
        counts, rated, points = (
            np.zeros(size * width, int),
            np.zeros(size * scale_width, int),
            np.zeros(size * scale_width),
        )
        for start in range(0, len(messages), ROWS_AT_ONCE):
            ids, groups = messages[start : start + ROWS_AT_ONCE], look_up(numbers, keys[start : start + ROWS_AT_ONCE])
            rows = np.flatnonzero((groups > 0) & self.counts(ids))
            ids, groups = ids.take(rows).astype(np.intp), groups.take(rows).astype(np.intp)
            counts += np.bincount(groups * width + self._cells.take(ids), minlength=len(counts))
            cells = groups * scale_width + self._rating_cells.take(ids)
            rated += np.bincount(cells, minlength=len(rated))
            points += np.bincount(cells, self._points.take(ids), minlength=len(points))

        counts, rated, points = (
            counts.reshape(size, -1, MOODS)[1:],
            rated.reshape(size, -1)[1:],
            points.reshape(size, -1)[1:],
        )
        now = map(Sums, counts[:, NO_DATE:].sum(axis=1).tolist(), rated[:, 2::2].tolist(), points[:, 2::2].tolist())
        before = map(Sums, counts[:, BEFORE].tolist(), rated[:, 1::2].tolist(), points[:, 1::2].tolist())
        trends = counts[:, FIRST_STEP:].sum(axis=2).tolist()
        return dict(zip(titles, map(Group, titles.values(), now, before, trends), strict=True))

    def counts(self, messages: Ids) -> Mask:
        """Which of these are in its period, or in the one before."""
        return look_up(self._cells, messages) >= BEFORE * MOODS

    def group(self, chosen: Mask, name: str, narrowing: str) -> Group:
        return self._one(self.ledger.messages.id.compress(chosen), Title(None, name, narrowing))

    def everything(self, name: str, pk: int | None = None) -> Group:
        return self._one(self.ledger.messages.id, Title(pk, name, ""))

    def figures(self, group: Group) -> Figures:
        query, query_before = (query + group.title.narrowing for query in self._queries)
        return Figures(
            id=group.title.id,
            name=group.title.name,
            **self._measures(group.now, query),
            trend=group.trend,
            before=self._measures(group.before, query_before) if self.scope.before else None,
        )

    @property
    def timeframe(self) -> Timeframe:
        before = span_of(self.scope.before) if self.scope.before else None
        calendar = self.calendar
        return Timeframe(
            period=span_of(self.scope.period), period_before=before, unit=calendar.unit, steps=calendar.steps
        )

    def _one(self, messages: Ids, title: Title) -> Group:
        return self.groups(messages, np.zeros_like(messages), {0: title})[0]

    def _measures(self, sums: Sums, query: str) -> Measures:
        ratings = [
            Rating(count=count, query=f"{query}&scale={key}", scale=key, name=name, value=round(total / count, 2))
            for (key, name), count, total in zip(self._scales, sums.rated, sums.points, strict=True)
            if count
        ]
        negative = share_of(*sums.negatives, query + self._negative_filter)
        return Measures(count=sums.size, query=query, negative=negative, ratings=ratings)


def _moods(ledger: Ledger) -> tuple[str, NDArray[np.uint8]]:
    """The filter for the negative messages, and each message's mood by its id."""
    moods, tags = ledger.by_id(np.zeros(len(ledger.messages.id), dtype=np.uint8)), ledger.tags
    if not (negative := conditions.shipped_labels(SENTIMENT, "negative").first()):
        return "", moods
    judged = is_one_of(tags.label, Label.objects.filter(label_set__name=SENTIMENT).values_list("pk", flat=True))
    moods.put(tags.message.compress(judged), NOT_NEGATIVE, mode="clip")
    moods.put(tags.message.compress(tags.label == negative.pk), NEGATIVE, mode="clip")
    return label_filter(SENTIMENT, negative), moods


def _ratings(ledger: Ledger) -> tuple[list[Scale], NDArray[np.int32], NDArray[np.float64]]:
    """The scales, each message's scale from 1, and what its rating adds to the mean."""
    by_source = {source.pk: scale_of(source) for source in Source.objects.all()}
    scales = sorted({NPS, *by_source.values()})
    numbers = table_of({pk: scales.index(scale) + 1 for pk, scale in by_source.items()}, np.int32)
    own = look_up(numbers, ledger.messages.source)
    points, nps = ledger.messages.rating.copy(), np.flatnonzero(conditions.is_nps(ledger))
    own[nps] = scales.index(NPS) + 1
    own *= ~np.isnan(points)
    points[nps] = 100 * (np.digitize(points[nps], [LOWEST_PASSIVE, LOWEST_PROMOTER]) - 1)
    return scales, own, points
