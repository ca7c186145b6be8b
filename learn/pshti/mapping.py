"""The paper's second stage: from a sub-topic's top words to an issue in the library of help articles."""

import numpy as np

from learn.arrays import Indices, Matrix, Vector, unit
from learn.pshti import UNASSIGNED

CANDIDATES = 10
# The paper has "some threshold" here.
MIN_CANDIDATE_SIMILARITY = 0.3
MIN_CONFIDENCE = 0.6
# A title names a sub-topic if this share of its messages map to it, and it is this close to their centre. One that only
# has the subject's main word can reach half of them.
MIN_TITLE_SHARE = 0.6
MIN_TITLE_FIT = 0.8


def candidate_issues(keyword_vector: Vector, title_vectors: Matrix) -> Indices:
    """Return the rows of the titles (m, d) closest to a sub-topic's encoded top words (d,), best first."""
    if not len(title_vectors):
        return np.empty(0, dtype=np.intp)
    similarities = title_vectors @ keyword_vector
    best = np.argsort(-similarities, kind="stable")[:CANDIDATES]
    return best[similarities[best] >= MIN_CANDIDATE_SIMILARITY]


def best_issue(message_vectors: Matrix, title_vectors: Matrix, candidates: Indices) -> tuple[Indices, Vector]:
    """Give each message its closest candidate as a row of `title_vectors`, or -1, and the confidence."""
    if not len(candidates):
        return np.full(len(message_vectors), UNASSIGNED), np.zeros(len(message_vectors), dtype=np.float32)
    similarities = message_vectors @ title_vectors[candidates].T
    confidence = similarities.max(axis=1)
    return np.where(confidence >= MIN_CONFIDENCE, candidates[similarities.argmax(axis=1)], UNASSIGNED), confidence


def issue_of_cluster(member_vectors: Matrix, keyword_vector: Vector, title_vectors: Matrix) -> int | None:
    """Return the row of the title that describes a whole sub-topic, if there is one."""
    issues, _ = best_issue(member_vectors, title_vectors, candidate_issues(keyword_vector, title_vectors))
    votes = np.bincount(issues[issues != UNASSIGNED], minlength=1)
    if votes.max() < MIN_TITLE_SHARE * len(issues) or not votes.any():
        return None
    issue = int(votes.argmax())
    return issue if title_vectors[issue] @ unit(member_vectors.sum(axis=0)) >= MIN_TITLE_FIT else None
