"""The triggers that tell a mirror which of its blocks have changed. Django has no way to declare them."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import connection, transaction
from django.db.models import F

from core.mirrors import BLOCK_SIZE, Mirror
from core.models import Block, Touch

EVENTS = {"insert": "NEW", "update": "NEW", "delete": "OLD"}  # No row ever moves to another message.

# Each transaction has rows of its own, so that no writer waits for another.
POSTGRES = """
CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO core_touch (mirror, block, writer, mark) VALUES ('{mirror}', {block}, txid_current(), random() * 1e15)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW EXECUTE FUNCTION {name}()"""
SQLITE = """
CREATE TRIGGER {name} AFTER {event} ON {table} BEGIN
    INSERT INTO core_touch (mirror, block, writer, mark) VALUES ('{mirror}', {block}, 0, random())
    ON CONFLICT (mirror, block, writer) DO UPDATE SET mark = random();
END"""


def unwatch(mirrors: Iterable[Mirror[Any]]) -> None:
    drop = (
        "DROP TRIGGER IF EXISTS {name}" if connection.vendor == "sqlite" else "DROP FUNCTION IF EXISTS {name} CASCADE"
    )
    with connection.cursor() as cursor:
        for mirror in mirrors:
            for statement in _statements(drop, mirror):
                cursor.execute(statement)


@transaction.atomic
def watch(mirrors: list[Mirror[Any]]) -> None:
    """Begin afresh: nothing is known of what was written while nobody watched."""
    unwatch(mirrors)
    Block.objects.all().delete()
    Touch.objects.all().delete()
    with connection.cursor() as cursor:
        for mirror in mirrors:
            for statement in _statements(SQLITE if connection.vendor == "sqlite" else POSTGRES, mirror):
                cursor.execute(statement)
            numbers = mirror.model._base_manager.order_by().values_list(F(mirror.key) / BLOCK_SIZE, flat=True)
            Touch.objects.bulk_create(Touch(mirror=mirror.name, block=number) for number in numbers.distinct())


def _statements(template: str, mirror: Mirror[Any]) -> Iterator[str]:
    for event, row in EVENTS.items():
        yield template.format(
            name=f"touch_{mirror.name}_on_{event}",
            event=event,
            table=mirror.model._meta.db_table,
            mirror=mirror.name,
            block=f"{row}.{mirror.key} / {BLOCK_SIZE}",
        )
