"""Whether a text says anything, and in which language."""

import re
from functools import cache
from typing import Any

from feedback.cleaning.privacy import without_contacts

ENGLISH = "en"
SAMPLE_CHARS = 600

_WORD = re.compile(r"[^\W\d_]++")
_FILLER = frozenset(
    """hi hii hiii hello helo hallo hey hiya dear sir madam there ok okay okk k kk hm hmm oh ah um uh the an and or of to
    in on at for is it so na nil null none nan""".split()
)
_ENGLISH_WORDS = frozenset("the and you your my is it to for with this that have not what how can please of".split())


def has_content(text: str) -> bool:
    words = _WORD.findall(without_contacts(text[: SAMPLE_CHARS * 10]).lower())
    return any(word not in _FILLER and (len(word) > 1 or not word.isascii()) for word in words)


def language_of(text: str) -> str:
    sample = without_contacts(text[:SAMPLE_CHARS]).lower()
    words = _WORD.findall(sample)
    if (sample.isascii() and len(words) < 5) or 5 * sum(word in _ENGLISH_WORDS for word in words) >= len(words):
        return ENGLISH
    language, probability = _detector().classify(sample)
    return str(language) if probability > 0.9 else ENGLISH


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)  # type: ignore[no-untyped-call]
