"""Move to another encoder. The old one answers until all that the new one needs is ready."""

from django.conf import settings
from django.db import transaction

from assist.suggestions import refresh_suggestions
from core import bulk, jobs, state
from core.jobs import Summary
from crawler.library import encode_articles
from crawler.models import ArticleEmbedding
from feedback.cleaning import FOREIGN
from feedback.models import Embedding, Message
from feedback.queue import requeue
from feedback.vectors import ENCODER, active_encoder, encode_missing, get_encoder
from intents.material import syllabus_of
from intents.models import LabelSet, TrainedModel
from intents.predictions import MODELS, refresh_predictions
from intents.training import train_version
from intents.versions import activate
from topics.runs import cluster

UNFINISHED = "encoder_change_unfinished"


def wanted() -> str:
    return settings.VOC_ENCODER or active_encoder()


def is_due() -> bool:
    return wanted() != active_encoder() or bool(state.get(UNFINISHED))


def keep_up() -> None:
    if is_due():
        jobs.enqueue_due("change_encoder", wanted())


def change_encoder(encoder: str) -> Summary:
    multilingual = get_encoder(encoder).multilingual
    encode_missing(encoder)
    encode_articles(encoder)
    in_use = LabelSet.objects.filter(versions__active=True)
    versions = [train_version(label_set, encoder) for label_set in in_use if len(syllabus_of(label_set).labels) > 1]
    with transaction.atomic():
        state.put(ENCODER, encoder)
        state.put(UNFINISHED, True)
        TrainedModel.objects.update(active=False, pinned=False)  # None of them can read the new vectors.
        state.touch(MODELS)
        for version in versions:
            activate(version)

    encode_missing(encoder)  # Those that arrived meanwhile.
    jobs.run_now("cluster", cluster)
    for version in versions:
        refresh_predictions(version)
    jobs.run_now("suggest", refresh_suggestions)
    if multilingual:
        requeue(Message.objects.filter(status=Message.Status.SKIPPED, reason=FOREIGN))
    bulk.delete(Embedding.objects.exclude(encoder=encoder))
    bulk.delete(ArticleEmbedding.objects.exclude(encoder=encoder))
    state.put(UNFINISHED, False)
    return {"encoder": encoder}
