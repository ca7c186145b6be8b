"""A year of made-up messages with all that the pipeline would add, written straight to the database.

Each text is three of the sample company's, and its vector the weighted sum of theirs.
"""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from assist.apps import start_mirroring, stop_mirroring
from assist.ledger import save_mirrors
from assist.models import ArticleLink, Suggestion
from core import bulk
from core.models import Job
from crawler.models import Article
from feedback.models import Message, Source
from feedback.searching import TRIGRAMS, index_words
from feedback.vectors import active_encoder, encode, insert_vectors, pack
from intents.models import TOPIC, Annotation, LabelSet, Prediction, Tag, TrainedModel
from learn.arrays import Indices, unit
from topics.models import Membership, SubTopic

TOPICS = 102
SUBTOPICS_PER_TOPIC = 10
ARTICLES = 200
SECONDS_IN_A_YEAR = 365 * 24 * 3600
WEIGHTS = np.array([[1.5], [1], [1]])  # The first text is that of the message's sub-topic.
CHANNELS = {"ticket": None, "chat": None, "social": None, "review": (1, 6), "nps": (0, 11)}
LABELLED_EVERY = 13
ROWS_AT_ONCE = 10_000


def fill(count: int) -> None:
    """Dates are in no order, which is the slowest case for the pages. Sizes fall off as they do in real feedback."""
    random, encoder = np.random.default_rng(0), active_encoder()
    with (settings.SAMPLE_COMPANY / "messages.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    vectors = encode(texts, encoder)
    sources = [Source.objects.create(name=name, rating_min=1, rating_max=5) for name in ("desk", "store", "survey")]
    topics = [LabelSet.objects.get(name=TOPIC).labels.create(name=f"topic {number}") for number in range(TOPICS)]
    subtopics = SubTopic.objects.bulk_create(
        SubTopic(topic=topic, name=f"Sub-topic {row}", floor=0, encoder=encoder, centre=pack(vectors[row]))
        for row, topic in enumerate(topic for topic in topics for _ in range(SUBTOPICS_PER_TOPIC))
    )
    articles = Article.objects.bulk_create(
        Article(key=f"article-{number}", title=f"Article {number}", passages=["Made up."]) for number in range(ARTICLES)
    )
    shares = 1 / np.arange(1, len(subtopics) + 1)
    with _loading():
        for ids in bulk.chunks(range(1, count + 1), ROWS_AT_ONCE):
            parts = random.integers(len(subtopics), size=(len(ids), len(WEIGHTS)))
            parts[:, 0] = random.choice(len(subtopics), len(ids), p=shares / shares.sum())
            own_texts = (" ".join(texts[part] for part in own) for own in parts.tolist())
            rows = [_message(pk, text, sources, random) for pk, text in zip(ids, own_texts, strict=True)]
            with transaction.atomic():
                bulk.insert(Message, list(rows[0]), (list(row.values()) for row in rows))
                insert_vectors(zip(ids, unit((vectors[parts] * WEIGHTS).sum(axis=1)), strict=True), encoder)
                _label(ids, parts, subtopics, random)
                _suggest(ids, articles, random)
    save_mirrors()
    # As if just cancelled, so that the schedule leaves these to the benchmark.
    for kind, target in [
        ("cluster", ""),
        *(("train", name) for name in LabelSet.objects.values_list("name", flat=True)),
    ]:
        Job.objects.create(kind=kind, target=target, status=Job.Status.CANCELLED, finished_at=timezone.now())


@contextmanager
def _loading() -> Iterator[None]:
    """Without triggers, key checks and the trigram index, which are quicker made up for at the end."""
    stop_mirroring()
    with connection.cursor() as cursor:
        afterwards = connection.ops.sequence_reset_sql(no_style(), [Message])
        if connection.vendor == "postgresql":
            afterwards += ["RESET ALL", "VACUUM ANALYZE"]  # As autovacuum would have by now.
            cursor.execute("SET session_replication_role = replica; SET maintenance_work_mem = '1GB'")
            cursor.execute(f"DROP INDEX {TRIGRAMS}")
        yield
        index_words()
        for statement in afterwards:
            cursor.execute(statement)
    start_mirroring()


def _message(pk: int, text: str, sources: list[Source], random: np.random.Generator) -> dict[str, Any]:
    age, channel_number, source, customer, version, hours = random.integers(2**31, size=6).tolist()
    written = timezone.now() - timedelta(seconds=age % SECONDS_IN_A_YEAR)
    channel, scale = list(CHANNELS.items())[channel_number % len(CHANNELS)]
    stored = connection.ops.adapt_datetimefield_value
    return {
        "id": pk,
        "source_id": sources[source % len(sources)].pk,
        "external_id": f"T-{pk}",
        "key": f"id:T-{pk}",
        "text": text,
        "cleaned": text,
        "status": "done",
        "language": "en",
        "created_at": stored(written),
        "received_at": stored(written),
        "channel": channel,
        "customer": f"c-{customer % 50_000}",
        "rating": scale and scale[0] + hours % (scale[1] - scale[0]),
        "solved": None if scale else hours % 5 > 0,
        "resolved_at": None if scale else stored(written + timedelta(hours=hours % 70)),
        "fields": json.dumps({"plan": ("Free", "Team", "Business")[customer % 3], "version": f"5.{version % 9}"}),
        "subject": "",
        "reason": "",
        "live": False,
        "attempts": 1,
    }


def _label(ids: list[int], parts: Indices, subtopics: list[SubTopic], random: np.random.Generator) -> None:
    """An intent, a sentiment and a topic each, and for every fifth a second topic."""
    tags: set[tuple[int, int]] = set()
    for model in TrainedModel.objects.filter(active=True).defer("weights"):
        given = list(zip(ids, random.choice(model.label_ids, len(ids)).tolist(), strict=True))
        tags.update(given)
        predictions = ((pk, model.label_set_id, model.pk, f"[[{label}, 0.9, true]]") for pk, label in given)
        bulk.insert(Prediction, ["message_id", "label_set_id", "model_id", "ranking"], predictions)
        answers = ((pk, model.label_set_id, label, "", "import", _now()) for pk, label in given[::LABELLED_EVERY])
        bulk.insert(Annotation, ["message_id", "label_set_id", "label_id", "rater", "origin", "created_at"], answers)
    placed = zip([*ids[::5], *ids], [*parts[::5, 1].tolist(), *parts[:, 0].tolist()], strict=True)
    members = {(pk, subtopics[row].topic_id): subtopics[row].pk for pk, row in placed}
    tags.update((pk, topic) for pk, topic in members if topic)
    tag_rows = ((pk, label, random.random() < 0.7, False) for pk, label in sorted(tags))
    bulk.insert(Tag, ["message_id", "label_id", "confident", "by_person"], tag_rows)
    fitting = ((pk, subtopic) for (pk, _), subtopic in members.items() if random.random() < 0.9)
    bulk.insert(Membership, ["message_id", "subtopic_id"], sorted(fitting))


def _suggest(ids: list[int], articles: list[Article], random: np.random.Generator) -> None:
    chosen = dict(zip(ids, random.integers(ARTICLES, size=(len(ids), 4)).tolist(), strict=True))
    rows = (
        (pk, rank, articles[own[rank]].pk, 0, 0.5, pk % 3 == rank == 0)
        for pk, own in chosen.items()
        for rank in range(3)
    )
    bulk.insert(Suggestion, ["message_id", "rank", "article_id", "passage", "score", "confident"], rows)
    links = ((pk, articles[chosen[pk][3]].key, pk % 10 != 1, _now()) for pk in ids[::4])
    bulk.insert(ArticleLink, ["message_id", "article", "helpful", "created_at"], links)


def _now() -> object:
    return connection.ops.adapt_datetimefield_value(timezone.now())
