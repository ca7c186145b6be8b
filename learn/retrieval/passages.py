"""Cut an article into excerpts that an agent can read at a glance and the encoder can read in full."""

import re
import textwrap
from collections.abc import Iterator, Sequence

MAX_CHARACTERS = 600
# A shorter passage says too little, so it runs on into the next paragraph, or past the next heading.
MIN_BEFORE_PARAGRAPH = 300
MIN_BEFORE_HEADING = 100
# Bounds the time and memory that one huge page can take. About 4,000 words.
MAX_PASSAGES = 60
MAX_HEADING_CHARACTERS = 100

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
# The number of a step, "e.g." and a menu's "Save as... item" do not end a sentence.
SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b\d\.)(?<!\b\w\.\w\.) (?![a-z])|(?<=[。！？])")
# A step, an aside or the rest of a sentence makes a poor opening.
CONTINUATION = re.compile(r"[-*•(a-z]|\d+[.)] |(?:Note|Tip)\b")


def split_passages(text: str) -> list[str]:
    """Return 1 to MAX_PASSAGES passages of whole sentences. An article with no text has one empty passage."""
    passages = [""]
    for separator, sentence in _sentences(text[: MAX_PASSAGES * MAX_CHARACTERS]):
        joined = (passages[-1] + separator + sentence).lstrip()
        if len(joined) <= MAX_CHARACTERS and not (separator == "\n\n" and _starts_afresh(sentence, passages[-1])):
            passages[-1] = joined
            continue
        earlier, _, last_line = passages[-1].rpartition("\n")
        if earlier and _introduces(last_line) and len(last_line) + len(sentence) < MAX_CHARACTERS:
            passages[-1] = earlier.rstrip()
            sentence = f"{last_line}\n{sentence}"
        passages.append(sentence)
    return passages[:MAX_PASSAGES]


def texts_to_encode(title: str, passages: Sequence[str]) -> list[str]:
    """Return the title alone, then each passage under the title, which says what the passage is about."""
    return [title, *(f"{title}\n{passage}" for passage in passages)]


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    """Yield each sentence with the white space that goes before it. One too long for a passage is cut at a word."""
    for paragraph in PARAGRAPH_BREAK.split(text):
        separator = "\n\n"
        for line in filter(str.strip, paragraph.splitlines()):
            for sentence in SENTENCE_BREAK.split(" ".join(line.split())):
                for piece in textwrap.wrap(sentence, MAX_CHARACTERS, break_on_hyphens=False):
                    yield separator, piece
                    separator = " "
            separator = "\n"


def _starts_afresh(opening: str, passage: str) -> bool:
    """Should the paragraph with this opening sentence end the passage before it, although there is room?"""
    if CONTINUATION.match(opening):
        return False
    is_heading = _introduces(opening) and not opening.endswith(":")
    return len(passage) >= (MIN_BEFORE_HEADING if is_heading else MIN_BEFORE_PARAGRAPH)


def _introduces(line: str) -> bool:
    """Tell a heading, a question or "Follow these steps:", which belong with what comes after them."""
    return len(line) <= MAX_HEADING_CHARACTERS and line[0].isupper() and not line.endswith((".", "!"))
