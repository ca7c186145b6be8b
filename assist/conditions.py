"""The filters that take more than a comparison."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np
from django.db.models import Q, QuerySet

from assist.ledger import Ledger, is_one_of, look_up, table_of
from assist.ratings import NPS, scale_of
from crawler.models import Article
from feedback import channels, searching
from feedback.mirrors import FIELDS, UNDATED, code_of, codes_of, time_of
from feedback.models import Source
from intents.models import INTENT, TOPIC, Label
from learn.arrays import Mask
from topics.models import SubTopic

LEAD_INTENTS = ("buying_intent", "pricing_query")
NOT_QUESTIONS = ("feedback", "other")


def written_between(ledger: Ledger, since: datetime | None, until: datetime | None) -> Mask:
    """Both ends are included. With neither, so are the messages that have no date."""
    written = ledger.messages.written
    chosen = written >= (time_of(since) if since else UNDATED + bool(until))
    return chosen & (written <= time_of(until)) if until else chosen


def from_sources(ledger: Ledger, sources: Iterable[Source]) -> Mask:
    return is_one_of(ledger.messages.source, (source.pk for source in sources))


def with_field(ledger: Ledger, pair: str) -> Mask:
    """`name:value`. Either can have colons of its own, so each way to read it counts."""
    colons = [place for place, character in enumerate(pair) if character == ":"]
    readings = {f"{pair[:place].strip()}:{pair[place + 1 :].strip()}" for place in colons}
    fields = FIELDS.load()
    return ledger.among(fields.message.compress(np.isin(fields.pair, codes_of(readings))))


def with_words(ledger: Ledger, text: str) -> Mask:
    return ledger.among(np.fromstring(searching.ids_with_words(text), np.intp, sep=","))


def tagged(ledger: Ledger, labels: QuerySet[Label], *, confidently: bool = False) -> Mask:
    tags = ledger.tags
    chosen = is_one_of(tags.label, labels.values_list("pk", flat=True))
    return ledger.among(tags.message.compress(chosen & tags.confident if confidently else chosen))


def with_label(ledger: Ledger, name: str) -> Mask:
    """A label's name, or `set:name` where two sets share it."""
    label_set, _, label = name.partition(":")
    return tagged(ledger, Label.objects.filter(Q(name__iexact=name) | Q(label_set__name=label_set, name__iexact=label)))


def shipped_labels(label_set: str, *names: str) -> QuerySet[Label]:
    """These labels whatever they have been renamed to, or the user's own of the same names."""
    return Label.objects.filter(Q(shipped_as__in=names) | Q(shipped_as="", name__in=names), label_set__name=label_set)


def leads(ledger: Ledger) -> Mask:
    return tagged(ledger, shipped_labels(INTENT, *LEAD_INTENTS), confidently=True)


def in_subtopic(ledger: Ledger, pk: int) -> Mask:
    return ledger.among(ledger.members.message.compress(ledger.members.subtopic == pk))


def without(ledger: Ledger, what: str) -> Mask:
    if what == "date":
        return np.asarray(ledger.messages.written == UNDATED)
    if what == "topic":
        return ~tagged(ledger, Label.objects.filter(label_set__name=TOPIC))
    return ~ledger.among(ledger.members.message)


def unplaced_in(ledger: Ledger, topic_id: int) -> Mask:
    own = is_one_of(ledger.members.subtopic, SubTopic.objects.filter(topic=topic_id).values_list("pk", flat=True))
    return tagged(ledger, Label.objects.filter(pk=topic_id)) & ~ledger.among(ledger.members.message.compress(own))


def is_nps(ledger: Ledger) -> Mask:
    return np.asarray(ledger.messages.channel == code_of(channels.NPS))


def rated_on(ledger: Ledger, key: str) -> Mask:
    rated = ~np.isnan(ledger.messages.rating)
    if key == NPS.key:
        return rated & is_nps(ledger)
    return rated & ~is_nps(ledger) & from_sources(ledger, (s for s in Source.objects.all() if scale_of(s).key == key))


def suggested_first(ledger: Ledger, key: str) -> Mask:
    suggestions = ledger.suggestions
    own = is_one_of(suggestions.article, Article.objects.filter(key=key).values_list("pk", flat=True))
    return ledger.among(suggestions.message.compress(own & ~suggestions.later))


def linked_to(ledger: Ledger, names: Iterable[str], *, helpful: bool) -> Mask:
    links = ledger.links
    return ledger.among(links.message.compress((links.helpful == helpful) & np.isin(links.article, codes_of(names))))


def answered_with(ledger: Ledger, key: str) -> Mask:
    """A link names its article by id or by address."""
    addresses = Article.objects.filter(key=key).exclude(url="").values_list("url", flat=True)
    return linked_to(ledger, [key, *addresses], helpful=True)


def unanswered(ledger: Ledger) -> Mask:
    """Questions for which no agent used an article, and none is suggested with confidence and left standing."""
    names = Article.objects.filter(listed=True).values_list("key", "url")
    used = linked_to(ledger, (name for pair in names for name in pair), helpful=True)
    return ~(used | _confidently_answered(ledger) | tagged(ledger, shipped_labels(INTENT, *NOT_QUESTIONS)))


def _confidently_answered(ledger: Ledger) -> Mask:
    suggestions, links = ledger.suggestions, ledger.links
    by_article = {pk: code_of(key) for pk, key in Article.objects.values_list("pk", "key")}
    messages, articles = (ids.compress(suggestions.confident) for ids in (suggestions.message, suggestions.article))
    codes = look_up(table_of(by_article, np.int64), articles)
    # A code is as good as random, so with a message's id mixed in it stands for the pair.
    rejected = (links.article ^ links.message).compress(~links.helpful)
    doubted = ledger.holds(ledger.among(links.message.compress(~links.helpful)), messages)
    doubted[doubted] = np.isin(codes[doubted] ^ messages[doubted], rejected)
    return ledger.among(messages.compress(~doubted))
