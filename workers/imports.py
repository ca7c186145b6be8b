"""A file of feedback, from its rows to their results."""

from dataclasses import replace
from functools import partial

from assist.intake import record_feedback
from assist.suggestions import refresh_suggestions
from core import jobs
from core.errors import Refusal
from core.jobs import Summary, Work
from feedback import importing
from feedback.files import Columns, DateOrder, Table, read_feedback
from feedback.models import Import
from intents.labels import ensure_label_set
from intents.models import LabelSet
from workers import pipeline


def import_feedback(
    run: Import,
    table: Table,
    columns: Columns,
    *,
    source: str | None = None,
    date_order: DateOrder | None = None,
    label_set: str | None = None,
) -> Summary:
    """Store and process the rows. It trains no classifier."""
    if label_set and not columns.labels:
        raise Refusal(f'Labels need a "label" or "labels" column; the file has {", ".join(table.columns)}.')
    if not label_set:
        columns = replace(columns, labels=None)
    survey = importing.survey(table, columns, date_order)
    target = _label_set_for(label_set, table, columns) if label_set else None
    run.source, run.digest = importing.source_for(run.name, survey.digest, source), survey.digest
    run.save()

    rows = read_feedback(table, columns, date_order=date_order)
    importing.store_rows(run, rows, survey.rows, partial(record_feedback, label_set=target, imported_by=run))
    pipeline.finish(run.source.messages.all())
    if survey.has_links:
        jobs.run_now("suggest", refresh_suggestions)
    return {"source": run.source.name, "stored": run.stored, "duplicates": run.duplicates, "rejected": run.rejected}


def _label_set_for(name: str, table: Table, columns: Columns) -> LabelSet:
    label_set = ensure_label_set(name, multi_label=columns.multi_label)
    if columns.labels and columns.multi_label and not label_set.multi_label:
        several = next((row for row in table.rows() if "|" in row.cells.get(columns.labels, "").strip("| ")), None)
        if several and label_set.annotations.exists():
            raise Refusal(f"Row {several.number} has several labels, but {label_set} allows one for each message.")
        if several:  # The set has only been defined so far, and this is the first word on its kind.
            label_set.multi_label = True
            label_set.save(update_fields=["multi_label"])
    return label_set


WORK: dict[str, Work] = {}
