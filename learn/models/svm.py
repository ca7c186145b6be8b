"""The intent paper's baseline: an RBF support vector machine, one label against one, on word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from learn.arrays import Indices, Matrix, unit
from learn.classifier import Features
from learn.classifier.file import Contents
from learn.classifier.model import ROWS_AT_ONCE
from learn.models.course import Course
from learn.models.words import Vocabulary

if TYPE_CHECKING:
    from sklearn.svm import SVC

    from learn.models.doc2vec import Paragraphs

GRID = list(product((1.0, 10.0, 100.0), (0.25, 1.0, 4.0)))  # C and gamma, for features of unit length.
GRID_ROWS = 3_000
GRID_FOLDS = 3
MAX_ROWS = 20_000  # The time to fit grows faster than their square.
MARGIN_ODDS = 2.0  # The log odds of a duel that is won by the full margin. Calibration refines it.


class WeightedWords:
    """The sum of a text's word vectors, each weighted by TF-IDF."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._vocabulary = Vocabulary(contents.settings["words"], contents.arrays["word_vectors"].astype(np.float32))

    @classmethod
    def learned(cls, course: Course) -> "WeightedWords":
        from learn.models.word_vectors import vocabulary_for

        vocabulary = vocabulary_for(course)
        frequencies = (_word_counts(vocabulary, course.lessons.texts) > 0).sum(axis=0)
        rarity = 1 + np.log((1 + len(course.lessons)) / (1 + frequencies))
        weighted = (vocabulary.vectors * rarity[:, None]).astype(np.float16)
        return cls(Contents({"words": vocabulary.words}, {"word_vectors": weighted}))

    def vectors(self, texts: Sequence[str]) -> Matrix:
        return unit(_word_counts(self._vocabulary, texts) @ self._vocabulary.vectors)


def _word_counts(vocabulary: Vocabulary, texts: Sequence[str]) -> csr_array:
    numbered = vocabulary.numbered(texts)
    rows = np.repeat(np.arange(len(texts)), list(map(len, numbered)))
    ones = np.ones(len(rows), dtype=np.float32)
    return csr_array((ones, (rows, list(chain(*numbered)))), shape=(len(texts), len(vocabulary.words)))


@dataclass(frozen=True)
class Machine:
    featurizer: "WeightedWords | Paragraphs"
    stored: Contents

    cost = 0.2

    def logits(self, features: Features) -> Matrix:
        vectors = self.featurizer.vectors(features.texts)
        batches = np.split(vectors, range(ROWS_AT_ONCE, len(vectors), ROWS_AT_ONCE))
        return np.vstack([log_expit(MARGIN_ODDS * duels(self.stored, batch)).sum(axis=2) for batch in batches])

    def contents(self) -> Contents:
        return self.stored


def stored(machine: "SVC") -> Contents:
    """LIBSVM's fitted arrays, since scikit-learn can store a model only as a pickle."""
    sign = -1 if len(machine.classes_) == 2 else 1  # With two labels, scikit-learn turns LIBSVM's signs round.
    arrays = {
        "support": machine.support_vectors_.astype(np.float32),
        "support_counts": machine.n_support_,
        "coefficients": (sign * machine.dual_coef_).astype(np.float32),
        "intercepts": (sign * machine.intercept_).astype(np.float32),
    }
    return Contents({"C": machine.C, "gamma": machine.gamma}, arrays)


def duels(machine: Contents, vectors: Matrix) -> Matrix:
    """For each text and pair of labels (n, k, k), the margin by which the first beats the second."""
    settings, arrays = machine
    support, ends = arrays["support"], np.cumsum(arrays["support_counts"])
    distances = (vectors**2).sum(axis=1)[:, None] + (support**2).sum(axis=1) - 2 * vectors @ support.T
    kernel = np.exp(-settings["gamma"] * distances)
    pulls = np.zeros((len(vectors), len(ends), len(ends)), dtype=np.float32)
    for label, own in enumerate(map(slice, ends - arrays["support_counts"], ends)):
        pulls[:, label, np.arange(len(ends)) != label] = kernel[:, own] @ arrays["coefficients"][:, own].T
    upper = np.triu(pulls + pulls.transpose(0, 2, 1))
    upper[:, *np.triu_indices(len(ends), 1)] += arrays["intercepts"]
    return np.asarray(upper - upper.transpose(0, 2, 1))


def load(contents: Contents, device: str) -> Machine:
    return Machine(_featurizer(contents.settings["doc2vec"])(contents), contents)


def fit(course: Course) -> Contents:
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.svm import SVC

    featurizer = _featurizer(course.choice.doc2vec).learned(course)
    rows, labels = _pairs(course.lessons.targets)
    vectors = featurizer.vectors([course.lessons.texts[row] for row in rows])
    advance = course.begin("Searching for the SVM's settings", len(GRID) + 1)

    def accuracy(settings: tuple[float, float]) -> float:
        folds = KFold(GRID_FOLDS, shuffle=True, random_state=course.seed)
        machine = SVC(C=settings[0], gamma=settings[1])
        scores = cross_val_score(machine, vectors[-GRID_ROWS:], labels[-GRID_ROWS:], cv=folds, error_score=0)
        advance(1)
        return float(scores.mean())

    strength, gamma = max(GRID, key=accuracy)
    settings, arrays = stored(SVC(C=strength, gamma=gamma).fit(vectors, labels))
    settings |= {"reader": "svm", "doc2vec": course.choice.doc2vec}
    return Contents(featurizer.contents.settings | settings, featurizer.contents.arrays | arrays)


def _pairs(targets: Matrix) -> tuple[Indices, Indices]:
    """One for each message and label: the last MAX_ROWS, and each label's first so that none goes missing."""
    rows, labels = np.nonzero(targets)
    kept = np.union1d(np.unique(labels, return_index=True)[1], np.arange(len(rows))[-MAX_ROWS:])
    return rows[kept], labels[kept]


def _featurizer(doc2vec: bool) -> "type[WeightedWords | Paragraphs]":
    if not doc2vec:
        return WeightedWords
    from learn.models.doc2vec import Paragraphs

    return Paragraphs
