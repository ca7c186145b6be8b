"""Every message as arrays, with all that it is filtered and counted by. A mask has one place for each message."""

from collections.abc import Iterable, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from assist.models import ArticleLink, Suggestion
from core.mirrors import Ids, Mirror, columns_of
from feedback.exclusions import EXCLUDED
from feedback.mirrors import FIELDS, MESSAGES, SIGNS, Codes, code_of
from intents.mirrors import ANSWERS, TAGS, Tags
from learn.arrays import Mask
from topics.models import Membership

Value = TypeVar("Value", bound=np.generic)

FEW = 3  # Comparing with so many ids is quicker than looking each up.


class Members(NamedTuple):
    message: Ids
    subtopic: Ids
    typical: Mask


class Suggestions(NamedTuple):
    """Only those that come first or are confident."""

    message: Ids
    article: Ids
    later: Mask
    confident: Mask


class Links(NamedTuple):
    message: Ids
    article: Codes  # Of its id or its address.
    helpful: Mask


def _members(rows: QuerySet[Membership]) -> Members:
    return Members(*columns_of(rows.values_list(*Members._fields), "u4", "u4", "?"))


def _suggestions(rows: QuerySet[Suggestion]) -> Suggestions:
    counted = rows.filter(Q(rank=0) | Q(confident=True)).values_list("message", "article", "rank", "confident")
    return Suggestions(*columns_of(counted, "u4", "u4", "?", "?"))


def _links(rows: QuerySet[ArticleLink]) -> Links:
    links = ((message, code_of(name), helpful) for message, name, helpful in rows.values_list(*Links._fields))
    return Links(*columns_of(links, "u4", "i8", "?"))


MEMBERS = Mirror("members", Membership, "message_id", _members)
SUGGESTIONS = Mirror("suggestions", Suggestion, "message_id", _suggestions)
LINKS = Mirror("links", ArticleLink, "message_id", _links)
MIRRORS: list[Mirror[Any]] = [MESSAGES, TAGS, ANSWERS, MEMBERS, SUGGESTIONS, LINKS, FIELDS, SIGNS]


def save_mirrors() -> None:
    for mirror in MIRRORS:
        mirror.save()


class Ledger:
    """For one page or call. Each mirror is loaded when it is first needed, and then stays as it was."""

    def __init__(self) -> None:
        self.messages = MESSAGES.load()
        # One place more than the ids need, for the rows of messages that have arrived since.
        self._places = int(self.messages.id[-1]) + 2 if len(self.messages.id) else 1

    @cached_property
    def tags(self) -> Tags:
        return TAGS.load()

    @cached_property
    def members(self) -> Members:
        return MEMBERS.load()

    @cached_property
    def suggestions(self) -> Suggestions:
        return SUGGESTIONS.load()

    @cached_property
    def links(self) -> Links:
        return LINKS.load()

    @cached_property
    def counted(self) -> Mask:
        return np.asarray(self.messages.reason != code_of(EXCLUDED))

    def among(self, ids: NDArray[np.integer]) -> Mask:
        chosen = np.zeros(self._places, dtype=bool)
        chosen.put(ids, True, mode="clip")
        return chosen.take(self.messages.id)

    def by_id(self, values: NDArray[Value]) -> NDArray[Value]:
        """A value for each message, laid out for `look_up`."""
        table = np.zeros(self._places, dtype=values.dtype)
        table[self.messages.id] = values
        return table

    def holds(self, chosen: Mask, ids: Ids) -> Mask:
        """Which of these ids are of chosen messages."""
        return look_up(self.by_id(chosen), ids)


def look_up(table: NDArray[Value], ids: NDArray[np.integer]) -> NDArray[Value]:
    """An id past the table's end gets its last value."""
    return table.take(ids, mode="clip")


def table_of(values: Mapping[int, int], kind: type[Value]) -> NDArray[Value]:
    """For `look_up`. Any other id gets 0."""
    table = np.zeros(max(values, default=0) + 2, dtype=kind)
    table[list(values)] = list(values.values())
    return table


def numbering(wanted: Iterable[int]) -> NDArray[np.int32]:
    """A table that numbers these ids from 1."""
    return table_of({pk: number for number, pk in enumerate(wanted, start=1)}, np.int32)


def is_one_of(ids: Ids, wanted: Iterable[int]) -> Mask:
    if 0 < len(wanted := list(wanted)) <= FEW:
        return np.asarray(reduce(np.logical_or, (ids == one for one in wanted)))
    return look_up(numbering(wanted) > 0, ids)
