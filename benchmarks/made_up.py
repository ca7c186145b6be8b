"""A year of made-up messages with all that the pipeline would add, written straight to the database."""

import csv
from datetime import timedelta

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from assist.models import ArticleLink, Suggestion
from core import bulk
from crawler.models import Article
from feedback.models import Message, Source
from feedback.vectors import active_encoder, encode, insert_vectors
from intents.models import INTENT, SENTIMENT, TOPIC, Label, LabelSet, Tag
from learn.arrays import unit
from topics.models import Membership, SubTopic

TOPICS = 102
SUBTOPICS_PER_TOPIC = 10
ARTICLES = 200
SECONDS_IN_A_YEAR = 365 * 24 * 3600
TEXTS_PER_MESSAGE = 3  # The sample's texts are short; three are about as long as a real ticket.
CHANNELS = {"ticket": None, "chat": None, "social": None, "review": (1, 6), "nps": (0, 11)}


def fill(count: int) -> tuple[int, int]:
    """Returns the largest topic and sub-topic. Dates are in no order, which is the slowest case for the pages."""
    random = np.random.default_rng(0)
    with (settings.SAMPLE_COMPANY / "messages.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    vectors = encode(texts, active_encoder())
    sources = [Source.objects.create(name=name, rating_min=1, rating_max=5) for name in ("desk", "store", "survey")]
    topic_set = LabelSet.objects.get(name=TOPIC)
    topics = [topic_set.labels.create(name=f"topic {number}") for number in range(TOPICS)]
    subtopics = SubTopic.objects.bulk_create(
        SubTopic(topic=topic, name=f"Sub-topic {number} of {topic}", keywords=["made", "up"], floor=0)
        for topic in topics
        for number in range(SUBTOPICS_PER_TOPIC)
    )
    articles = Article.objects.bulk_create(
        Article(key=f"article-{number}", title=f"Article {number}", passages=["Made up."]) for number in range(ARTICLES)
    )
    for chunk in bulk.chunks(range(count)):
        parts = random.integers(len(texts), size=(len(chunk), TEXTS_PER_MESSAGE))
        with transaction.atomic():
            messages = (_message(" ".join(texts[part] for part in own), sources, random) for own in parts)
            ids = [message.pk for message in Message.objects.bulk_create(messages)]
            insert_vectors(zip(ids, unit(vectors[parts].sum(axis=1)), strict=True), active_encoder())
            _label(ids, subtopics, random)
            _suggest(ids, articles, random)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As its autovacuum would have by now.
    return topics[0].pk, subtopics[0].pk


def _message(text: str, sources: list[Source], random: np.random.Generator) -> Message:
    written = timezone.now() - timedelta(seconds=int(random.integers(SECONDS_IN_A_YEAR)))
    channel = list(CHANNELS)[random.integers(len(CHANNELS))]
    scale = CHANNELS[channel]
    return Message(
        source=sources[random.integers(len(sources))],
        text=text,
        cleaned=text,
        status=Message.Status.DONE,
        created_at=written,
        channel=channel,
        customer=f"c-{random.integers(50_000)}",
        rating=int(random.integers(*scale)) if scale else None,
        solved=None if scale else random.random() < 0.8,
        resolved_at=None if scale else written + timedelta(hours=random.exponential(20)),
        fields={"plan": ("Free", "Team", "Business")[random.integers(3)], "version": f"5.{random.integers(9)}"},
    )


def _label(ids: list[int], subtopics: list[SubTopic], random: np.random.Generator) -> None:
    """An intent, a sentiment and one or two topics each. Sizes fall off as they do in real feedback."""
    tags: set[tuple[int, int]] = set()
    for name in (INTENT, SENTIMENT):
        labels = list(Label.objects.filter(label_set__name=name).values_list("pk", flat=True))
        tags.update(zip(ids, random.choice(labels, len(ids)).tolist(), strict=True))
    weights = 1 / np.arange(1, len(subtopics) + 1)
    placed = [*ids, *ids[::5]]
    rows = random.choice(len(subtopics), len(placed), p=weights / weights.sum())
    members = {(pk, subtopics[row].topic_id): subtopics[row].pk for pk, row in zip(placed, rows, strict=True)}
    tags.update((pk, topic) for pk, topic in members if topic)
    tag_rows = ((pk, label, random.random() < 0.7, False) for pk, label in sorted(tags))
    bulk.insert(Tag, ["message_id", "label_id", "confident", "by_person"], tag_rows)
    fitting = ((pk, subtopic) for (pk, _), subtopic in members.items() if random.random() < 0.9)
    bulk.insert(Membership, ["message_id", "subtopic_id"], fitting)


def _suggest(ids: list[int], articles: list[Article], random: np.random.Generator) -> None:
    rows = ((pk, rank, articles[random.integers(ARTICLES)].pk, 0, 0.5, False) for pk in ids for rank in range(3))
    bulk.insert(Suggestion, ["message_id", "rank", "article_id", "passage", "score", "confident"], rows)
    ArticleLink.objects.bulk_create(
        ArticleLink(message_id=pk, article=articles[random.integers(ARTICLES)].key) for pk in ids[::4]
    )
