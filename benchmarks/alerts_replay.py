"""An install without its database: messages arrive, new subjects emerge, clustering runs, and alerts are raised.

It takes the steps of `topics.placement`, `topics.emerging`, `topics.runs` and `insights.alerts` with the same `learn`
functions, for an install that has no main topics. Each question stands for one customer.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from learn.arrays import Indices, Matrix
from learn.counts.incidents import REMEMBERED_DAYS, Incident, follow
from learn.counts.spread import Numbers
from learn.counts.surges import HISTORY_DAYS, SPANS, Sightings, Surge, find_surges, is_new
from learn.pshti import UNASSIGNED
from learn.pshti.assignment import nearest_cluster
from learn.pshti.clustering import find_clusters
from learn.pshti.emerging import find_emerging
from learn.pshti.groups import members_of
from learn.pshti.identity import match_clusters
from learn.pshti.naming import Description, describe

EARLIER = 2_000  # What `topics.emerging` compares a day of this size with.


class Questions(NamedTuple):
    texts: list[str]
    vectors: Matrix


class Raised(NamedTuple):
    time: float
    surge: Surge
    is_new: bool
    keywords: list[str]


def _unnamed(phrases: Sequence[str]) -> Matrix:
    """Stands in for the encoder where a sub-topic's name is chosen, which no alert depends on."""
    return np.ones((len(phrases), 384), dtype=np.float32)


@dataclass
class Replay:
    """Times are in days. `rows`, `times` and `subtopics` have one entry for each message so far, oldest first."""

    questions: Questions
    rows: Indices = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    times: Numbers = field(default_factory=lambda: np.zeros(0))
    subtopics: Indices = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    living: dict[int, Description] = field(default_factory=dict)
    emerged_at: dict[int, float] = field(default_factory=dict)
    next_id: int = 0
    incidents: list[tuple[Incident, float]] = field(default_factory=list)  # Each with when it was last open.

    def branch(self) -> "Replay":
        return copy.deepcopy(self, {id(self.questions): self.questions})

    def receive(self, rows: Indices, times: Numbers) -> None:
        self.rows, self.times = np.append(self.rows, rows), np.append(self.times, times)
        self.subtopics = np.append(self.subtopics, self._nearest(rows))

    def propose(self, now: float) -> None:
        first = int(np.searchsorted(self.times, now - 1))
        recent, earlier = self.rows[first:], self.rows[max(first - EARLIER, 0) : first]
        groups = find_emerging(self.questions.vectors[recent], self._centres(), self.questions.vectors[earlier])
        if found := members_of(groups):
            descriptions = self._describe(recent, np.where(groups == UNASSIGNED, len(found), groups))
            for members, description in zip(found, descriptions, strict=False):
                subtopic = self._new_id()
                self.living[subtopic], self.emerged_at[subtopic] = description, now
                self.subtopics[first + members] = subtopic
        nearest = self._nearest(recent)
        gathered = np.isin(nearest, [subtopic for subtopic, time in self.emerged_at.items() if time > now - 1])
        self.subtopics[first:][gathered] = nearest[gathered]

    def cluster(self) -> None:
        texts = [self.questions.texts[row] for row in self.rows.tolist()]
        clusters = find_clusters(texts, self.questions.vectors[self.rows], previous=self.subtopics)
        continues = match_clusters(self.subtopics, clusters).continues
        ids = [continues[number] if number in continues else self._new_id() for number in range(clusters.max() + 1)]
        self.living = dict(zip(ids, self._describe(self.rows, clusters), strict=True))
        self.subtopics = np.array([*ids, UNASSIGNED])[clusters]

    def look(self, now: float) -> list[Raised]:
        first = np.searchsorted(self.times, now - HISTORY_DAYS)
        rows = self.rows[first:]
        surges = find_surges(Sightings(rows, self.subtopics[first:], rows, now - self.times[first:]), HISTORY_DAYS)
        known = [(incident, time) for incident, time in self.incidents if now - time <= REMEMBERED_DAYS]
        new = follow([incident for incident, _ in known], surges)
        self.incidents = [(incident, now if incident.is_open else time) for incident, time in known]
        self.incidents += [(incident, now) for incident in new]
        return [self._raised(incident.surges[0], now) for incident in new]

    def _raised(self, surge: Surge, now: float) -> Raised:
        ages = now - self.times[self.subtopics == surge.series]
        return Raised(now, surge, is_new(int(np.sum(ages < max(SPANS))), len(ages)), self.living[surge.series].keywords)

    def _new_id(self) -> int:
        self.next_id += 1
        return self.next_id

    def _centres(self) -> Matrix:
        return np.array([description.centre for description in self.living.values()])

    def _nearest(self, rows: Indices) -> Indices:
        floors = np.array([description.floor for description in self.living.values()], dtype=np.float32)
        nearest, _ = nearest_cluster(self.questions.vectors[rows], self._centres(), floors)
        return np.asarray(np.array([*self.living, UNASSIGNED])[nearest])

    def _describe(self, rows: Indices, clusters: Indices) -> list[Description]:
        texts = [self.questions.texts[row] for row in rows.tolist()]
        return describe(texts, self.questions.vectors[rows], clusters, _unnamed)
