"""Topics, their sub-topics, and the messages that are in neither."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from assist.conditions import without
from assist.ledger import look_up, numbering, table_of
from core.mirrors import Ids
from insights.figures import Figures, Timeframe
from insights.groups import Listed, by_label, by_subtopic, list_subtopics
from insights.tally import Group, Tally, Title
from intents.models import TOPIC
from topics.models import SubTopic

UNPLACED = "No sub-topic yet"


class Branch(NamedTuple):
    topic: Group | None  # None for the sub-topics found while there were no topics.
    subtopics: list[Group]
    unplaced: Group


class Tree(NamedTuple):
    """Groups rather than figures, since a page works out only the rows that it shows."""

    branches: list[Branch]
    without_topic: Group | None
    ignored: list[Group]


class BranchFigures(TypedDict):
    topic: Figures | None
    subtopics: list[Figures]
    unplaced: Figures


class Exploration(Timeframe):
    total: Figures
    branches: list[BranchFigures]
    without_topic: Figures | None
    ignored: list[Figures]


def tree_of(tally: Tally) -> Tree:
    [topics] = by_label(tally, TOPIC)
    subtopics = {subtopic.id: subtopic for subtopic in list_subtopics()}
    shown: dict[int | None, list[Group]] = defaultdict(list)
    ignored: list[Group] = []
    for group in by_subtopic(tally, subtopics.values()):
        subtopic = subtopics[group.title.id or 0]
        (shown[subtopic.topic_id] if subtopic.status == SubTopic.Status.ACTIVE else ignored).append(group)

    ids = [topic.title.id or 0 for topic in topics]
    titles = {number: Title(None, UNPLACED, f"&unplaced={pk}") for number, pk in enumerate(ids, start=1)}
    unplaced = tally.groups(*_unplaced(tally, ids, subtopics.values()), titles)
    branches = [
        Branch(topic, shown[topic.title.id], rest) for topic, rest in zip(topics, unplaced.values(), strict=True)
    ]
    if shown[None] or not topics:
        rest = tally.group(without(tally.ledger, "subtopic"), UNPLACED, "&without=subtopic")
        branches.append(Branch(None, shown[None], rest))
    without_topic = tally.group(without(tally.ledger, "topic"), "No topic", "&without=topic") if topics else None
    return Tree(branches, without_topic, ignored)


def _unplaced(tally: Tally, topic_ids: list[int], subtopics: Collection[Listed]) -> tuple[Ids, Ids]:
    """Each message that is in none of a topic's sub-topics, with that topic's number from 1."""
    tags, members, numbers = tally.ledger.tags, tally.ledger.members, numbering(topic_ids)
    homes = look_up(numbers, table_of({one.id: one.topic_id or 0 for one in subtopics}, np.intp))
    placed_in = look_up(homes, members.subtopic)
    shape = (max([0, *tags.message[-1:].tolist(), *members.message[-1:].tolist()]) + 1, len(topic_ids) + 1)

    def pairs(messages: Ids, topics: NDArray[np.int32]) -> csr_array:
        rows = np.flatnonzero((topics > 0) & tally.counts(messages))
        return csr_array((np.ones(len(rows), dtype=bool), (messages.take(rows), topics.take(rows))), shape)

    messages, topics = (pairs(tags.message, look_up(numbers, tags.label)) > pairs(members.message, placed_in)).nonzero()
    return messages, topics


def exploration_of(tally: Tally) -> Exploration:
    tree = tree_of(tally)
    return Exploration(
        **tally.timeframe,
        total=tally.figures(tally.everything("Messages")),
        branches=[branch_figures(tally, branch) for branch in tree.branches],
        without_topic=tally.figures(tree.without_topic) if tree.without_topic else None,
        ignored=[tally.figures(group) for group in tree.ignored],
    )


def branch_figures(tally: Tally, branch: Branch) -> BranchFigures:
    return BranchFigures(
        topic=tally.figures(branch.topic) if branch.topic else None,
        subtopics=[tally.figures(group) for group in branch.subtopics],
        unplaced=tally.figures(branch.unplaced),
    )
