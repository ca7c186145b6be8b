"""Finding messages by their words."""

from django.db import connection
from django.db.models import Q


def with_words(text: str) -> Q:
    """Every word, anywhere in the customer's own words; or the whole text as a ticket's id or a customer."""
    read, unread = ~Q(cleaned=""), Q(cleaned="")
    for word in words_of(text):
        # SQLite's LIKE knows upper and lower case in ASCII only.
        is_plain = word.isascii() or connection.vendor != "sqlite"
        lookup, value = ("icontains", word) if is_plain else ("iregex", _as_pattern(word))
        read &= Q(**{f"cleaned__{lookup}": value})
        unread &= Q(**{f"subject__{lookup}": value}) | Q(**{f"text__{lookup}": value})
    return read | unread | Q(external_id=text) | Q(customer=text)


def words_of(text: str) -> list[str]:
    """Words in double quotes stay together."""
    words = []
    for place, part in enumerate(text.split('"')):
        words += [" ".join(part.split())] if place % 2 else part.split()
    return [word for word in dict.fromkeys(words) if word]


def _as_pattern(word: str) -> str:
    return "".join(f"\\{c}" if c.isascii() and not c.isalnum() else c for c in word)
