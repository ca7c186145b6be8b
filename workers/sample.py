"""The sample company: load it through the real spider and pipeline, and take it out again without a trace."""

import csv
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, Q
from django.utils import timezone

from assist.intake import record_feedback
from assist.suggestions import refresh_suggestions
from core import bulk, jobs, progress, state
from core.address import public_address
from core.jobs import Summary
from crawler.crawling import crawl
from crawler.library import LIBRARY, encode_articles
from crawler.models import Article, HelpSite
from crawler.sample_links import page_name, point_sample_at
from feedback.files import Table
from feedback.incoming import Incoming
from feedback.models import Message, Source
from feedback.vectors import active_encoder
from insights.alerts.watching import watch_subtopics
from intents.labels import define_labels, find_label_set
from intents.models import TOPIC, Label, TrainedModel
from intents.predictions import MODELS
from intents.retraining import is_due
from intents.training import train
from topics.models import SubTopic
from topics.placement import SUBTOPICS
from topics.runs import cluster
from workers import pipeline

NAME = "Tallowbrook Cycles (sample)"


def load() -> Summary:
    source, _ = Source.objects.get_or_create(is_sample=True, defaults={"name": NAME, "rating_min": 1, "rating_max": 5})
    if not Article.objects.filter(site__is_sample=True).exists():
        _crawl_help_site()
    encode_articles(active_encoder())

    topics = find_label_set(TOPIC)
    # Users who have topics of their own see the sample under those.
    labelled = not topics.labels.filter(from_sample=False).exists()
    if labelled:
        with (settings.SAMPLE_COMPANY / "topics.csv").open("rb") as file:
            define_labels(TOPIC, Table(file), from_sample=True)
    record_feedback(source, list(_messages()), label_set=topics if labelled else None)
    pipeline.finish(source.messages.all())
    if labelled:
        jobs.run_now("train", train, TOPIC)
    jobs.run_now("suggest", refresh_suggestions)
    clustered = jobs.run_now("cluster", cluster)
    watch_subtopics(timezone.now())
    articles = Article.objects.filter(site__is_sample=True).count()
    return {"messages": source.messages.count(), "articles": articles, "subtopics": clustered["subtopics"]}


def remove() -> Summary:
    progress.begin("Removing the sample company")
    from_sample = Count("memberships", filter=Q(memberships__message__source__is_sample=True))
    subtopics = SubTopic.objects.annotate(size=Count("memberships"), from_sample=from_sample)
    loaded_at = Source.objects.filter(is_sample=True).values_list("created_at", flat=True).first() or timezone.now()
    # Those that are mostly the user's own keep their identity, and the run below describes them afresh.
    mostly_sample = Q(from_sample__gt=F("size") / 2) | Q(size=0, created_at__gte=loaded_at)
    with transaction.atomic():
        SubTopic.objects.filter(pk__in=list(subtopics.filter(mostly_sample).values_list("pk", flat=True))).delete()
        mixed = SubTopic.objects.filter(memberships__message__source__is_sample=True, renamed=False)
        mixed.update(name="…")
        messages = bulk.delete(Message.objects.filter(source__is_sample=True))
        Source.objects.filter(is_sample=True).delete()
        HelpSite.objects.filter(is_sample=True).delete()
        TrainedModel.objects.filter(from_sample=True).delete()
        Label.with_retired.filter(from_sample=True).delete()
        for revision in (MODELS, SUBTOPICS, LIBRARY):
            state.touch(revision)
    if is_due(find_label_set(TOPIC)):
        jobs.run_now("train", train, TOPIC)
    jobs.run_now("suggest", refresh_suggestions)
    jobs.run_now("cluster", cluster)
    return {"removed": messages}


def _crawl_help_site() -> None:
    with _help_server() as url:
        site, _ = HelpSite.objects.update_or_create(is_sample=True, defaults={"url": url, "refresh": False})
        crawl(site)
    # Under ids of their own, the sample's articles cannot be overwritten by, or mistaken for, the user's.
    for article in site.articles.all():
        article.key = _article_key(page_name(article.url).removesuffix(".html"))
        article.save(update_fields=["key"])
    point_sample_at(public_address())


def _article_key(slug: str) -> str:
    return f"sample-{slug}"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _help_server() -> Iterator[str]:
    handler = partial(QuietHandler, directory=settings.SAMPLE_COMPANY / "help")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _messages() -> Iterator[Incoming]:
    """Dated so that the three months end now."""
    now = timezone.localtime().replace(microsecond=0)
    with (settings.SAMPLE_COMPANY / "messages.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            clock = time.fromisoformat(row["time"])
            before_midnight = timedelta(days=1) - (datetime.combine(now, clock) - datetime.combine(now, time.min))
            written = now - timedelta(days=int(row["days_ago"])) - before_midnight
            hours = row["hours_to_resolve"]
            yield Incoming(
                external_id=row["id"],
                subject=row["subject"],
                text=row["text"],
                created_at=written,
                channel=row["channel"],
                customer=row["customer"],
                rating=float(row["rating"]) if row["rating"] else None,
                solved={"true": True, "false": False}.get(row["solved"]),
                resolved_at=min(now, written + timedelta(hours=float(hours))) if hours else None,
                labels=tuple(filter(None, row["labels"].split("|"))),
                article_ids=tuple(_article_key(slug) for slug in row["article_slugs"].split("|") if slug),
                fields={name: row[name] for name in ("model", "app_version") if row[name]},
            )
