"""Cut an article into excerpts that an agent can read at a glance and the encoder can read in full."""

import re
import textwrap
from collections.abc import Iterator, Sequence

PASSAGE_CHARACTERS = 600
# Bounds the time and memory that one huge page can take.
MAX_PASSAGES = 40
SENTENCE_END = re.compile(r"(?<=[.!?。！？])\s+")


def split_passages(text: str) -> list[str]:
    """Return 1 to MAX_PASSAGES passages of whole sentences. An article with no text has one empty passage."""
    passages = [""]
    for separator, sentence in _sentences(text):
        if len(passages[-1]) + len(sentence) <= PASSAGE_CHARACTERS:
            passages[-1] = (passages[-1] + separator + sentence).lstrip()
        elif len(passages) == MAX_PASSAGES:
            break
        else:
            passages.append(sentence)
    return passages


def texts_to_encode(title: str, passages: Sequence[str]) -> list[str]:
    """Return the title alone, then each passage under the title, which says what the passage is about."""
    return [title, *(f"{title}\n{passage}" for passage in passages)]


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    for line in text[: 2 * MAX_PASSAGES * PASSAGE_CHARACTERS].splitlines():
        separator = "\n"
        for sentence in SENTENCE_END.split(line.strip()):
            for piece in textwrap.wrap(sentence, PASSAGE_CHARACTERS):
                yield separator, piece
                separator = " "
