"""Fit the weights of the signals to a team's own history."""

from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from learn.arrays import Mask, Matrix
from learn.retrieval.calibration import Calibration, default_calibration
from learn.retrieval.history import History
from learn.retrieval.library import Library
from learn.retrieval.profiles import Profiles
from learn.retrieval.signals import BATCH, gather_signals, highest

# Six weights need no more messages than this, and the latest say most about the next.
MAX_REPLAYED = 2_000
REPLAY_STEPS = 8
# Articles further down carry next to no probability.
RIVALS = 100
# The standard deviations of the priors, as shares of the defaults: for each weight, and for all of them together.
BALANCE_SPREAD = 0.15
SCALE_SPREAD = 0.3
# How far either may move. A history in which words never mattered must not stop error codes from matching.
BOUNDS = (0.6, 1.6)
# Some links have nothing to do with the question, such as one on taking screenshots. This floor limits their pull.
STRAY_LINK = 0.03

Weights = NDArray[np.float64]


def fit_calibration(library: Library, history: History) -> Calibration:
    """Return the likeliest weights under a prior around the defaults, so that a few verdicts move them little."""
    default = default_calibration(history.answered)
    batches = list(_replay(library, history, default))
    if not batches:
        return default
    signals = np.concatenate([signals for signals, _ in batches])
    accepted = np.concatenate([accepted for _, accepted in batches])

    weights = np.array(astuple(default))
    weights *= _fit_factors(signals * weights, accepted, BALANCE_SPREAD, STRAY_LINK)
    # The floor gives a better order but too much confidence, so the scale is set with every link counted in full.
    weights *= _fit_factors((signals @ weights)[..., None], accepted, SCALE_SPREAD, 0)
    return Calibration(*weights.round(3).tolist())


def _fit_factors(terms: Weights, accepted: Mask, spread: float, floor: float) -> Weights:
    """Return a factor near 1 for each term of the log-odds, given as (messages, rivals, terms)."""
    # Slow to import, and only a background job gets here.
    from scipy.optimize import minimize
    from scipy.special import softmax

    def loss_and_gradient(factors: Weights) -> tuple[float, Weights]:
        chances = softmax(terms @ factors, axis=1)
        likelihood = (chances * accepted).sum(axis=1, keepdims=True)
        errors = chances * (likelihood - accepted) / (likelihood + floor)
        drift = (factors - 1) / spread
        return drift @ drift / 2 - np.log(likelihood + floor).sum(), drift / spread + np.tensordot(errors, terms)

    count = terms.shape[-1]
    return np.asarray(minimize(loss_and_gradient, np.ones(count), jac=True, bounds=[BOUNDS] * count).x)


def _replay(library: Library, history: History, default: Calibration) -> Iterator[tuple[Matrix, Mask]]:
    """Yield signals (messages, rivals, signals) as they were before each verdict, and which rivals it accepted."""
    if not len(library):
        return
    first = max(len(history) // 4, len(history) - MAX_REPLAYED)
    for start, end in pairwise(np.linspace(first, len(history), REPLAY_STEPS + 1, dtype=int).tolist()):
        profiles = Profiles(library, history.before(start)) if start else None
        for batch_start in range(start, end, BATCH):
            rows = slice(batch_start, min(batch_start + BATCH, end))
            signals = gather_signals(library, profiles, history.texts[rows], history.vectors[rows])
            accepted = _accepted(history, rows, len(library))
            log_odds = default.log_odds(signals)
            # The likeliest accepted article is always among the rivals, however far down it was.
            log_odds[np.arange(len(log_odds)), np.where(accepted, log_odds, -np.inf).argmax(axis=1)] = np.inf
            rivals = np.arange(len(log_odds))[:, None], highest(log_odds, RIVALS)
            judged = accepted.any(axis=1)
            yield np.stack([signal[rivals] for signal in signals], axis=-1)[judged], accepted[rivals][judged]


def _accepted(history: History, rows: slice, library_size: int) -> Mask:
    """Mark the articles used for each message or, where none was, all but the rejected ones."""
    verdicts = list(zip(history.used[rows], history.rejected[rows], strict=True))
    accepted = np.zeros((len(verdicts), library_size), dtype=bool)
    for message, (used, rejected) in enumerate(verdicts):
        if used:
            accepted[message, list(used)] = True
        else:
            accepted[message] = True
            accepted[message, list(rejected)] = False
    return accepted
