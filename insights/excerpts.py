"""The part of a message that a list shows, with the words that were searched for marked."""

import re
from collections.abc import Sequence

from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.text import Truncator

from feedback.models import Message

LENGTH = 240
LEAD_IN = 60  # Characters before the first word found.


def excerpt(message: Message, words: Sequence[str]) -> str:
    """It carries on from the message's title, which is its subject or else its opening words."""
    text, title = " ".join(message.cleaned.removeprefix(message.subject).split()), " ".join(str(message).split())
    if text == title:
        return ""
    if not message.subject and (cut := text.rfind(" ", 0, len(title))) > 0:
        text = "…" + text[cut + 1 :]
    if not words:
        return Truncator(text).chars(LENGTH)
    pattern = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE)
    if (found := pattern.search(text)) and found.end() > LENGTH - LEAD_IN:
        text = "…" + text[text.rfind(" ", 0, max(0, found.start() - LEAD_IN)) + 1 :]
    parts = pattern.split(Truncator(text).chars(LENGTH))
    marked = (format_html("<mark>{}</mark>", part) if place % 2 else escape(part) for place, part in enumerate(parts))
    return mark_safe("".join(marked))
