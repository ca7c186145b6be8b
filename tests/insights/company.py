"""Messages with chosen labels and sub-topics, stored without the pipeline so that every count is known."""

import re
from datetime import timedelta
from html import unescape

from django.utils import timezone

from assist.filters import start_of
from assist.models import ArticleLink, Suggestion
from crawler.models import Article
from feedback.cleaning import FOREIGN
from feedback.exclusions import EXCLUDED
from feedback.models import Message, Source
from intents.models import Label, LabelSet, Tag
from topics.models import Membership, SubTopic


def label(name):
    known = Label.objects.filter(name=name).first()
    return known or LabelSet.objects.get(name="topic").labels.create(name=name)


def subtopic(name, topic=None, **fields):
    return SubTopic.objects.create(name=name, topic=label(topic) if topic else None, floor=0, **fields)


def days_ago(days):
    """The very start of that day, where a mistake at a period's edge would show."""
    return start_of(timezone.localdate() - timedelta(days=days))


def add(count, ago, *labels, within=None, source="shop", confident=True, **facts):
    facts = {"text": "Hello", "cleaned": "Hello", "status": "done", **facts}
    facts.setdefault("created_at", None if ago is None else days_ago(ago))
    origin, _ = Source.objects.get_or_create(name=source)
    messages = Message.objects.bulk_create(Message(source=origin, **facts) for _ in range(count))
    tags = [*map(label, labels), *([within.topic] if within and within.topic else [])]
    Tag.objects.bulk_create(
        Tag(message=message, label=tag, confident=confident, by_person=False) for message in messages for tag in tags
    )
    if within:
        Membership.objects.bulk_create(Membership(message=message, subtopic=within) for message in messages)
    return messages


def fill():
    """Something of every kind that a page counts. Returns the sub-topic that has risen."""
    twice = subtopic("Charged twice", "billing & tax", keywords=["charged", "twice"])
    late = subtopic("Late parcel", "delivery")
    noise = subtopic("Thank-you notes", "delivery", status="ignored")
    add(1, 100, "other")
    add(2, 40, "seeking_help", "neutral", within=twice, rating=4)
    add(25, 35, "seeking_help", "negative", within=late, channel="chat", fields={"plan": "Team"})
    add(14, 30, "feedback", "positive", "delivery")
    resolved = days_ago(3) + timedelta(hours=5)
    charged = add(18, 3, "seeking_help", "negative", within=twice, solved=True, resolved_at=resolved, rating=2)
    add(6, 29, "pricing_query", "neutral", "delivery", within=twice, solved=False, fields={"plan": "Team"})
    add(4, 0, "buying_intent", "neutral", within=late, channel="chat", confident=False)
    add(3, 2, "feedback", "positive", within=noise, channel="nps", rating=10, source="survey")
    add(2, 2, "feedback", "negative", "billing & tax", channel="nps", rating=3, source="survey")
    add(2, 1, status="skipped", reason=FOREIGN)
    add(5, 1, "other", within=twice, status="skipped", reason=EXCLUDED)
    add(3, None, "seeking_help", within=late)
    Membership.objects.filter(message__in=charged[:3]).update(typical=True)
    article = Article.objects.create(key="refunds", title="Refunds", url="https://help.example.com/r", passages=["a"])
    for message in charged[:7]:
        Suggestion.objects.create(message=message, rank=0, article=article, passage=0, score=0.9, confident=True)
    for message, name in zip([*charged[:3], charged[0]], ["refunds", "refunds", article.url, article.url], strict=True):
        ArticleLink.objects.create(message=message, article=name)
    return twice


def text_of(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
