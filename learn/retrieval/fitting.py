"""Fit the weights of the signals to a team's own history."""

from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from learn.arrays import Mask, Matrix
from learn.retrieval.calibration import Calibration, default_calibration
from learn.retrieval.history import History, Profiles
from learn.retrieval.library import Library
from learn.retrieval.signals import BATCH, gather_signals, highest

# Five weights need no more messages than this, and the latest say most about the next.
MAX_REPLAYED = 2_000
REPLAY_STEPS = 8
# Articles further down carry next to no probability.
RIVALS = 100
# The standard deviation of the prior, as a share of each default weight.
PRIOR_SPREAD = 0.3
# A history in which words never mattered must not stop error codes from matching.
MIN_SHARE_OF_DEFAULT = 0.5

Weights = NDArray[np.float64]


def fit_calibration(library: Library, history: History) -> Calibration:
    """Return the likeliest weights under a prior around the defaults, so that a few verdicts move them little."""
    # Slow to import, and only a background job gets here.
    from scipy.optimize import minimize
    from scipy.special import softmax

    default = default_calibration(history.answered)
    batches = list(_replay(library, history, default))
    if not batches:
        return default
    signals = np.concatenate([signals for signals, _ in batches])
    accepted = np.concatenate([accepted for _, accepted in batches])
    defaults = np.array(astuple(default))

    def loss_and_gradient(shares_of_default: Weights) -> tuple[float, Weights]:
        chances = softmax(signals @ (shares_of_default * defaults), axis=1)
        likelihood = (chances * accepted).sum(axis=1, keepdims=True)
        errors = chances - chances * accepted / likelihood
        drift = (shares_of_default - 1) / PRIOR_SPREAD
        loss = drift @ drift / 2 - np.log(likelihood).sum()
        return loss, drift / PRIOR_SPREAD + np.tensordot(errors, signals) * defaults

    bounds = [(MIN_SHARE_OF_DEFAULT, 1 / MIN_SHARE_OF_DEFAULT)] * len(defaults)
    fitted = minimize(loss_and_gradient, np.ones(len(defaults)), jac=True, bounds=bounds)
    return Calibration(*(fitted.x * defaults).round(3).tolist())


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
