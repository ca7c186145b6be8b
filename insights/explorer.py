"""Topics, their sub-topics, and the messages that are in neither."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

import numpy as np

from insights.cohorts import NO_IDS, Ids
from insights.figures import Figures, Group, Tally, Timeframe
from insights.groups import by_label, by_subtopic, list_subtopics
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
    topics, tagged = by_label(tally, TOPIC)
    subtopics = list_subtopics()
    topic_of = {subtopic.id: subtopic.topic_id for subtopic in subtopics}
    shown: dict[int | None, list[Group]] = defaultdict(list)
    for group in by_subtopic(tally, subtopics):
        shown[topic_of[group.id or 0]].append(group)
    placed: dict[int | None, list[Ids]] = defaultdict(list)
    for pk, ids in tally.members.items():
        placed[topic_of.get(pk)].append(ids)

    branches = []
    for topic in topics:
        unplaced = _less(tagged[topic.id or 0], placed[topic.id])
        branches.append(Branch(topic, shown[topic.id], tally.group(unplaced, UNPLACED, f"&unplaced={topic.id}")))
    everything = (
        np.union1d(tally.now.cohort.ids, tally.before.cohort.ids) if tally.scope.before else tally.now.cohort.ids
    )
    if shown[None] or not topics:
        unplaced = _less(everything, tally.members.values())
        branches.append(Branch(None, shown[None], tally.group(unplaced, UNPLACED, "&without=subtopic")))
    without_topic = tally.group(_less(everything, tagged.values()), "No topic", "&without=topic") if topics else None
    return Tree(branches, without_topic, by_subtopic(tally, subtopics, SubTopic.Status.IGNORED))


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


def _less(ids: Ids, taken: Iterable[Ids]) -> Ids:
    return ids[np.isin(ids, np.concatenate([NO_IDS, *taken]), invert=True)]
