"""Finding messages by their words."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import Aggregate, Func, Q, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import Contains, Regex

from feedback.models import UNREAD, Message

MAX_QUERY_LENGTH = 300  # Each word is a condition, and SQLite nests a thousand at most.
TRIGRAMS = "messages_by_trigram"
POSTGRES_FOLDED = 'UPPER(%(expressions)s COLLATE "C")'


class Folded(Func):
    """With its ASCII letters in upper case. SQLite knows no others, and they take PostgreSQL five times as long."""

    function = "UPPER"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template=POSTGRES_FOLDED, **context)


class Joined(Aggregate):
    template = "GROUP_CONCAT(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **context)


def index_words(**_: object) -> None:
    """After each migration rather than in one, so that a server which gains the extension gains the index."""
    if connection.vendor != "postgresql":
        return
    folded = POSTGRES_FOLDED % {"expressions": "cleaned"}
    with connection.cursor() as cursor:
        # They tell a rare word, for which the index is best, from a common one, which the newest rows will have.
        cursor.execute(f"CREATE STATISTICS IF NOT EXISTS folded_messages ON ({folded}) FROM feedback_message")
        with suppress(DatabaseError), transaction.atomic():  # `voc doctor` tells of a missing index.
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            cursor.execute(
                f"CREATE INDEX IF NOT EXISTS {TRIGRAMS} ON feedback_message "
                f"USING gin ({folded} gin_trgm_ops) WHERE cleaned <> ''"
            )


def ids_with_words(text: str) -> str:
    """With commas between: half a million rows, one by one, take longer to fetch than to find."""
    if connection.vendor == "postgresql":  # With its default, it notes pages in place of rows, and reads them whole.
        connection.cursor().execute("SET work_mem = '32MB'")
    return Message.objects.filter(with_words(text)).aggregate(ids=Joined("pk"))["ids"] or ""


def with_words(text: str) -> Q:
    """Every word, anywhere in the customer's own words; or the whole text as a ticket's id or a customer."""
    posted = Concat("subject", Value("\n"), "text", output_field=TextField())
    read, unread = ~Q(cleaned=""), UNREAD
    for word in words_of(text):
        read &= _holds(Folded("cleaned"), word)
        unread &= _holds(Folded(posted), word)
    return read | unread | Q(external_id=text) | Q(customer=text)


def words_of(text: str) -> list[str]:
    """Words in double quotes stay together."""
    words = []
    for place, part in enumerate(text.split('"')):
        words += [" ".join(part.split())] if place % 2 else part.split()
    return [word for word in dict.fromkeys(words) if word]


def _holds(text: Folded, word: str) -> Q:
    return Q(Contains(text, word.upper()) if word.isascii() else Regex(text, "".join(map(_pattern_of, word))))


def _pattern_of(letter: str) -> str:
    if letter.isascii():
        return letter.upper() if letter.isalnum() else f"\\{letter}"
    cases = sorted(
        {case for case in (letter, letter.lower(), letter.upper(), letter.upper().lower()) if len(case) == 1}
    )
    return f"[{''.join(cases)}]"
