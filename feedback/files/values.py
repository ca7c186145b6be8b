"""Ratings, solved states and lists as people spell them."""

import re

# What databases, data frames and people put in a cell that has no value.
MISSING = frozenset({"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "nat", "null", "none", "nil", "\\n"})
MISSING |= {"0000-00-00", "0000-00-00 00:00:00"}

_RATING = re.compile(
    r"""([+-]?\d{1,3}(?:[.,]\d{1,2}|\.\d+)?)
    (?:\s*(?:/|out\ of|of)\s*\d+(?:[.,]0)?)?
    (?:\s*(?:stars?|points?|[%★⭐*]\ufe0f?)|\s+[-–(]\s*[^\W\d].*)?""",
    re.X | re.I,
)
_STARS = re.compile(r"([★⭐]{1,10})☆*")
_SOLVED = dict.fromkeys("yes y true t 1 x ✓ solved resolved closed done ja oui sí si wahr vrai".split(), True)
_SOLVED |= dict.fromkeys("no n false f 0 unsolved unresolved open new pending hold nein non falsch faux".split(), False)
_SOLVED |= dict.fromkeys(["not solved", "on hold", "on-hold", "in progress", "reopened", "waiting", "snoozed"], False)


def parse_rating(value: str) -> float:
    """The rating on its own scale: "4/5" and "4 stars" are 4. Raises ValueError if unreadable."""
    if number := _RATING.fullmatch(value):
        return float(number[1].replace(",", "."))
    if stars := _STARS.fullmatch(value.replace("\ufe0f", "")):
        return float(len(stars[1]))
    raise ValueError("not a rating")


def parse_solved(value: str) -> bool:
    """Raises ValueError if unreadable."""
    state = value.lower().removesuffix(".0")
    if state.startswith(("waiting ", "pending ", "awaiting ")):
        return False
    if state not in _SOLVED:
        raise ValueError("not a solved state")
    return _SOLVED[state]


def parse_list(value: str) -> tuple[str, ...]:
    parts = (part.strip() for part in value.split("|"))
    return tuple(dict.fromkeys(part for part in parts if part))
