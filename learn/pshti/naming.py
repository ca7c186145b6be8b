"""Say what each cluster is about: keywords, a name in the customers' words, and typical messages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learn.arrays import Indices, Matrix, Vector
from learn.pshti import UNASSIGNED
from learn.pshti.groups import centres_of, fit_to_others, members_of
from learn.pshti.keywords import vocabularies
from learn.pshti.phrase_choice import Encode, choose_names
from learn.pshti.words import distinct_texts

TYPICAL = 3
# Words are read from this many messages of each cluster.
MAX_READ = 200
# This share of a topic's own messages would fall below the floors.
FLOOR_QUANTILE = 0.02
# A floor is at most this share of its members' mean similarity, as a small topic has too few to show its tail.
MAX_FLOOR_RATIO = 0.7
# A small cluster's mean similarity is drawn towards the topic's, as by this many more messages.
PRIOR_MESSAGES = 3


@dataclass(frozen=True)
class Description:
    keywords: list[str]  # Most distinctive first.
    phrase: str
    typical: list[int]  # Rows with different texts, closest to the centre first.
    centre: Vector
    floor: float  # The least cosine to the centre at which a new message joins.


def describe(texts: Sequence[str], vectors: Matrix, clusters: Indices, encode: Encode) -> list[Description]:
    """Describe each cluster, in the order of their numbers. Copies of a text count once."""
    if (clusters == UNASSIGNED).all():
        return []
    members = [rows[distinct_texts([texts[row] for row in rows.tolist()])[0]] for rows in members_of(clusters)]
    counted = np.full(len(clusters), UNASSIGNED)
    for number, rows in enumerate(members):
        counted[rows] = number
    centres = centres_of(vectors, counted)
    fit = fit_to_others(vectors, counted)
    floors = _floors([fit[rows] for rows in members])

    words = vocabularies([[texts[row] for row in rows[:MAX_READ].tolist()] for rows in members])
    keywords = [vocabulary.keywords for vocabulary in words]
    names = choose_names(words, centres, encode)
    typical = [rows[np.argsort(-fit[rows], kind="stable")[:TYPICAL]].tolist() for rows in members]
    return [Description(*fields) for fields in zip(keywords, names, typical, centres, floors, strict=True)]


def _floors(fits: list[Vector]) -> list[float]:
    """One share of each cluster's mean fit, so that a tight cluster asks for more than a loose one."""
    overall = np.concatenate(fits).mean()
    means = [max(0.1, (fit.sum() + PRIOR_MESSAGES * overall) / (len(fit) + PRIOR_MESSAGES)) for fit in fits]
    ratios = np.concatenate([fit / mean for fit, mean in zip(fits, means, strict=True)])
    ratio = min(MAX_FLOOR_RATIO, np.quantile(ratios, FLOOR_QUANTILE))
    return [float(ratio * mean) for mean in means]
