"""Lines of a text file, none longer than a row may be."""

import re
from collections.abc import Iterator
from typing import TextIO

from core.errors import Refusal
from feedback.files.rows import MAX_ROW_CHARS

UNREADABLE = "unreadable characters"
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_ROW_CHARS):
        if len(line) == MAX_ROW_CHARS:
            raise Refusal(f"A line is over {MAX_ROW_CHARS:,} characters long; save the file with one message a row.")
        # PostgreSQL cannot store NUL, and Ctrl-Z ends files from old Windows tools.
        yield line.replace("\0", "").removesuffix("\x1a")


def is_unreadable(text: str) -> bool:
    """Whether the text holds bytes that are not in the file's encoding, as when two files were joined."""
    return not text.isascii() and bool(_SURROGATE.search(text))


def without_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
