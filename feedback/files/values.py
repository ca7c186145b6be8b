"""Ratings, solved states and lists as people spell them."""

import re
import unicodedata
from collections.abc import Callable

# What databases, data frames and people put in a cell that has no value.
MISSING = frozenset({"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "nat", "null", "none", "nil", "\\n"})
MISSING |= {"0000-00-00", "0000-00-00 00:00:00", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
MISSING |= {"unrated", "not rated", "no rating", "offered", "unoffered"}  # A survey that got no answer.

_RATING = re.compile(
    r"""([+-]?\d{1,3}(?:[.,]\d{1,2}|\.\d+)?(?:e\+0[01])?)
    (?:\s*(?:/|out\ of|of)\s*\d+(?:[.,]0)?)?
    (?:\s*(?:stars?|points?|[%★⭐*]\ufe0f?)|\s+[-–(]\s*[^\W\d].*)?""",
    re.X | re.I,
)
_STARS = re.compile(r"([★⭐]{1,10})☆*")
_SOLVED = re.compile(r"(?:yes|y|true|t|1|x|✓|solved|resolved|closed|done|ja|oui|s[ií]|wahr|vrai)(?:\.0?)?", re.I)
_UNSOLVED = re.compile(
    r"""(?:no|n|false|f|0|(?:un|not\ )(?:re)?solved|open|reopened|new|(?:on[ -])?hold|in\ progress|snoozed
    |(?:pending|a?waiting)\b.*|nein|non|falsch|faux)(?:\.0?)?""",
    re.X | re.I,
)


def is_readable(parse: Callable[[str], object], value: str) -> bool:
    try:
        parse(value)
    except ValueError:
        return False
    return True


def parse_rating(value: str) -> float:
    """The rating on its own scale: "4/5" and "4 stars" are 4. Raises ValueError if unreadable."""
    if number := _RATING.fullmatch(unicodedata.normalize("NFKC", value)):
        return float(number[1].replace(",", "."))
    if stars := _STARS.fullmatch(value.replace("\ufe0f", "")):
        return float(len(stars[1]))
    raise ValueError("not a rating")


def parse_solved(value: str) -> bool:
    """Raises ValueError if unreadable."""
    if _SOLVED.fullmatch(value):
        return True
    if _UNSOLVED.fullmatch(value):
        return False
    raise ValueError("not a solved state")


def parse_list(value: str, separator: str = "|") -> tuple[str, ...]:
    parts = (part.strip() for part in value.split(separator))
    return tuple(dict.fromkeys(part for part in parts if part))
