"""Whether a column looks like personal data, which is not stored unless someone asks for it."""

import re

from feedback.files.table import Table

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_PERSONAL_WORD = re.compile(
    r"""e?mail|(?:tele)?phone|tel|mobile|fax|(?:ip)?address|ip|street|zip(?:code)?|postcode|postal|latitude|longitude
    |lat|lon|lng|coord\w*|birth\w*|dob|age|gender|sex|race|ethnicity|religion|income|salary|ssn|passport|iban|password
    |token|(?:user|first|last|full|sur|nick)name|handle|author|requester|recipient|sender|reviewer|assignee|owner|cc""",
    re.X,
)
_PERSON = re.compile(r"(?:user|customer|client|contact|agent|person|member|respondent|employee|from|to)(?:id)?")
_THING = re.compile(r"app|product|package|version|brand|plan|group|team|queue|store|shop|category|channel|survey|form")
# A reviewer's language or a sender's country describes many people, not one.
_TRAITS = ("language", "locale", "country", "type", "tier", "plan", "segment")
_PERSONAL_VALUE = re.compile(
    r"""[^\s@]@[\w-]+\.\w | ^@\w+$                                  # An e-mail address or a handle
      | ^(?:\d{1,3}\.){3}\d{1,3}$ | ^(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{0,4}$  # An IP address
      | ^(?!\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4})\+?(?:[ ().-]{0,2}\d){9,19}$  # A phone, card or account number
      | ^[A-Z]{2}\d\d(?:\ ?[A-Z0-9]){11,30}$                        # An IBAN
    """,
    re.X,
)


def looks_personal(table: Table, column: str) -> bool:
    return _is_personal_name(column) or any(_PERSONAL_VALUE.search(value) for value in set(table.sample[column]))


def _is_personal_name(column: str) -> bool:
    words = [word.lower() for word in _WORD.findall(column)]
    if not words or words[-1] in _TRAITS:
        return False
    if "name" in words:
        return not any(map(_THING.fullmatch, words))
    return any(map(_PERSONAL_WORD.fullmatch, words)) or bool(_PERSON.fullmatch("".join(words)))
