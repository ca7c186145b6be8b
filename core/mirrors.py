"""A table about messages, mirrored as arrays.

A page crosses every label with every week, sentiment and rating. On a million messages SQL takes many seconds for
that, and arrays a tenth of one. A mirror is kept in blocks of message ids. Triggers note each block that a write
touches, and a reader takes those from the table itself, so a mirror is never behind. A worker then saves them.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import safetensors.numpy
from django.db import transaction
from django.db.models import Model, QuerySet, Sum
from numpy.typing import DTypeLike, NDArray

from core.models import Block, Touch

BLOCK_SIZE = 2048  # Small enough to read afresh for every page, while messages arrive.

Columns = TypeVar("Columns", bound=NamedTuple)
Ids = NDArray[np.uint32]
Version = tuple[int | None, int | None]  # A block's revision as it was saved, and a sum of the touches since.


@dataclass(eq=False)
class Mirror(Generic[Columns]):
    """A change to its columns needs a migration, even an empty one: migrating makes every mirror afresh."""

    name: str
    model: type[Model]
    key: str  # The column with the message's id.
    read: Callable[[QuerySet[Any]], Columns]  # Given some rows, in the order of that column.

    _lock: threading.Lock = field(default_factory=threading.Lock)
    _versions: dict[int, Version] = field(default_factory=dict)
    _places: dict[int, slice] = field(default_factory=dict)
    _whole: Columns | None = None

    def load(self) -> Columns:
        """The table as it is now. The arrays are shared, so they are read-only."""
        with self._lock:
            versions = self._current_versions()
            if self._whole is None or versions != self._versions:
                self._whole = self._joined(self._blocks(versions))
                self._versions = versions
            return self._whole

    def save(self) -> None:
        """Store the touched blocks, so that readers need not work them out."""
        touches = Touch.objects.filter(mirror=self.name)
        for number in sorted(set(touches.values_list("block", flat=True))):
            with transaction.atomic():
                # Deleting comes first: it makes a second saver wait, and a later write leaves a touch of its own.
                if not touches.filter(block=number).delete()[0]:
                    continue
                Block.objects.filter(mirror=self.name, number=number).delete()
                if len((columns := self._read_block(number))[0]):
                    Block.objects.create(
                        mirror=self.name, number=number, data=safetensors.numpy.save(columns._asdict())
                    )

    def _current_versions(self) -> dict[int, Version]:
        # In this order, or a block that is saved between the two queries would look untouched and unchanged.
        touched = dict(Touch.objects.filter(mirror=self.name).values_list("block").annotate(Sum("mark")))
        saved = dict(Block.objects.filter(mirror=self.name).values_list("number", "revision"))
        return {number: (saved.get(number), touched.get(number)) for number in sorted(saved.keys() | touched.keys())}

    def _blocks(self, versions: dict[int, Version]) -> dict[int, Sequence[Any]]:
        blocks: dict[int, Sequence[Any]] = {}
        for number, version in versions.items():
            if self._whole and number in self._places and version == self._versions[number]:
                blocks[number] = [column[self._places[number]] for column in self._whole]
            elif version[1] is not None:
                blocks[number] = self._read_block(number)
        saved = Block.objects.filter(mirror=self.name, number__in=versions.keys() - blocks.keys())
        names = self._nothing()._fields
        for number, data in saved.values_list("number", "data").iterator(50):
            columns = safetensors.numpy.load(bytes(data))
            blocks[number] = [columns[name] for name in names]
        return dict(sorted(blocks.items()))

    def _joined(self, blocks: dict[int, Sequence[Any]]) -> Columns:
        nothing = self._nothing()
        whole = nothing._make(np.concatenate(parts) for parts in zip(nothing, *blocks.values(), strict=True))
        for column in whole:
            column.flags.writeable = False
        edges = np.cumsum([0, *(len(block[0]) for block in blocks.values())]).tolist()
        self._places = {number: slice(*ends) for number, ends in zip(blocks, pairwise(edges), strict=True)}
        return whole

    def _read_block(self, number: int) -> Columns:
        within = {f"{self.key}__gte": number * BLOCK_SIZE, f"{self.key}__lt": (number + 1) * BLOCK_SIZE}
        return self.read(self.model._base_manager.filter(**within).order_by(self.key))

    def _nothing(self) -> Columns:
        return self.read(self.model._base_manager.none())


def columns_of(rows: Iterable[tuple[Any, ...]], *kinds: DTypeLike) -> list[NDArray[Any]]:
    table = np.array(list(rows), dtype=[("", kind) for kind in kinds])
    return [table[name].copy() for name in table.dtype.names or ()]
