"""Reading and writing many rows, where building a model instance for each would cost more than the query."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

T = TypeVar("T")

CHUNK_SIZE = 1000  # Also bounds how long one transaction holds SQLite's only write lock.


def chunks(items: Iterable[T], size: int = CHUNK_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def pages(rows: QuerySet[Any], *fields: str) -> Iterator[list[tuple[Any, ...]]]:
    """Yield (pk, *fields) in chunks. No cursor stays open, so the caller may write between them."""
    ordered = rows.order_by("pk").values_list("pk", *fields)
    page = list(ordered[:CHUNK_SIZE])
    while page:
        yield page
        page = list(ordered.filter(pk__gt=page[-1][0])[:CHUNK_SIZE])


def insert(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values go to the driver as they are: numbers, text (JSON as text), booleans and bytes."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    if connection.vendor == "sqlite":
        _execute(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})", rows)
    elif values := list(rows):
        statement = f"COPY {model._meta.db_table} ({names}) FROM STDIN"
        with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
            for row in values:
                copy.write_row(row)


def update(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As `insert`, with each row's id after its values."""
    assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
    _execute(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", rows)


def delete(rows: QuerySet[Any]) -> int:
    count = 0
    for page in pages(rows):
        rows.model._base_manager.filter(pk__in=[pk for (pk,) in page]).only("pk").delete()
        count += len(page)
    return count


def _execute(statement: str, rows: Iterable[Sequence[Any]]) -> None:
    if values := list(rows):
        with connection.cursor() as cursor:
            cursor.executemany(statement, values)
