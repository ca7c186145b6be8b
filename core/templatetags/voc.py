from django import template

register = template.Library()


@register.filter
def percent(share: float | None) -> str:
    """Never rounds up to a certainty that was not claimed."""
    if share is None or isinstance(share, str):
        return "–"
    return "99%" if 0.99 < share < 1 else f"{share:.0%}"


@register.filter
def words(name: object) -> str:
    """A label's name as people read it."""
    return str(name).replace("_", " ")
