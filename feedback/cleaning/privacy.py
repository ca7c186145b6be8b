"""Card numbers and contact details in customers' text."""

import re

# A card is typed whole, in fours, or as printed on American Express and Diners cards (4-6-5 and 4-6-4).
# A letter or more digits beside it make it part of a longer reference.
_CARD = re.compile(
    r"""[2-6](?<![0-9A-Za-z+].)(?<![0-9][.-].)
    (?: [0-9]{12,18}
      | [0-9]{3}(?P<gap>[ .\xa0–-]{1,3})
        (?: [0-9]{6}(?P=gap)[0-9]{4,5} | [0-9]{4}(?P=gap)[0-9]{4}(?P=gap)[0-9]{3,4} )
    )(?![0-9A-Za-z]|-[0-9]{4})""",
    re.X,
)
_ISSUED = re.compile(
    r"""4\d{15}(?:\d{3})?                                       # Visa
      | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}  # Mastercard, Mir
      | 3[47]\d{13}                                             # American Express
      | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                      # Diners
      | 35(?:2[89]|[3-8]\d)\d{12}                               # JCB
      | (?:50|5[6-8]|6\d)\d{14}(?:\d{3})?                       # Maestro, Discover, UnionPay, RuPay
    """,
    re.X,
)
# One in ten other numbers passes the Luhn check by chance, so what comes before a number can clear it.
_IBAN_OR_PARCEL = re.compile(r"(?:\b[A-Z]{2}[0-9]{2}(?: [A-Z]{4})?|(?<![0-9*] )\b9[1-5][0-9]{2})(?: [0-9]{4})* \Z")
_NAMED_OTHERWISE = re.compile(r"\b(?:order|tracking|invoice|imei|serial)(?: (?:number|no|id|is))*[ .:#]*\Z", re.I)
_EARLIER_MASK = re.compile(r"\*{4}[ .\xa0–-]{1,3}\Z")
_LOOK_BACK_CHARS = 40
_DIGIT = re.compile(r"[0-9]")

_SIGN_OF_CONTACT = re.compile(r"[@.:]\S")  # Far quicker to look for than the contacts themselves.
_CONTACT = re.compile(
    r"""(?:https?://|ftp://|www\.|mailto:)[^\s<>]++
      | (?<![\w.%+'-])[\w.%+'-]++@[\w-]++(?:\.[\w-]++)*+
      | (?<![\w.-])(?:[a-z0-9-]++\.){1,6}(?:[a-z]{2,6}/[^\s<>]*+|(?:com|org|net|io|edu|gov|co\.uk)\b)
      | (?<!\w)@\w++(?:\.\w++)*+""",
    re.I | re.X,
)
_PHONE = re.compile(r"[+(\d](?:[ ()./\xa0–-]{0,3}+\d){6,}+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-](?:19|20)\d\d")


def mask_cards(text: str) -> str:
    """Replace all but the last four digits of each payment card number with "*"."""
    parts = []
    copied = position = 0
    while match := _CARD.search(text, position):
        digits = "".join(_DIGIT.findall(match[0]))
        if _ISSUED.fullmatch(digits) and _passes_luhn(digits) and not _is_something_else(match):
            parts += [text[copied : match.start()], _DIGIT.sub("*", match[0], count=len(digits) - 4)]
            copied = position = match.end()
        else:
            position = match.start() + 1  # The card may start at the next group, as after a year.
    return "".join(parts) + text[copied:]


def _is_something_else(number: re.Match[str]) -> bool:
    contexts = (_IBAN_OR_PARCEL, _EARLIER_MASK) if number["gap"] else (_NAMED_OTHERWISE,)
    start = max(0, number.start() - _LOOK_BACK_CHARS)
    return any(context.search(number.string, start, number.start()) for context in contexts)


def _passes_luhn(digits: str) -> bool:
    plain = sum(int(digit) for digit in digits[-1::-2])
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (plain + doubled) % 10 == 0


def without_contacts(text: str) -> str:
    """The text with a space in place of each e-mail address, URL, @handle and phone number."""
    if _SIGN_OF_CONTACT.search(text):
        text = _CONTACT.sub(" ", text)
    return _PHONE.sub(lambda number: number[0] if _DATE.fullmatch(number[0]) else " ", text)
