"""From a message as it arrived to the customer's own words."""

from feedback.cleaning.markup import plain_text
from feedback.cleaning.message import FOREIGN, MAX_CLEAN_CHARS, NO_CONTENT, Cleaned, clean, written_words
from feedback.cleaning.privacy import mask_cards, without_contacts

__all__ = [
    "FOREIGN",
    "MAX_CLEAN_CHARS",
    "NO_CONTENT",
    "Cleaned",
    "clean",
    "mask_cards",
    "plain_text",
    "without_contacts",
    "written_words",
]
