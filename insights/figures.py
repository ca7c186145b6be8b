"""The numbers that every page shows for a group of messages, each with the query that lists those messages."""

from typing import TypedDict

import numpy as np

from insights.periods import Step
from insights.scope import Span, as_query
from intents.models import Label
from learn.arrays import Mask


class Count(TypedDict):
    count: int
    query: str


class Share(Count):
    of: int
    share: float


class Rating(Count):
    scale: str
    name: str
    value: float  # The mean; for NPS, promoters less detractors from -100 to 100.


class Measures(Count):
    negative: Share | None
    ratings: list[Rating]


class Figures(Measures):
    id: int | None
    name: str
    trend: list[int]  # By step.
    before: Measures | None


class Timeframe(TypedDict):
    period: Span
    period_before: Span | None
    unit: str
    steps: list[Step]


def label_filter(label_set: str, label: Label) -> str:
    return also("label", f"{label_set}:{label.name}")


def also(name: str, value: object) -> str:
    return "&" + as_query(((name, str(value)),))


def count_of(messages: Mask, query: str) -> Count:
    return Count(count=int(np.count_nonzero(messages)), query=query)


def share_of(count: int, of: int, query: str) -> Share | None:
    return Share(count=count, query=query, of=of, share=round(count / of, 4)) if of else None
