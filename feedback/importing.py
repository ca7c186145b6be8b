"""Import a file of feedback, so that importing it again adds nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePath

from django.db import transaction

from core import bulk, progress
from core.errors import Refusal
from feedback.channels import NPS, fold_channel
from feedback.files import Rejected
from feedback.incoming import Incoming, hashed
from feedback.intake import Outcome, Receipt, as_stored, storable
from feedback.models import Import, RowProblem, Source
from feedback.plans import Plan, Rows
from feedback.ratings import guess_scale, holds
from feedback.sources import ensure_source

REFUSED = {Outcome.CONFLICT: "known id with other text", Outcome.ERASED: "erased, or past the retention period"}
MAX_DIFFERENT_LABELS = 20_000  # Even years of freely typed tags stay below this.

Recorder = Callable[[Sequence[Incoming]], list[Receipt]]


@dataclass
class Survey:
    """What a whole file holds."""

    rows: int = 0
    checksum: int = 0  # Of what the rows say, so it is the same under another name, format or order of rows.
    ratings: tuple[float, float] | None = None  # The lowest and the highest, apart from NPS.
    labels: Counter[str] = field(default_factory=Counter)
    row_with_several_labels: int | None = None

    @property
    def digest(self) -> str:
        return f"{self.checksum:x}"

    def add(self, number: int, item: Incoming) -> None:
        self.checksum += int.from_bytes(hashed(_content(item), item.external_id))
        if item.rating is not None and fold_channel(item.channel) != NPS:
            lowest, highest = self.ratings or (item.rating, item.rating)
            self.ratings = min(lowest, item.rating), max(highest, item.rating)
        if item.labels:
            self.labels.update(item.labels)
            if len(self.labels) > MAX_DIFFERENT_LABELS:
                raise Refusal(f"The label column has over {MAX_DIFFERENT_LABELS:,} different values; choose another.")
            if len(item.labels) > 1 and not self.row_with_several_labels:
                self.row_with_several_labels = number


def survey(rows: Rows) -> Survey:
    """Read the whole file before anything is stored, so that one that must be refused leaves nothing behind."""
    advance = progress.begin("Reading the file")
    found = Survey()
    for number, item in rows:
        found.rows += 1
        if isinstance(item, Incoming):
            found.add(number, item)
        if found.rows % bulk.CHUNK_SIZE == 0:
            advance(bulk.CHUNK_SIZE)
    return found


def start(run: Import, plan: Plan, found: Survey) -> None:
    """Settle the source and its rating scale. From here on the import can be resumed or undone."""
    run.source = _source_for(run.name, found.digest, plan.source)
    if found.ratings:
        _set_scale(run.source, plan, found.ratings)
    run.status, run.plan, run.digest, run.rows = Import.Status.IMPORTING, plan.as_json(), found.digest, found.rows
    run.save()


def default_source_name(file_name: str) -> str:
    return PurePath(file_name.removesuffix(".gz")).stem


def _source_for(file_name: str, digest: str, chosen: str | None) -> Source:
    """The chosen source; else the one that this file went into before, under any name; else one named after it."""
    earlier = Source.objects.filter(imports__digest=digest).first()
    # A renamed copy that went into the first file's source goes there again once it has grown.
    namesake = Source.objects.filter(imports__name=file_name, imports__plan__source=None).first()
    if not chosen and (known := earlier or namesake):
        return known
    return ensure_source(chosen or default_source_name(file_name))


def _set_scale(source: Source, plan: Plan, ratings: tuple[float, float]) -> None:
    lowest, highest = ratings
    if plan.rating_min is not None and plan.rating_max is not None:
        scale = plan.rating_min, plan.rating_max
        if not holds(scale, ratings):
            raise Refusal(f"The ratings run from {lowest:g} to {highest:g}; choose a scale that holds them.")
    elif source.rating_min is None or source.rating_max is None:
        scale = guess_scale(lowest, highest)
    elif holds((source.rating_min, source.rating_max), ratings):
        return
    else:
        scale = guess_scale(min(lowest, source.rating_min), max(highest, source.rating_max))
    source.rating_min, source.rating_max = scale
    source.save(update_fields=["rating_min", "rating_max"])


def store_rows(run: Import, rows: Rows, record: Recorder) -> None:
    """Store the rows that are left. Each chunk is committed together with its counts and its part of the report."""
    advance = progress.begin("Storing messages", run.rows)
    advance(run.rows_done)
    for chunk in bulk.chunks(islice(_with_row_keys(rows), run.rows_done, None), bulk.BRIEF_CHUNK_SIZE):
        with transaction.atomic():
            unchanged = Import.objects.filter(pk=run.pk, status=Import.Status.IMPORTING, rows_done=run.rows_done)
            if not unchanged.update(rows_done=run.rows_done + len(chunk)):
                raise Refusal("This import has been undone, or taken over by another worker.")
            run.rows_done += len(chunk)
            _store_chunk(run, chunk, record)
        advance(len(chunk))


def _store_chunk(run: Import, chunk: list[tuple[int, Incoming | Rejected]], record: Recorder) -> None:
    items = {number: item for number, item in chunk if isinstance(item, Incoming)}
    outcomes = {number: receipt.outcome for number, receipt in zip(items, record(list(items.values())), strict=True)}
    skipped = [(number, item.reason) for number, item in chunk if isinstance(item, Rejected)]
    left_out = []
    for number, outcome in outcomes.items():
        if outcome in REFUSED:
            skipped.append((number, REFUSED[outcome]))
        else:
            left_out += [(number, reason) for reason in items[number].left_out]

    report = [(run.pk, *line, True) for line in skipped] + [(run.pk, *line, False) for line in left_out]
    bulk.insert(RowProblem, ["run_id", "number", "reason", "skipped"], sorted(report))
    counts = Counter(outcomes.values())
    run.stored += counts[Outcome.STORED]
    run.duplicates += counts[Outcome.REPEAT]
    run.rejected = dict(Counter(run.rejected) + Counter(reason for _, reason in skipped))
    run.left_out = dict(Counter(run.left_out) + Counter(reason for _, reason in left_out))
    run.save(update_fields=["stored", "duplicates", "rejected", "left_out"])


def _with_row_keys(rows: Rows) -> Rows:
    """A row without an id is known by its content, and by how often its rater has had that content before."""
    seen: Counter[bytes] = Counter()
    for number, item in rows:
        if isinstance(item, Incoming) and not item.external_id:
            content = _content(item)
            occurrence = content + storable(item.rater).encode()
            seen[occurrence] += 1
            yield number, replace(item, row_key=f"row:{content.hex()}:{seen[occurrence]}")
        else:
            yield number, item


def _content(item: Incoming) -> bytes:
    # A spreadsheet drops the seconds when it saves a file again.
    minute = item.created_at.timestamp() // 60 if item.created_at else None
    return hashed(as_stored(item.subject).split(), as_stored(item.text).split(), minute, item.customer, item.rating)
