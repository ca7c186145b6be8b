"""Agreement between raters: Cohen's kappa for each pair, its mean, and Krippendorff's alpha for nominal values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from learn.arrays import Indices

NOTHING_SHARED = "No message has been labelled by two people."
NO_VARIETY = "The answers are all the same, so agreement cannot be told from chance."

Table = NDArray[np.float64]  # (raters, raters)


class Answer(NamedTuple):
    """A rater gives an item one answer. Two answers agree if they have just the same labels."""

    item: Hashable
    rater: str
    labels: frozenset[str]


@dataclass(frozen=True)
class Scores:
    """A figure that is undefined is None, and has a reason."""

    observed: float | None  # Of all the times that two raters answered one item, the share in which they agreed.
    kappa: float | None  # The mean of the pairs that have one.
    kappa_reason: str | None
    alpha: float | None
    alpha_reason: str | None


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    items: int
    observed: float
    kappa: float | None
    kappa_reason: str | None


@dataclass(frozen=True)
class RaterScores(Scores):
    """Of the pairs that the rater is in. Alpha has no such part, so it is that of all the others."""

    rater: str
    answers: int


@dataclass(frozen=True)
class LabelScores(Scores):
    """Of the question whether this label applies."""

    label: str
    answers: int


@dataclass(frozen=True)
class Agreement(Scores):
    items: int
    pairs: list[Pair]
    raters: list[RaterScores]
    labels: list[LabelScores]


class Tally(NamedTuple):
    """For every two raters: the items they share, those they agree on, and chance agreement times shared squared."""

    shared: Table
    agreed: Table
    chance: Table

    def kappas(self) -> Table:
        """NaN where it is undefined. The counts are whole numbers, so that test is exact."""
        room = self.shared**2 - self.chance
        kappas = np.full(room.shape, np.nan)
        np.divide(self.agreed * self.shared - self.chance, room, out=kappas, where=room > 0)
        return kappas

    def row(self, rater: int) -> "Tally":
        return Tally(*(table[rater] for table in self))


class Sheet:
    """Who answered what. Its methods take row numbers of the answers."""

    def __init__(self, items: Indices, raters: Indices, shape: tuple[int, int]) -> None:
        self.items, self.raters, self.shape = items, raters, shape
        self.answered = self._marks(np.arange(len(items)))
        self.shared = self._between(self.answered, self.answered)

    def tally(self, groups: Iterable[Indices]) -> Tally:
        """Each group holds the answers that have one value."""
        agreed, chance = np.zeros_like(self.shared), np.zeros_like(self.shared)
        for rows in groups:
            both, own = self._counts(rows)
            agreed += both
            chance += own * own.T
        return Tally(self.shared, agreed, chance)

    def yes_or_no(self, rows: Indices) -> Tally:
        """The same for these answers against all others."""
        both, yes = self._counts(rows)
        no = self.shared - yes
        return Tally(self.shared, self.shared - yes - yes.T + 2 * both, yes * yes.T + no * no.T)

    def _counts(self, rows: Indices) -> tuple[Table, Table]:
        """On the items that two raters share: how often both gave such an answer, and how often the first did."""
        marks = self._marks(rows)
        return self._between(marks, marks), self._between(marks, self.answered)

    def _marks(self, rows: Indices) -> csr_array:
        return csr_array((np.ones(len(rows)), (self.items[rows], self.raters[rows])), shape=self.shape)

    def _between(self, first: csr_array, second: csr_array) -> Table:
        table: Table = (first.T @ second).toarray()
        np.fill_diagonal(table, 0)
        return table


def measure_agreement(answers: Sequence[Answer]) -> Agreement:
    """Items with a single answer say nothing about agreement, and are left out."""
    sizes = Counter(answer.item for answer in answers)
    answers = [answer for answer in answers if sizes[answer.item] > 1]
    if not answers:
        return Agreement(None, None, NOTHING_SHARED, None, NOTHING_SHARED, 0, [], [], [])
    names = sorted({answer.rater for answer in answers})
    raters = _numbered([*names, *(answer.rater for answer in answers)])[len(names) :]
    items, values = _numbered(answer.item for answer in answers), _numbered(answer.labels for answer in answers)
    sheet = Sheet(items, raters, (int(items.max()) + 1, len(names)))
    tally = sheet.tally(_rows_by([answer.labels] for answer in answers).values())

    by_rater = []
    for number, name in enumerate(names):
        others = raters != number
        figures = _figures(tally.row(number), items[others], values[others])
        by_rater.append(RaterScores(*figures, rater=name, answers=int((~others).sum())))
    by_label = []
    for label, rows in _rows_by(answer.labels for answer in answers).items():
        applies = np.zeros(len(answers), dtype=np.intp)
        applies[rows] = 1
        by_label.append(LabelScores(*_figures(sheet.yes_or_no(rows), items, applies), str(label), len(rows)))
    by_label.sort(key=lambda scores: scores.label)
    return Agreement(*_figures(tally, items, values), sheet.shape[0], _pairs(tally, names), by_rater, by_label)


def _figures(
    tally: Tally, items: Indices, values: Indices
) -> tuple[float, float | None, str | None, float | None, str | None]:
    kappas = tally.kappas()
    defined = kappas[~np.isnan(kappas)]
    kappa, reason = (float(defined.mean()), None) if len(defined) else (None, NO_VARIETY)
    return float(tally.agreed.sum() / tally.shared.sum()), kappa, reason, *_alpha(items, values)


def _alpha(items: Indices, values: Indices) -> tuple[float | None, str | None]:
    """One minus the disagreement within items over that between any two answers."""
    pairable = np.bincount(items)[items] > 1
    items, values = items[pairable], values[pairable]
    if not len(items):
        return None, NOTHING_SHARED
    expected = len(values) ** 2 - int((np.bincount(values) ** 2).sum())
    if not expected:
        return None, NO_VARIETY
    counts = csr_array((np.ones(len(items)), (items, values)))
    sizes, alike = counts.sum(axis=1), counts.power(2).sum(axis=1)
    observed = ((sizes**2 - alike) / np.maximum(sizes - 1, 1)).sum()
    return float(1 - (len(values) - 1) * observed / expected), None


def _pairs(tally: Tally, names: Sequence[str]) -> list[Pair]:
    kappas = tally.kappas()
    pairs = []
    for first, second in zip(*np.nonzero(np.triu(tally.shared)), strict=True):
        shared, agreed, kappa = (float(table[first, second]) for table in (tally.shared, tally.agreed, kappas))
        figure = (None, NO_VARIETY) if np.isnan(kappa) else (kappa, None)
        pairs.append(Pair(names[first], names[second], int(shared), agreed / shared, *figure))
    return pairs


def _numbered(things: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(thing, len(numbers)) for thing in things], dtype=np.intp)


def _rows_by(keys_by_row: Iterable[Iterable[Hashable]]) -> dict[Hashable, Indices]:
    rows = defaultdict(list)
    for row, keys in enumerate(keys_by_row):
        for key in keys:
            rows[key].append(row)
    return {key: np.array(own, dtype=np.intp) for key, own in rows.items()}
