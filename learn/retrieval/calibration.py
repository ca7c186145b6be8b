"""From the evidence for an article to the probability that it answers the message.

The articles compete in a softmax with one more rival: that none of them answers. The defaults were fitted by maximum
likelihood for the default encoder, on the data that docs/benchmarks.md names.
"""

from dataclasses import asdict, astuple, dataclass
from typing import Self

import numpy as np

from learn.arrays import Mask, Matrix
from learn.retrieval.history import NEAR_IDENTICAL
from learn.retrieval.signals import Signals

# "No article" scores as would an article this similar that shares no word. History cannot teach this level, as it
# holds answered questions only.
NO_ARTICLE_SIMILARITY = 0.45
# The highest probability for a request, and for a remark such as praise, which is thus never confident.
REQUEST_CEILING = 0.98
REMARK_CEILING = 0.35
# In log-odds: enough for "not helpful" to sink a clear favourite.
REJECTION_PENALTY = 15.0
# With this many answered messages, the defaults are halfway from those without history to those with plenty.
HALFWAY_HISTORY = 200


@dataclass(frozen=True)
class Calibration:
    """The weight of each of the `Signals`, in the same order. The defaults are for a library without history."""

    meaning: float = 7.8
    words: float = 6.8
    bm25: float = 2.9
    passage: float = 7.4
    votes: float = 0.2
    popularity: float = 0.6

    def to_dict(self) -> dict[str, float]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, float]) -> Self:
        return cls(**stored)

    def log_odds(self, signals: Signals) -> Matrix:
        """Return the log-odds of each article against no article, as (messages, documents)."""
        evidence = sum(weight * signal for weight, signal in zip(astuple(self), signals, strict=True))
        return np.asarray(evidence - (self.meaning + self.passage) * NO_ARTICLE_SIMILARITY)


# Earlier messages are written in the customers' own words, so they come to say more than the article does.
WITH_LONG_HISTORY = Calibration(meaning=11.0, words=4.0, bm25=1.3, passage=0.8, votes=2.6, popularity=0.5)


def default_calibration(answered_messages: int) -> Calibration:
    share = answered_messages / (answered_messages + HALFWAY_HISTORY)
    ends = zip(astuple(Calibration()), astuple(WITH_LONG_HISTORY), strict=True)
    return Calibration(*((1 - share) * start + share * end for start, end in ends))


def probabilities(calibration: Calibration, signals: Signals, rejected: Matrix, remarks: Mask) -> Matrix:
    """Return (messages, documents). What a row lacks of 1 is the probability that no article answers."""
    odds = np.exp(calibration.log_odds(signals) - REJECTION_PENALTY * rejected, dtype=np.float64)
    # What reads as a remark is a request after all if agents have answered its like.
    unanswered_remarks = remarks & (signals.meaning.max(axis=1) < NEAR_IDENTICAL[0])
    ceilings = np.where(unanswered_remarks, REMARK_CEILING, REQUEST_CEILING)
    return np.asarray(odds * (ceilings / (1 + odds.sum(axis=1)))[:, None], dtype=np.float32)
