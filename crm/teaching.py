"""What agents have done on a ticket that VoC can learn from: topics that they chose, and articles that they sent."""

import html
import re
from dataclasses import replace

from django.db.models import Q
from django.utils import timezone

from assist.models import ArticleLink
from crawler.models import MAX_URL_LENGTH, Article, HelpSite
from crm.models import Connection, Ticket, listed
from crm.plans import slug
from crm.tickets import TAG_PREFIX, RemoteTicket, as_list
from feedback.incoming import MAX_NAME_LENGTH, Incoming
from feedback.intake import as_stored
from intents.annotations import give_answer, votes_in
from intents.labels import labels_by_spelling, spelling
from intents.models import Annotation, LabelSet
from intents.tags import retag

MAX_LINKS = 30
_LINK = re.compile(r"https?://[^\s<>\"'()\[\]]+")
_ARTICLE_PATH = re.compile(r"/(?:articles?|faqs?|kb|knowledge)/.", re.I)
_NUMBERED = re.compile(r".*/articles/\d+(?=-|\Z)")  # The title after the number is optional, and changes.


def rater(connection: Connection) -> str:
    return f"CRM {connection.pk}"


def topics_of(connection: Connection, remote: RemoteTicket) -> tuple[str, ...]:
    if connection.labels_from and timezone.localdate(remote.created_at) < connection.labels_from:
        return ()
    chosen = {tag.casefold() for tag in listed(connection.topic_tags)}
    names = [tag for tag in remote.tags if tag.casefold() in chosen]
    names += as_list(remote.fields.get(connection.category_field))
    return tuple(as_stored(name)[:MAX_NAME_LENGTH] for name in names if not name.startswith(TAG_PREFIX))


def linked_articles(replies: list[str]) -> tuple[str, ...]:
    """Ids of articles, and addresses that look like articles yet to be crawled. Other links can be private."""
    links = dict.fromkeys(link.rstrip(".,;:!?*") for reply in replies for link in _LINK.findall(html.unescape(reply)))
    if not links:
        return ()
    sites = tuple(url.rstrip("/") + "/" for url in HelpSite.objects.values_list("url", flat=True))
    articles = []
    for link in [as_stored(link) for link in links if len(link) <= MAX_URL_LENGTH][:MAX_LINKS]:
        page = re.split("[?#]", link)[0]
        if key := _article_at(link, page):
            articles.append(key)
        elif _ARTICLE_PATH.search(page) or (page.startswith(sites) and page == link and page not in sites):
            articles.append(page)
    return tuple(dict.fromkeys(articles))


def _article_at(link: str, page: str) -> str | None:
    same = Q(url__in=[link, page, page.rstrip("/"), f"{page}/"])
    if numbered := _NUMBERED.match(page):
        same |= Q(url=numbered[0]) | Q(url__startswith=f"{numbered[0]}-")
    keys = dict(Article.objects.filter(same).values_list("url", "key"))
    return keys.get(link) or next(iter(keys.values()), None)


def only_news(ticket: Ticket, incoming: Incoming, topics: LabelSet) -> tuple[Incoming, bool]:
    """Drop what an earlier look has taught already, and take back the topics that the ticket has lost since."""
    if ticket.message_id is None:
        ticket.topics = list(incoming.labels)
        return incoming, False
    known = set(ArticleLink.objects.filter(message=ticket.message_id).values_list("article", flat=True))
    incoming = replace(incoming, article_ids=tuple(key for key in incoming.article_ids if key not in known))
    if set(incoming.labels) == set(ticket.topics):
        return replace(incoming, labels=()), False
    ticket.topics = list(incoming.labels)
    votes_in(topics).filter(message=ticket.message_id, rater=incoming.rater).delete()
    retag([ticket.message_id])
    return incoming, True


def watch_topic_field(ticket: Ticket, remote: RemoteTicket, topics: LabelSet) -> bool:
    """A value that VoC did not write is an agent's: it stands, and if it names a topic, that is a correction."""
    name = ticket.connection.topic_field
    value = as_stored(remote.fields.get(name, ""))
    if ticket.watched_field != name:
        # Who set a value that was there before we looked is unknown. It may be an earlier install of VoC.
        ticket.watched_field, ticket.value_seen, ticket.value_sent, ticket.agent_chose = name, value, "", bool(value)
        return False
    if value == ticket.value_seen:
        return False
    ticket.value_seen = value
    if value and value == ticket.value_sent and not ticket.agent_chose:
        return False
    ticket.agent_chose = True

    assert ticket.message_id
    agent, origin = rater(ticket.connection), Annotation.Origin.CORRECTION
    # A slip of the keyboard must not make a new topic.
    labels = {slug(name): label.pk for name, label in labels_by_spelling(topics).items() if not label.retired}
    chosen = list(dict.fromkeys(labels[key] for part in as_list(value) if (key := slug(spelling(part))) in labels))
    if chosen:
        give_answer(ticket.message_id, topics, chosen if topics.multi_label else chosen[:1], rater=agent, origin=origin)
    else:
        topics.annotations.filter(message=ticket.message_id, rater=agent, origin=origin).delete()
        retag([ticket.message_id])
    return True
