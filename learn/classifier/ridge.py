"""Kernel ridge regression on meaning and wording together.

It has a closed form, and so has the score that each row would get had it been left out. One fit therefore gives both
the model and an honest test of it, and no label has to be set aside.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import strtri
from scipy.sparse import csr_array

from learn.arrays import Indices, Matrix, Vector
from learn.classifier.examples import Lessons
from learn.classifier.features import FIRST_LETTER_TERM, TERM_COUNT, Features
from learn.classifier.model import ROWS_AT_ONCE, Scorer, Space, closeness

# The constant part of the kernel, which lets a common label start ahead.
BIAS_SHARE = 0.1
# A text has twice as many runs of letters as words and pairs of words. This gives the two a like say.
WORD_IMPORTANCE = 1.5
# The centre of a handful of examples says little, so it is drawn towards zero as if by so many more.
CENTRE_DOUBT = 200
# A direction is lengthened by this power of its variance. Whitening, a negative power, lost up to a point.
EMPHASIS = 0.2
EMPHASIS_HALVING = 25  # Examples for each label. With many more, the fine directions are what tells labels apart.
LEAST_VARIANCE = 0.3

# The exact solution takes 4 bytes for each pair of rows: 1 GB here. More rows are learned block by block.
EXACT_ROWS = 16_000
BLOCK_ROWS = 4_000
# These bound the time that a prediction takes, and the size of the file.
MAX_EXAMPLES = 6_000
MAX_TERMS = 100_000
MAX_TERM_WEIGHTS = 6_000_000
# A term in more than this share of the rows is quicker to multiply as a dense column.
DENSE_SHARE = 0.03


class Recipe(NamedTuple):
    """How much wording counts beside meaning, and how far a label of weight one may be missed."""

    wording_share: float
    noise: float


class Fit(NamedTuple):
    """A scorer, and for some `rows` (m,) of its lessons the scores (m, k) that they get when left out."""

    scorer: Scorer
    rows: Indices
    held_out: Matrix


def fit(lessons: Lessons, recipe: Recipe) -> Fit:
    """Learn from shuffled lessons. Up to EXACT_ROWS all are also held out; beyond that, those of the last block."""
    count, label_count = lessons.targets.shape
    rows = np.arange(count)
    space = make_space(lessons.last(EXACT_ROWS).features(), label_count)
    scorer = Scorer(
        space,
        examples=np.zeros((0, len(space.centre)), dtype=np.float32),
        votes=np.zeros((0, label_count), dtype=np.float32),
        term_weights=np.zeros((len(space.importance), label_count), dtype=np.float32),
        bias=np.zeros(label_count, dtype=np.float32),
    )
    blocks = [rows] if count <= EXACT_ROWS else np.array_split(rows, -(-count // BLOCK_ROWS))
    for number, block in enumerate(blocks, start=1):
        # Each block corrects what the earlier ones left, in ever smaller steps, so that the last has no special say.
        step = number**-0.5
        features = lessons.take(block).features()
        before, _ = scorer.score(features)
        errors = lessons.targets[block] - before
        meanings, wordings = space.meanings(features.vectors), space.wordings(features.terms)
        votes, unexplained = solve(
            kernel(meanings, wordings, recipe.wording_share), errors, recipe.noise / lessons.weights[block]
        )
        votes *= step
        scorer = Scorer(
            space,
            examples=np.vstack([scorer.examples, meanings]),
            votes=np.vstack([scorer.votes, votes]),
            term_weights=scorer.term_weights + recipe.wording_share * (wordings.T @ votes),
            bias=scorer.bias + BIAS_SHARE * votes.sum(axis=0),
        )
        scorer = with_fewer_examples(scorer)
    return Fit(scorer, block, before + step * (errors - unexplained))


def make_space(features: Features, label_count: int) -> Space:
    """Keep the commonest terms, and give the rarer of them more importance."""
    count = len(features.texts)
    frequencies = np.bincount(features.terms.indices, minlength=TERM_COUNT)
    seen = np.flatnonzero(frequencies)
    terms = seen[np.argsort(-frequencies[seen], kind="stable")[: min(MAX_TERMS, MAX_TERM_WEIGHTS // label_count)]]
    importance = 1 + np.log((1 + count) / (1 + np.append(frequencies[terms], 1)))
    importance[np.flatnonzero(terms < FIRST_LETTER_TERM)] *= WORD_IMPORTANCE
    centre = features.vectors.sum(axis=0) / (count + CENTRE_DOUBT)
    return Space(centre, stretch_of(features.vectors - centre, label_count), terms, importance.astype(np.float32))


def stretch_of(centred: Matrix, label_count: int) -> Matrix:
    """Lengthen the directions in which the examples differ most. It uses no label, so held-out scores stay honest."""
    variances, directions = np.linalg.eigh(centred.T @ centred)
    trust = len(centred) / (len(centred) + CENTRE_DOUBT)
    need = 1 / (1 + (len(centred) / label_count / EMPHASIS_HALVING) ** 2)
    lengths = (np.maximum(variances, 0) / max(variances.mean(), 1e-9) + LEAST_VARIANCE) ** (EMPHASIS * trust * need)
    return np.asarray((directions * lengths) @ directions.T, dtype=np.float32)


def kernel(meanings: Matrix, wordings: csr_array, wording_share: float) -> Matrix:
    """How alike each pair of rows is. The table is symmetric, so only its lower triangle is filled."""
    count = len(meanings)
    common = np.bincount(wordings.indices, minlength=wordings.shape[1]) > DENSE_SHARE * count
    dense, sparse = wordings[:, common].toarray(), wordings[:, ~common]
    table = np.zeros((count, count), dtype=np.float32)
    for start in range(0, count, ROWS_AT_ONCE):
        end = start + ROWS_AT_ONCE
        shared = dense[start:end] @ dense[:end].T + (sparse[:end] @ sparse[start:end].T).toarray().T
        table[start:end, :end] = closeness(meanings[start:end] @ meanings[:end].T) + wording_share * shared + BIAS_SHARE
    return table


def solve(table: Matrix, targets: Matrix, noises: Vector) -> tuple[Matrix, Matrix]:
    """Return each row's votes, and the error on that row of a fit without it. The table is overwritten."""
    table[np.diag_indices_from(table)] += noises
    # LAPACK works in place on column-major tables, which is what the transpose is.
    root, _ = strtri(cholesky(table.T, overwrite_a=True, check_finite=False), overwrite_c=True)
    votes = root @ (root.T @ targets)
    return votes, votes / np.einsum("ij,ij->i", root, root)[:, None]


def with_fewer_examples(scorer: Scorer) -> Scorer:
    """Keep the examples with the most say, and hand them the votes that best make up for the others."""
    if len(scorer.examples) <= MAX_EXAMPLES:
        return scorer
    order = np.argsort(-np.linalg.norm(scorer.votes, axis=1), kind="stable")
    kept, dropped = order[:MAX_EXAMPLES], order[MAX_EXAMPLES:]
    examples = scorer.examples[kept]
    lost = closeness(examples @ scorer.examples[dropped].T) @ scorer.votes[dropped]
    table = closeness(examples @ examples.T)
    table[np.diag_indices_from(table)] += 0.01  # Near copies would make it singular.
    handed = cho_solve(cho_factor(table.T, overwrite_a=True, check_finite=False), lost, check_finite=False)
    return replace(scorer, examples=examples, votes=scorer.votes[kept] + handed)
