"""A backup is a zip of every table as JSON Lines, so it restores to either database and to any later version."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

from django.apps.registry import Apps
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from core import audit, bulk, progress
from core.errors import Refusal
from core.jobs import Summary
from core.secrets import Secret
from crawler.models import Article
from crm.models import Connection
from feedback.models import Message, Source
from intents.models import Label
from voc_site.installation import set_up
from voc_site.secret_key import replace_secret_key

FORMAT = 1
MANIFEST = "voc-backup.json"
LEFT_OUT = {"django_session", "core_block", "core_touch"}  # People log in again, and mirrors are made again.
LARGE_ROWS = {"intents_trainedmodel", "feedback_uploadpart"}  # These go one at a time.


def back_up(path: Path) -> Summary:
    """The file appears under its name only when it is whole, and only its owner can read it."""
    if path.exists():
        raise Refusal(f"{path} exists already; choose another name.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    executor = MigrationExecutor(connection)
    schema = executor.loader.graph.leaf_nodes()
    tables = _tables(executor.loader.project_state(schema).apps)
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
                counts = {model._meta.db_table: model._base_manager.count() for model in tables}
                advance = progress.begin("Backing up", sum(counts.values()))
                for model in tables:
                    _write_table(archive, model, advance)
                key = str(settings.SECRET_KEY) if settings.SECRET_KEY_IS_GENERATED else None
                manifest = {"format": FORMAT, "made_at": timezone.now(), "schema": schema, "rows": counts, "key": key}
                archive.writestr(MANIFEST, json.dumps(manifest, default=_as_json))
            draft.close()
            Path(draft.name).rename(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    messages = counts[Message._meta.db_table]
    audit.record(audit.Action.BACKUP, f"{messages:,} messages, to {path.name}", by=audit.COMMAND_LINE)
    return {"file": str(path), "messages": messages, "bytes": path.stat().st_size}


def restore(path: Path) -> Summary:
    """Build the tables as they were at the backup, fill them, and then migrate as after any upgrade."""
    manifest = _checked_manifest(path)
    if _is_in_use():
        raise Refusal("This install holds data; restore into a new VOC_DATA_DIR, or an empty database.")
    schema = list(map(tuple, manifest["schema"]))
    _drop_tables()
    tables = _tables(MigrationExecutor(connection).migrate(schema).apps)
    advance = progress.begin("Restoring", sum(manifest["rows"].values()))
    with ZipFile(path) as archive, transaction.atomic(), connection.cursor() as cursor:
        for model in tables:
            _read_table(archive, model, advance)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        # The CRM has moved on since the backup, and VoC no longer knows all that it wrote there.
        paused = Connection.objects.filter(writing=Connection.Writing.ON).update(writing=Connection.Writing.PAUSED)
    if manifest["key"] and settings.SECRET_KEY_IS_GENERATED:
        replace_secret_key(settings.DATA_DIR, manifest["key"])
    ContentType.objects.clear_cache()
    set_up(afresh=True)
    audit.record(audit.Action.RESTORE, f"From {path.name}, made at {manifest['made_at']}", by=audit.COMMAND_LINE)
    return {"made_at": manifest["made_at"], "messages": Message.objects.count(), "connections_paused": paused}


def _checked_manifest(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            is_damaged = archive.testzip() is not None
        known = MigrationExecutor(connection).loader.graph.nodes
        is_newer = manifest["format"] > FORMAT or any(tuple(node) not in known for node in manifest["schema"])
    except (BadZipFile, ZlibError, KeyError, ValueError):
        is_damaged = True
    if is_damaged:
        raise Refusal(f"{path.name} is damaged, or is not a backup of VoC.")
    if is_newer:
        raise Refusal(f"{path.name} was made by a newer version of VoC; upgrade first.")
    return manifest


def _is_in_use() -> bool:
    """A first `serve` makes an admin and the shipped label sets, which are no loss."""
    own = (Source.objects.all(), Article.objects.all(), Label.with_retired.filter(shipped_as=""))
    return any(rows.exists() for rows in own) or User.objects.count() > 1


def _tables(apps: Apps) -> list[type[models.Model]]:
    stored = (model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy)
    return [model for model in stored if model._meta.db_table not in LEFT_OUT]


@contextmanager
def _snapshot() -> Iterator[None]:
    """One moment of the database, while writers carry on. An atomic block would take SQLite's write lock."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _drop_tables() -> None:
    tables = [
        *connection.introspection.django_table_names(only_existing=True),
        MigrationRecorder.Migration._meta.db_table,
    ]
    with connection.schema_editor() as editor:
        for table in tables:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _chunk_size(model: type[models.Model]) -> int:
    return 1 if model._meta.db_table in LARGE_ROWS else bulk.CHUNK_SIZE


def _write_table(archive: ZipFile, model: type[models.Model], advance: Callable[[int], None]) -> None:
    """The first line names the columns."""
    names = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(_chunk_size(model))
    encode = json.JSONEncoder(default=_as_json).encode
    with archive.open(f"{model._meta.db_table}.jsonl", "w", force_zip64=True) as file:
        file.write(f"{encode(names)}\n".encode())
        for chunk in bulk.chunks(rows, _chunk_size(model)):
            file.write("".join(f"{encode(row)}\n" for row in chunk).encode())
            advance(len(chunk))


def _as_json(value: date | Secret | bytes) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return value.sealed if isinstance(value, Secret) else b64encode(value).decode()


def _read_table(archive: ZipFile, model: type[models.Model], advance: Callable[[int], None]) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    with archive.open(f"{model._meta.db_table}.jsonl") as file:
        fields = [by_name[name] for name in json.loads(next(file))]
        readers = list(map(_reader, fields))
        for lines in bulk.chunks(file, _chunk_size(model)):
            rows = (
                [v if v is None else read(v) for read, v in zip(readers, json.loads(line), strict=True)]
                for line in lines
            )
            bulk.insert(model, [str(field.column) for field in fields], rows)
            advance(len(lines))


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    """From a value in JSON to what the database's driver takes."""
    if isinstance(field, models.BinaryField):
        return b64decode
    if isinstance(field, models.DateField | models.JSONField):
        return lambda value: field.get_db_prep_save(field.to_python(value), connection)
    return lambda value: value
