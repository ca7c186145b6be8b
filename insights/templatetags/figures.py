"""How the insight pages write their numbers."""

from math import sqrt

from django import template
from django.utils.html import format_html

from assist.ratings import NPS
from insights import charts
from insights.figures import Figures, Rating
from insights.movers import MIN_CHANGE, MIN_SCORE

register = template.Library()
register.filter(charts.sparkline)


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


@register.filter
def change(figures: Figures) -> str:
    """In per cent, unless there was too little before for that to mean much. Bold where it is more than noise."""
    if not figures["before"]:
        return ""
    count, before = figures["count"], figures["before"]["count"]
    difference = count - before
    if not difference:
        text = "same"
    elif not before:
        text = "new" if count >= MIN_CHANGE else f"↑ {count}"
    else:
        size = f"{abs(difference):,}" if before < MIN_CHANGE else f"{max(abs(difference) / before, 0.01):,.0%}"
        text = f"{'↑' if difference > 0 else '↓'} {size}"
    notable = abs(difference) >= max(MIN_CHANGE, MIN_SCORE * sqrt(count + before))
    kind = ("up" if difference > 0 else "down") if notable else ""
    return format_html('<span class="change {}">{}</span>', kind, text)


@register.filter
def rating(given: Rating) -> str:
    if given["scale"] != NPS.key:
        return f"{given['value']:.1f}"
    score = round(given["value"])
    return f"{score:+}".replace("-", "−") if score else "0"


@register.filter
def duration(hours: float) -> str:
    if hours < 1:
        return f"{hours * 60:.0f} min"
    return f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.1f} days"
