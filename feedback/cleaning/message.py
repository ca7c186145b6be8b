"""The text that gets encoded, or the reason why a message is skipped."""

import re
from dataclasses import dataclass

from feedback.cleaning.language import ENGLISH, has_content, language_of
from feedback.cleaning.markup import plain_text
from feedback.cleaning.replies import own_words

MAX_CLEAN_CHARS = 5_000  # More than any encoder reads.
MAX_SCANNED_CHARS = 50_000  # Room for an answer below a long quote.

NO_CONTENT = "no content"
FOREIGN = "unsupported language"

_SUBJECT_PREFIXES = re.compile(r"(?:(?:(?:re|fwd?|aw|wg|sv|tr|rv)(?:\[\d+\])? ?:|\[(?:external|ext)\]) ?)++", re.I)
_NO_SUBJECT = re.compile(r"[(\[]no subject[)\]]", re.I)


@dataclass(frozen=True, slots=True)
class Cleaned:
    text: str
    language: str  # An ISO 639 code, or "" for a text with no content.
    skip_reason: str  # "", NO_CONTENT or FOREIGN.


def clean(subject: str, text: str, *, multilingual: bool = False) -> Cleaned:
    """The subject and the customer's own words. `multilingual` says that the encoder reads more than English."""
    words = written_words(subject, text)[:MAX_CLEAN_CHARS].rstrip()
    if not has_content(words):
        return Cleaned(words, "", NO_CONTENT)
    language = language_of(words)
    return Cleaned(words, language, "" if multilingual or language == ENGLISH else FOREIGN)


def written_words(subject: str, text: str) -> str:
    """Without markup, quoted replies and signatures."""
    body = own_words(plain_text(text)[:MAX_SCANNED_CHARS], forwarded=subject.lower().startswith(("fw:", "fwd:")))
    return _with_subject(subject, body)


def _with_subject(subject: str, body: str) -> str:
    if not subject:
        return body
    subject = " ".join(plain_text(subject[:MAX_CLEAN_CHARS]).split())
    if prefixes := _SUBJECT_PREFIXES.match(subject):
        subject = subject[prefixes.end() :]
    if _NO_SUBJECT.fullmatch(subject) or _starts_with(body, subject):
        return body
    return f"{subject}\n{body}".strip()


def _starts_with(body: str, subject: str) -> bool:
    # Helpdesks make a missing subject from the start of the body, and cut it off with an ellipsis, even mid-word.
    start = subject.casefold().rstrip(".… ")
    opening = " ".join(body[: 2 * len(subject) + 1].casefold().split())
    ends_mid_word = opening[len(start) : len(start) + 1].isalnum()
    return opening.startswith(start) and (subject.endswith(("...", "…")) or not ends_mid_word)
