"""Import a file of feedback, so that importing it again adds nothing."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from django.db import transaction

from core import bulk, progress
from feedback.files import Columns, DateOrder, Rejected, Table, read_feedback
from feedback.incoming import Incoming
from feedback.intake import Outcome, Receipt, as_stored, storable
from feedback.models import Import, Source
from feedback.sources import ensure_source

CONFLICT = "known id with other text"

Recorder = Callable[[Source, Sequence[Incoming]], list[Receipt]]


class Survey(NamedTuple):
    rows: int
    digest: str  # Of what the rows say, so it is the same under another name, separator or encoding.
    has_links: bool


def survey(table: Table, columns: Columns, date_order: DateOrder | None) -> Survey:
    """Read the whole file before anything is stored, so that one that must be refused leaves nothing behind."""
    progress.begin("Reading the file")
    digest, rows, has_links = hashlib.sha256(), 0, False
    for _, item in read_feedback(table, columns, date_order=date_order):
        rows += 1
        if isinstance(item, Incoming):
            digest.update(_content(item) + storable(item.external_id or "").encode())
            has_links |= bool(item.article_ids)
    return Survey(rows, digest.hexdigest(), has_links)


def source_for(file_name: str, digest: str, chosen: str | None) -> Source:
    """The chosen source; else the one that this file went into before, under any name; else one named after it."""
    if not chosen and (earlier := Source.objects.filter(imports__digest=digest).first()):
        return earlier
    return ensure_source(chosen or PurePath(file_name.removesuffix(".gz")).stem)


def store_rows(run: Import, rows: Iterable[tuple[int, Incoming | Rejected]], total: int, record: Recorder) -> None:
    assert run.source is not None
    advance = progress.begin("Storing messages", total)
    rejected: Counter[str] = Counter()
    for chunk in bulk.chunks(_with_row_keys(item for _, item in rows)):
        items = [item for item in chunk if isinstance(item, Incoming)]
        rejected.update(item.reason for item in chunk if isinstance(item, Rejected))
        with transaction.atomic():
            outcomes = Counter(receipt.outcome for receipt in record(run.source, items))
            rejected[CONFLICT] += outcomes[Outcome.CONFLICT]
            run.stored += outcomes[Outcome.STORED]
            run.duplicates += outcomes[Outcome.REPEAT]
            run.rejected = dict(+rejected)
            run.save()
        advance(len(chunk))


def _with_row_keys(items: Iterable[Incoming | Rejected]) -> Iterator[Incoming | Rejected]:
    """A row without an id is known by its content, and by how often its rater has had that content before."""
    seen: Counter[bytes] = Counter()
    for item in items:
        if isinstance(item, Incoming) and not item.external_id:
            content = _content(item)
            occurrence = content + storable(item.rater).encode()
            seen[occurrence] += 1
            yield replace(item, row_key=f"row:{content.hex()}:{seen[occurrence]}")
        else:
            yield item


def _content(item: Incoming) -> bytes:
    written = item.created_at.timestamp() if item.created_at else None
    parts = (as_stored(item.subject).split(), as_stored(item.text).split(), written, item.customer, item.rating)
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()
