"""Which ratings can be compared: those on one scale."""

from typing import NamedTuple

from django.db.models import Q

from feedback.models import Source

NPS_CHANNEL = "nps"


class Scale(NamedTuple):
    key: str
    name: str


NPS = Scale("nps", "NPS")


def scale_of(source: Source, channel: str = "") -> Scale:
    """Sources share a scale only if both state the same lowest and highest rating."""
    if channel.lower() == NPS_CHANNEL:
        return NPS
    if source.rating_min is None or source.rating_max is None:
        return Scale(f"source-{source.pk}", f"Rating in {source.name}")
    low, high = source.rating_min, source.rating_max
    return Scale(f"{low:g}-to-{high:g}", f"Rating {low:g}–{high:g}")


def rated_on(key: str) -> Q:
    nps = Q(channel__iexact=NPS_CHANNEL)
    if key == NPS.key:
        return Q(rating__isnull=False) & nps
    sources = [source.pk for source in Source.objects.all() if scale_of(source).key == key]
    return Q(rating__isnull=False, source__in=sources) & ~nps
