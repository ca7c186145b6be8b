"""Which ratings can be compared: those on one scale."""

from typing import NamedTuple

from feedback.models import Source


class Scale(NamedTuple):
    key: str
    name: str


NPS = Scale("nps", "NPS")  # Of every rating in that channel, whatever its source.


def scale_of(source: Source) -> Scale:
    """Sources share a scale only if both state the same lowest and highest rating."""
    if source.rating_min is None or source.rating_max is None:
        return Scale(f"source-{source.pk}", f"Rating in {source.name}")
    low, high = source.rating_min, source.rating_max
    return Scale(f"{low:g}-to-{high:g}", f"Rating {low:g}–{high:g}")
