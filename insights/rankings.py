"""Figures laid out as a ranked table: on a page, and for a spreadsheet."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse

from assist.export import Table
from core.spreadsheets import Cell
from core.templatetags.voc import words
from insights.charts import COLOURS
from insights.explorer import Branch, Tree
from insights.figures import Figures, Measures, Rating
from insights.tally import Group, Tally

SHOWN_SCALES = 3  # The most used; choosing a source shows its own.
OPEN_TOPICS = 10  # The largest topics show their sub-topics at once, and the others on their own page.
SUBTOPICS_PER_TOPIC = 7


class Line(NamedTuple):
    kind: str  # "topic", "subtopic" or "rest".
    figures: Figures
    more: int = 0  # Of a topic: the sub-topics that only its own page lists.


class Row(NamedTuple):
    kind: str
    name: str
    figures: Figures
    link: str
    width: int  # Of its bar, in per cent.
    ratings: list[Rating | None]  # One for each column.
    more: int
    colour: int  # As in the chart of the same groups.


class Ranking(NamedTuple):
    scales: list[Rating]
    rows: list[Row]


def main_scales(total: Measures) -> list[Rating]:
    return sorted(total["ratings"], key=lambda rating: -rating["count"])[:SHOWN_SCALES]


def ratings_on(scales: list[Rating], measures: Measures | None) -> list[Rating | None]:
    own = {rating["scale"]: rating for rating in measures["ratings"]} if measures else {}
    return [own.get(scale["scale"]) for scale in scales]


def ranking_of(lines: list[Line], total: Figures, carried: str) -> Ranking:
    scales, largest = main_scales(total), max([1, *(line.figures["count"] for line in lines)])
    coloured = lines[0].kind if lines else None  # Sub-topics under a topic share its colour.
    rows, colour = [], -1
    for kind, figures, more in lines:
        if kind == coloured:
            colour = min(colour + 1, COLOURS)
        if kind == "rest":
            link = f"{reverse('messages')}?{figures['query']}"
        else:
            link = f"{reverse(kind, args=[figures['id']])}?{carried}"
        name = words(figures["name"]) if kind == "topic" else figures["name"]
        width = round(100 * figures["count"] / largest)
        rows.append(Row(kind, name, figures, link, width, ratings_on(scales, figures), more, colour))
    return Ranking(scales, rows)


def tree_lines(tally: Tally, tree: Tree) -> list[Line]:
    lines = []
    for place, branch in enumerate(tree.branches):
        if not branch.topic:
            lines += branch_lines(tally, branch)
            continue
        shown = branch.subtopics[:SUBTOPICS_PER_TOPIC] if place < OPEN_TOPICS else []
        lines.append(Line("topic", tally.figures(branch.topic), len(branch.subtopics) - len(shown)))
        if shown:
            lines += branch_lines(tally, branch._replace(subtopics=shown))
    return lines + _rest(tally, tree.without_topic)


def branch_lines(tally: Tally, branch: Branch) -> list[Line]:
    return [Line("subtopic", tally.figures(group)) for group in branch.subtopics] + _rest(tally, branch.unplaced)


def _rest(tally: Tally, group: Group | None) -> list[Line]:
    return [Line("rest", tally.figures(group))] if group and group.now.size else []


def tree_table(tally: Tally, tree: Tree) -> Table:
    scales = tally.figures(tally.everything(""))["ratings"]
    header = ["topic", "subtopic", "subtopic_id", "messages", "messages_before", "negative", "negative_share"]
    header += [f"{scale['name']}{suffix}" for scale in scales for suffix in ("", ", messages")]
    header += [step["name"] for step in tally.calendar.steps]
    return header, ([*names, *_cells(tally.figures(group), scales)] for names, group in _named_groups(tree))


def _named_groups(tree: Tree) -> Iterator[tuple[list[Cell], Group]]:
    for branch in tree.branches:
        topic = branch.topic.title.name if branch.topic else None
        if branch.topic:
            yield [topic, None, None], branch.topic
        for group in [*branch.subtopics, branch.unplaced]:
            yield [topic, group.title.name, group.title.id], group
    if tree.without_topic:
        yield [tree.without_topic.title.name, None, None], tree.without_topic


def _cells(figures: Figures, scales: list[Rating]) -> list[Cell]:
    before, negative = figures["before"], figures["negative"]
    cells: list[Cell] = [figures["count"], before["count"] if before else None]
    cells += [negative["count"], negative["share"]] if negative else [None, None]
    for rating in ratings_on(scales, figures):
        cells += [rating["value"], rating["count"]] if rating else [None, None]
    return [*cells, *figures["trend"]]
