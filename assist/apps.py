from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate, pre_migrate


class AssistConfig(AppConfig):
    name = "assist"

    def ready(self) -> None:
        # SQLite alters a table by making it anew, which loses its triggers or trips over them.
        pre_migrate.connect(stop_mirroring, self)
        post_migrate.connect(_after_migrating, self)


def stop_mirroring(**_: object) -> None:
    from assist.ledger import MIRRORS
    from core.triggers import unwatch

    unwatch(MIRRORS)


def _after_migrating(**details: object) -> None:
    if "plan" in details:  # `flush` sends the signal too, and leaves the triggers alone.
        start_mirroring()


def start_mirroring() -> None:
    from assist.ledger import MIRRORS
    from core.models import Touch
    from core.triggers import watch

    if Touch._meta.db_table in connection.introspection.table_names():  # Not after migrating backwards.
        watch(MIRRORS)
