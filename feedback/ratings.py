"""Ratings stay on their source's own scale."""

from django.core.exceptions import ValidationError

Scale = tuple[float, float]

NPS_SCALE: Scale = (0, 10)
USUAL_SCALES: list[Scale] = [(1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100)]


def guess_scale(lowest: float, highest: float) -> Scale:
    """The narrowest usual scale that holds these ratings."""
    if lowest < 0:
        reach = max(-lowest, highest)
        return -reach, reach
    if lowest < 1 and highest <= 1:  # Thumbs down and up.
        return 0, 1
    return next((scale for scale in USUAL_SCALES if holds(scale, (lowest, highest))), (0, highest))


def holds(scale: Scale, ratings: Scale) -> bool:
    return scale[0] <= ratings[0] and ratings[1] <= scale[1]


def check_scale(lowest: float | None, highest: float | None) -> None:
    if lowest is None and highest is None:
        return
    if lowest is None or highest is None or lowest >= highest:
        raise ValidationError("A rating scale needs a lowest rating and a higher highest one.")
