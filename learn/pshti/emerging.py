"""Spot a new subject among recent messages, between clustering runs.

This is a scan statistic: look for a ball in the vector space that holds far more recent messages than its share of
earlier ones predicts. Being tight is not enough, since every sub-topic has tight corners that are always busy.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from learn.arrays import Indices, Matrix, Vector, unit
from learn.pshti import UNASSIGNED
from learn.pshti.groups import BLOCK, fit_to_others

MIN_GROUP = 5
MAX_SEEDS = 200
GROWTH_STEPS = 3
# Subjects drift, so a group is tested against this many times its usual rate.
USUAL_SWING = 2
# The chance that one call on ordinary messages finds a group is held near this.
MAX_CHANCE = 0.01
# A member is at least this share as close to the group's seed as the seed's own messages are. Chance alone would
# take in any message that is unlike the earlier ones.
MIN_FIT_SHARE = 0.45
# A group this close to a sub-topic's centre is more of that sub-topic.
KNOWN_SIMILARITY = 0.9
# A message stays with its sub-topic if it is less than this share as close to the group.
STRAY_SHARE = 0.5


class Ball(NamedTuple):
    rows: Indices
    chance: float


def find_emerging(vectors: Matrix, centres: Matrix, earlier: Matrix) -> Indices:
    """Give each recent message the number of its new group, or -1. Copies of a message count once.

    `vectors` are all messages of the last day, placed or not, less those that `words.is_filler`. Time is quadratic in
    them, so pass at most the latest 10,000. `earlier` are the messages before those, or a random 20,000 of them: ten
    times as many as the recent ones are plenty. `centres` are those of all sub-topics.
    """
    if len(vectors) < MIN_GROUP or not len(earlier):
        return np.full(len(vectors), UNASSIGNED)
    distinct, positions = np.unique(vectors, axis=0, return_inverse=True)
    groups = np.full(len(distinct), UNASSIGNED)
    if len(distinct) < MIN_GROUP:
        return groups[positions]

    # What all messages share, such as the product's name, would hide what sets a subject apart.
    # It is projected out, as subtracting it would make all foreign subjects look alike.
    usual = unit(earlier.mean(axis=0))
    recent, earlier = (unit(rows - np.outer(rows @ usual, usual)) for rows in (distinct, earlier))
    balls = [_grown(seed, recent, earlier) for seed in _seeds(recent, earlier)]

    taken = np.zeros(len(distinct), dtype=bool)
    for ball in sorted(balls, key=lambda ball: ball.chance):
        if ball.chance * len(recent) > MAX_CHANCE or taken[ball.rows].any():
            continue
        taken[ball.rows] = True
        centre = unit(distinct[ball.rows].sum(axis=0))
        if not len(centres):
            groups[ball.rows] = groups.max() + 1
        elif (centres @ centre).max() < KNOWN_SIMILARITY:
            members = distinct[ball.rows]
            is_stray = members @ centre < STRAY_SHARE * (members @ centres.T).max(axis=1)
            groups[ball.rows[~is_stray]] = groups.max() + 1
    return groups[positions]


def _seeds(recent: Matrix, earlier: Matrix) -> Indices:
    """The neighbourhoods of the messages that are most like other recent ones and least like any earlier one."""
    neighbours, promise = [], []
    for start in range(0, len(recent), BLOCK):
        block = recent[start : start + BLOCK]
        similarities = block @ recent.T
        nearest = np.argpartition(similarities, -MIN_GROUP, axis=1)[:, -MIN_GROUP:]
        closeness = np.take_along_axis(similarities, nearest, axis=1).mean(axis=1)
        neighbours.append(nearest)
        promise.append(closeness - (block @ earlier.T).max(axis=1))
    return np.asarray(np.vstack(neighbours)[np.argsort(-np.concatenate(promise), kind="stable")[:MAX_SEEDS]])


def _grown(rows: Indices, recent: Matrix, earlier: Matrix) -> Ball:
    """Centre a ball on the rows, give it the radius that is least likely by chance, and repeat."""
    recent_share = USUAL_SWING * len(recent) / (USUAL_SWING * len(recent) + len(earlier))
    # Reach is measured from the seed, or the centre could drift to a point between two subjects.
    seed_fit = _fit_to(rows, recent)
    within_reach = seed_fit >= MIN_FIT_SHARE * seed_fit[rows].mean()
    sizes = np.arange(MIN_GROUP, np.count_nonzero(within_reach) + 1)
    if not len(sizes):
        return Ball(rows, 1.0)
    for _ in range(GROWTH_STEPS):
        centre = unit(recent[rows].sum(axis=0))
        fit = np.where(within_reach, _fit_to(rows, recent), -1)
        order = np.argsort(-fit, kind="stable")
        earlier_inside = len(earlier) - np.searchsorted(np.sort(earlier @ centre), fit[order[sizes - 1]])
        chances = bdtrc(sizes - 1, sizes + earlier_inside, recent_share)
        # A flood makes many chances too small for a float, and the widest of those balls is the right one.
        rows = order[: sizes[chances == chances.min()].max()]
    return Ball(rows, float(chances.min()))


def _fit_to(rows: Indices, recent: Matrix) -> Vector:
    """Each message's cosine to the centre of the rows, leaving itself out."""
    fit = recent @ unit(recent[rows].sum(axis=0))
    fit[rows] = fit_to_others(recent[rows], np.zeros_like(rows))
    return fit
