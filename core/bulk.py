"""Reading and writing many rows, where building a model instance for each would cost more than the query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import DateField, Field, JSONField, Model, QuerySet

T = TypeVar("T")

CHUNK_SIZE = 1000
BRIEF_CHUNK_SIZE = 200  # For costly writes: on SQLite, a webhook waits for the whole transaction.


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


def select(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    """For the few hot queries, which the ORM takes far longer to write than the database to answer.

    A list stands for as many values, as in `IN (%s)`.
    """
    lists = [value if isinstance(value, list) else [value] for value in values]
    with connection.cursor() as cursor:
        cursor.execute(statement % tuple(", ".join(["%s"] * len(own)) for own in lists), [*chain(*lists)])
        return list(cursor.fetchall())


def create(rows: Sequence[Model]) -> None:
    """`bulk_create` at a third of its cost, for one model without automatic values."""
    for chunk in chunks(rows):
        table, fields = chunk[0]._meta.db_table, [f for f in chunk[0]._meta.concrete_fields if not f.primary_key]
        names = ", ".join(f'"{field.column}"' for field in fields)
        values = list(map(list, map(attrgetter(*(field.attname for field in fields)), chunk)))
        if connection.vendor == "sqlite":
            origin, arguments = f"VALUES {', '.join(['(%s)'] * len(chunk))}", _prepared(fields, values)
        else:  # As one argument, since the driver handles each of them in Python.
            origin = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
            arguments = [
                json.dumps([dict(zip((f.column for f in fields), own, strict=True)) for own in values], default=str)
            ]
        ids = select(f"INSERT INTO {table} ({names}) {origin} RETURNING id", *arguments)
        for row, (pk,) in zip(chunk, sorted(ids), strict=True):
            row.pk, row._state.adding = pk, False


def _prepared(fields: "list[Field[Any, Any]]", rows: list[list[Any]]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    for place, field in enumerate(fields):
        if isinstance(field, DateField | JSONField):
            for row in rows:
                row[place] = None if row[place] is None else field.get_db_prep_save(row[place], database)
    return rows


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
