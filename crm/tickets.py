"""What passes between a vendor's module and the rest of VoC."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from django.utils.html import format_html, format_html_join

TAG_PREFIX = "voc_"
NOTE_HEADING = "Help articles suggested by VoC"  # Also how we know our own note.
MAX_NOTE_BYTES = 3900  # Salesforce takes 4,000.
MAX_TITLE_LENGTH = 150
_ID = re.compile(r"[A-Za-z0-9]{1,40}")
_MARKUP = re.compile(r"[{}\[\]<>*`\\]")  # CRMs fill in {{placeholders}}, and read links and mentions from Markdown.


def checked_id(value: object) -> str:
    """An id from outside goes into addresses and queries, so anything else is a ValueError."""
    if type(value) not in (str, int) or not _ID.fullmatch(str(value)):
        raise ValueError("not an id")
    return str(value)


class Event(NamedTuple):
    """Only a hint that something has changed. VoC keeps no more of it, and reads the ticket as it is by then."""

    key: str  # The same for a repeated delivery.
    about: str  # A ticket's id, or what `Vendor.ticket_id` turns into one.


class Page(NamedTuple):
    stamps: dict[str, str]  # By ticket id, something that differs whenever the ticket has changed.
    cursor: str  # Empty on the last page.


class Viewer(NamedTuple):
    ticket_id: str
    agent: str


@dataclass
class RemoteTicket:
    id: str
    stamp: str
    created_at: datetime
    status: str
    solved: bool
    subject: str = ""
    resolved_at: datetime | None = None
    rating: float | None = None
    group: str = ""
    channel: str = ""
    customer: str = ""
    organisation: str = ""
    tags: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    # Oldest first. What bots and automations say is in none of the three.
    customer_posts: list[str] = field(default_factory=list)
    agent_replies: list[str] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)


class Change(NamedTuple):
    add: list[str]
    remove: list[str]
    topic: str  # For the connection's topic field. Empty leaves it alone.

    @property
    def has_tags(self) -> bool:
        return bool(self.add or self.remove)

    def applied_to(self, tags: list[str]) -> list[str]:
        return [tag for tag in dict.fromkeys([*tags, *self.add]) if tag not in self.remove]


class Note:
    def __init__(self, articles: list[tuple[str, str]]) -> None:
        """Takes titles and addresses. An address may be empty."""
        self.articles = [
            (" ".join(_MARKUP.sub(" ", title).split())[:MAX_TITLE_LENGTH], quote(url, safe=":/?#&=%+,;@"))
            for title, url in articles
        ]
        while len(self.text.encode()) > MAX_NOTE_BYTES:
            self.articles.pop()

    @property
    def text(self) -> str:
        return "\n".join([f"{NOTE_HEADING}:", *(f"- {title} {url}".rstrip() for title, url in self.articles)])

    @property
    def html(self) -> str:
        links = (format_html('<a href="{}">{}</a>', url, title) if url else title for title, url in self.articles)
        items = format_html_join("", "<li>{}</li>", ([link] for link in links))
        return format_html("<p>{}:</p><ul>{}</ul>", NOTE_HEADING, items)


def as_text(value: object) -> str:
    """A field's value, whatever type the CRM gives it. Several values have semicolons between them."""
    if isinstance(value, list):
        return ";".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()


def as_list(value: object) -> list[str]:
    return [part.strip() for part in as_text(value).split(";") if part.strip()]


def as_moment(value: str | None) -> datetime | None:
    return datetime.fromisoformat(value) if value else None
