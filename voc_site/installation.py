"""Set up the data folder and the database on first use, and migrate them after an upgrade."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from core import state
from core.models import State
from core.roles import ADMIN, create_roles
from intents.shipped import create_label_sets

SCHEMA = "schema"
POSTGRES_LOCK = 0x766F63  # Any number that other applications on the database do not use.


def set_up(*, afresh: bool = False) -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    (settings.DATA_DIR / "broker").mkdir(exist_ok=True)
    schema = sorted(map(list, MigrationLoader(None).graph.leaf_nodes()))
    with _one_process_at_a_time():
        is_new = State._meta.db_table not in connection.introspection.table_names()
        if afresh or is_new or state.get(SCHEMA) != schema:
            call_command("migrate", verbosity=0, skip_checks=True)
            create_defaults()
            state.put(SCHEMA, schema)


def create_defaults() -> None:
    create_roles()
    create_label_sets()


def create_first_admin() -> str | None:
    """Return the generated password, or None if there is already someone who can log in."""
    if User.objects.exists():
        return None
    password = secrets.token_urlsafe(15)
    User.objects.create_superuser(ADMIN, password=password).groups.add(Group.objects.get(name=ADMIN))
    return password


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [POSTGRES_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [POSTGRES_LOCK])
