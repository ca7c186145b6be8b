from django import template

register = template.Library()


@register.filter
def percent(share: float | None) -> str:
    """Never rounds to a certainty that was not claimed."""
    if share is None or isinstance(share, str):
        return "–"
    return "99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


@register.filter
def exact_percent(share: float) -> str:
    return f"{share:.1%}"


@register.filter
def words(name: object) -> str:
    """A label's name as people read it."""
    return str(name).replace("_", " ")


@register.filter
def close_up(text: str) -> str:
    """Without the empty lines between paragraphs, for a narrow panel."""
    return "\n".join(filter(None, text.splitlines()))
