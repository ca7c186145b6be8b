"""The intent paper's view of a text: lower-case words without special characters, each with a vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from learn.arrays import Matrix

WORD = re.compile(r"[^\W_]+")
MAX_WORDS = 200
MAX_CHARACTERS = 20 * MAX_WORDS
PADDING, UNKNOWN = 0, 1
RESERVED = ["<padding>", "<unknown>"]


def words_of(text: str) -> list[str]:
    return WORD.findall(text[:MAX_CHARACTERS].lower())[:MAX_WORDS]


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    vectors: Matrix

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def numbered(self, texts: Sequence[str]) -> list[list[int]]:
        return [[self._numbers.get(word, UNKNOWN) for word in words_of(text)] or [UNKNOWN] for text in texts]
