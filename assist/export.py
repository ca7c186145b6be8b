"""Stored results as JSON Lines, CSV or xlsx."""

import json
from collections.abc import Iterable, Iterator
from typing import IO

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from assist.results import LabelResult, Result, results_of
from core import bulk
from core.spreadsheets import Cell, csv_parts, write_xlsx
from feedback.models import Message
from intents.models import LabelSet

RESULT_COLUMNS = ("id", "source", "external_id", "created_at", "subject", "text", "language", "status", "reason")
FACT_COLUMNS = ("channel", "customer", "rating", "solved", "resolved_at", "fields")
FINDING_COLUMNS = ("subtopics", "subtopic_ids", "suggested_articles", "suggested_urls")

Table = tuple[list[str], Iterable[list[Cell]]]  # A header, and rows that are made as they are read.


def export(messages: QuerySet[Message], file: IO[bytes], file_format: str) -> None:
    """Oldest first. A message without a date takes its place by when it was received."""
    ids = messages.order_by(Coalesce("created_at", "received_at"), "pk").values_list("pk", flat=True).iterator()
    if file_format == "jsonl":
        file.writelines(json_line(result) for _, result in with_results(ids))
    elif file_format == "csv":
        file.writelines(csv_parts(*results_table(ids)))
    else:
        write_xlsx(file, *results_table(ids))


def results_table(message_ids: Iterable[int]) -> Table:
    label_sets = list(LabelSet.objects.values_list("name", flat=True))
    label_columns = [f"{name}{suffix}" for name in label_sets for suffix in ("", "_score", "_confident")]
    header = [*RESULT_COLUMNS, *label_columns, *FINDING_COLUMNS, *FACT_COLUMNS]
    return header, (_row(message, result, label_sets) for message, result in with_results(message_ids))


def json_line(result: Result) -> bytes:
    line = json.dumps(result, ensure_ascii=False)
    # JSON allows these three inside a string, but many programs split lines at them.
    return line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode() + b"\n"


def with_results(message_ids: Iterable[int]) -> Iterator[tuple[Message, Result]]:
    """In the order given. A message that has been erased meanwhile is left out."""
    for chunk in bulk.chunks(message_ids):
        found = Message.objects.select_related("source").defer("cleaned").in_bulk(chunk)
        messages = [found[pk] for pk in chunk if pk in found]
        yield from zip(messages, results_of(messages), strict=True)


def _row(message: Message, result: Result, label_sets: list[str]) -> list[Cell]:
    return [
        *(result.get(column) for column in RESULT_COLUMNS),  # type: ignore[list-item]
        *(cell for name in label_sets for cell in _label_cells(result["labels"].get(name, []))),
        "|".join(subtopic["name"] for subtopic in result["subtopics"]),
        "|".join(str(subtopic["id"]) for subtopic in result["subtopics"]),
        "|".join(suggestion["article_id"] for suggestion in result["suggestions"]),
        "|".join(suggestion["url"] for suggestion in result["suggestions"] if suggestion["url"]),
        message.channel,
        message.customer,
        message.rating,
        message.solved,
        message.resolved_at.isoformat() if message.resolved_at else None,
        json.dumps(message.fields, ensure_ascii=False) if message.fields else None,
    ]


def _label_cells(labels: list[LabelResult]) -> list[Cell]:
    if not labels:
        return [None, None, None]
    counted = labels[:1] + [label for label in labels[1:] if label["confident"]]
    return ["|".join(label["label"] for label in counted), labels[0]["score"], labels[0]["confident"]]
