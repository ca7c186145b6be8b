"""The words and letters of a batch of texts, hashed, so that every label set can share them.

The encoder mostly sees what a text is about. What its writer wants and feels is in function words, openings,
punctuation and emoji, so none of those is dropped here.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from learn.arrays import Indices, Matrix

Hashes = NDArray[np.uint32]

# Word terms take the first 2**19 columns and letter terms the rest. A model keeps some tens of thousands of them.
HASH_BITS = 19
FIRST_LETTER_TERM = 1 << HASH_BITS
TERM_COUNT = 2 * FIRST_LETTER_TERM
# A ticket says what it is about at its start, and these bound the cost of a long one.
WORD_CHARACTERS = 2000
LETTER_CHARACTERS = 1000
# Runs of four letters carry a word through its endings and typos. Adding runs of three and five gained nothing.
LETTER_RUNS = (4,)

TOKEN = re.compile(r"\w+|[^\w\s]")
DIGITS = re.compile(r"\d+")
APOSTROPHES = re.compile("['’]")
MIXER = np.uint32(0x9E3779B1)


class Features:
    """A batch of texts with their vectors (n, d)."""

    def __init__(self, texts: Sequence[str], vectors: Matrix) -> None:
        if len(texts) != len(vectors):
            raise ValueError(f"There are {len(texts)} texts but {len(vectors)} vectors.")
        self.texts = texts
        self.vectors = np.asarray(vectors, dtype=np.float32)

    @cached_property
    def terms(self) -> csr_array:
        return hashed_terms(self.texts)


def tokens_of(text: str) -> list[str]:
    """Words and marks in lower case. All numbers look alike, and so do `can't` and `cant`."""
    plain = APOSTROPHES.sub("", text[:WORD_CHARACTERS].lower())
    return TOKEN.findall(DIGITS.sub("0", plain))


def hashed_terms(texts: Sequence[str]) -> csr_array:
    """Which terms each text has, as a table (n, TERM_COUNT) of yes and no."""
    tokens = [tokens_of(text) for text in texts]
    # An empty token stands before and after each text, so that its opening and its ending make pairs of their own.
    words = [crc32(token.encode(errors="replace")) for text in tokens for token in ("", *text, "")]
    word_keys = run_keys(np.array(words, dtype=np.uint32), [len(text) + 2 for text in tokens], (1, 2))

    spelled = [f" {' '.join(text)} "[:LETTER_CHARACTERS] for text in tokens]
    letters = np.frombuffer("".join(spelled).encode("utf-32-le", errors="replace"), dtype=np.uint32)
    letter_keys = run_keys(letters, [len(text) for text in spelled], LETTER_RUNS) + FIRST_LETTER_TERM

    keys = np.sort(np.concatenate([word_keys, letter_keys]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    starts = np.searchsorted(keys, np.arange(len(texts) + 1) * TERM_COUNT).astype(np.int32)
    columns = (keys & (TERM_COUNT - 1)).astype(np.int32)
    return csr_array((np.ones(len(keys), dtype=bool), columns, starts), shape=(len(texts), TERM_COUNT))


def run_keys(symbols: Hashes, text_lengths: list[int], run_lengths: tuple[int, ...]) -> Indices:
    """Hash each run of neighbouring symbols within a text, as row * TERM_COUNT + column."""
    rows = np.repeat(np.arange(len(text_lengths)) * TERM_COUNT, text_lengths)
    hashes = np.ones(len(symbols) + 1, dtype=np.uint32)
    keys = []
    for length in range(1, max(run_lengths) + 1):
        hashes = (hashes[:-1] + symbols[length - 1 :]) * MIXER
        hashes ^= hashes >> 15
        if length in run_lengths:
            first, last = rows[: len(hashes)], rows[length - 1 :]
            keys.append((first + ((hashes * MIXER) >> (32 - HASH_BITS)))[first == last])
    return np.concatenate(keys)
