"""Words, as the cleaning rules see them."""

import re

WORD = re.compile(r"[^\W\d_]++")


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())
