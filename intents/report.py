"""A version's evaluation and a comparison, laid out for their pages."""

from collections import Counter
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Count

from intents.models import Label, TrainedModel

MATRIX_LABELS = 16  # A larger matrix cannot be read, so it shows the labels that are confused most.
SHOWN_CONFUSIONS = 12
MARK_WIDTH = 10  # Percent of the learning curve that a point's figures need.

Column = int | None


class Cell(NamedTuple):
    given: str
    predicted: str
    messages: int
    share: float  # Of its row.
    query: str
    is_right: bool


class Matrix(NamedTuple):
    names: list[str]
    rows: list[list[Cell]]
    is_partial: bool
    commonest: list[Cell]


class Point(NamedTuple):
    labels: int
    accuracy: float
    x: float  # In percent of the chart, from its top left corner.
    y: float
    is_marked: bool


class Chart(NamedTuple):
    lines: dict[str, list[tuple[float, float]]]  # In percent of the chart, from its top left corner.
    end: float
    unit: str


def column_names(version: TrainedModel) -> dict[Column, str]:
    labels = dict(Label.with_retired.filter(label_set=version.label_set_id).values_list("pk", "name"))
    names: dict[Column, str] = {column: labels.get(pk, "removed") for column, pk in enumerate(version.label_ids)}
    return names | {None: "none"}


def label_figures(version: TrainedModel) -> list[dict[str, Any]]:
    """The label with the most held-out messages first."""
    names = column_names(version)
    figures = (version.evaluation or {}).get("labels", [])
    rows = [{"name": names[column], "column": column, **own} for column, own in enumerate(figures)]
    return sorted(rows, key=lambda row: (-row["count"], row["recall"] or 0))


def confusion_matrix(version: TrainedModel) -> Matrix:
    names = column_names(version)
    entries = version.held_out.values_list("given", "predicted").annotate(Count("pk"))
    counts = {(given, predicted): count for given, predicted, count in entries}
    totals: Counter[Column] = Counter()
    for (given, _), count in counts.items():
        totals[given] += count

    def cell(given: Column, predicted: Column) -> Cell:
        count = counts.get((given, predicted), 0)
        query = f"given={in_query(given)}&predicted={in_query(predicted)}"
        return Cell(names[given], names[predicted], count, count / (totals[given] or 1), query, given == predicted)

    commonest = sorted(counts, key=lambda pair: (pair[0] == pair[1], -counts[pair]))
    present = list(dict.fromkeys(column for pair in commonest for column in pair))
    is_partial = len(present) > MATRIX_LABELS
    # In a part of the matrix, labels that are confused with each other stay side by side.
    shown = present[:MATRIX_LABELS] if is_partial else sorted(present, key=lambda c: (c is None, names[c]))
    return Matrix(
        [names[column] for column in shown],
        [[cell(given, predicted) for predicted in shown] for given in shown],
        is_partial,
        [cell(given, predicted) for given, predicted in commonest[:SHOWN_CONFUSIONS] if given != predicted],
    )


def learning_curve(version: TrainedModel) -> list[Point]:
    curve = (version.evaluation or {}).get("learning_curve", [])
    most = max((point["labels"] for point in curve), default=0) or 1
    points, free_from = [], 0.0
    for point in curve:
        x, y = 100 * point["labels"] / most, 100 * (1 - point["accuracy"])
        points.append(Point(point["labels"], point["accuracy"], x, y, is_marked=x >= free_from))
        if x >= free_from:
            free_from = x + MARK_WIDTH
    return points


def epoch_chart(curve: list[dict[str, float]]) -> Chart | None:
    if not curve:
        return None
    end = curve[-1]["epoch"]
    lines = {name: [(100 * p["epoch"] / end, 100 * (1 - p[name])) for p in curve] for name in ("train", "test")}
    return Chart(lines, end, "epochs")


def _label_chart(curve: list[dict[str, float]]) -> Chart | None:
    if not curve:
        return None
    end = curve[-1]["labels"]
    return Chart({"test": [(100 * p["labels"] / end, 100 * (1 - p["accuracy"])) for p in curve]}, end, "labels")


def comparison(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """The most accurate model first, each with its chart and its interval's bar on a common scale."""
    rows = sorted(summary["models"], key=lambda row: -row["accuracy_at_1"])
    low, high = min(row["interval"][0] for row in rows), max(row["interval"][1] for row in rows)
    return [
        row
        | {
            "bar_start": 100 * (row["interval"][0] - low) / (high - low),
            "bar_width": 100 * (row["interval"][1] - row["interval"][0]) / (high - low),
            "chart": epoch_chart(row["curve"]) or _label_chart(row["learning_curve"]),
            "query": urlencode(row["choice"]),
        }
        for row in rows
    ]


def in_query(column: Column) -> str:
    return "none" if column is None else str(column)
