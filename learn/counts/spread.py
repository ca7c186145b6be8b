"""The negative binomial distribution, by its mean and its dispersion: variance = mean + dispersion × mean²."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, nbdtrik

Numbers = NDArray[np.float64]

WEEK = 7
# However steady the past was, a true rate swings by about a seventh from day to day.
MIN_DISPERSION = 0.02


def dispersion_of(counts: Numbers, means: Numbers) -> Numbers:
    """How much more the counts vary around their means than chance alone makes them, along the last axis."""
    excess = ((counts - means) ** 2 - means).sum(axis=-1)
    # Adding one keeps a handful of messages from deciding it.
    return np.asarray(np.maximum(excess / ((means**2).sum(axis=-1) + 1), MIN_DISPERSION))


def chance_of_at_least(counts: ArrayLike, means: Numbers, dispersion: Numbers) -> Numbers:
    counts = np.asarray(counts)
    chances = betainc(np.maximum(counts, 1), 1 / dispersion, means * dispersion / (1 + means * dispersion))
    return np.where(counts > 0, chances, 1.0)


def quantile(share: float, means: Numbers, dispersion: Numbers) -> Numbers:
    """The least count that is not exceeded this share of the time."""
    success = 1 / (1 + means * dispersion)
    chance_of_none = success ** (1 / dispersion)
    return np.where(chance_of_none >= share, 0.0, np.ceil(nbdtrik(share, 1 / dispersion, success)))
