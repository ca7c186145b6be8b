"""Run the active models, and store what they say."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from core import bulk, jobs, progress, state
from feedback.models import Message
from feedback.queue import lock_finished
from feedback.vectors import encoded_pages
from intents.labels import successors
from intents.models import LabelSet, Prediction, TrainedModel
from intents.tags import Ranked, Ranking, retag
from learn.classifier import Features, Scores
from learn.encoder import find_device
from learn.models.serving import Model, read_model

logger = logging.getLogger(__name__)

MODELS = "models"  # The revision that changes with any active model.
SHOWN_LABELS = 3


@dataclass(frozen=True)
class LoadedModel:
    id: int
    label_set_id: int
    label_set: str
    label_ids: list[int]  # Those in use now, which can be fewer than it was trained on.
    columns: list[list[int]]  # For each of them its own column, and those of the labels merged into it since.
    classifier: Model

    def scores(self, features: Features) -> Scores:
        probabilities, confident = self.classifier.predict(features)
        if len(self.columns) < probabilities.shape[1]:
            probabilities = np.stack([probabilities[:, group].max(axis=1) for group in self.columns], axis=1)
            confident = np.stack([confident[:, group].any(axis=1) for group in self.columns], axis=1)
        return Scores(probabilities, confident)

    def rank(self, features: Features) -> list[Ranking]:
        """For each text its top three labels, and every further confident one."""
        probabilities, confident = self.scores(features)
        order = np.argsort(-probabilities, axis=1, kind="stable")
        confident = np.take_along_axis(confident, order, axis=1)
        rows, places = np.nonzero(confident | (np.arange(order.shape[1]) < SHOWN_LABELS))
        columns = order[rows, places]
        scores = probabilities[rows, columns].astype(float).round(4)
        rankings: list[Ranking] = [[] for _ in order]
        entries = zip(rows.tolist(), columns.tolist(), scores.tolist(), confident[rows, places].tolist(), strict=True)
        for row, column, score, is_confident in entries:
            rankings[row].append(Ranked(self.label_ids[column], score, is_confident))
        return rankings


def load_model(model: TrainedModel) -> LoadedModel | None:
    """None if it cannot answer. An active model whose file is unreadable is trained again."""
    try:
        classifier = read_model(model.weights, find_device(settings.VOC_DEVICE))
    except Exception:  # Whatever is wrong with one file, it must not stop every message.
        logger.exception("The model %s cannot be read, and is not used.", model)
        TrainedModel.objects.filter(pk=model.pk, file=TrainedModel.File.KEPT).update(file=TrainedModel.File.UNREADABLE)
        if model.active:
            jobs.enqueue_due("train", model.label_set.name, scheduled=True)
        return None
    successor = successors(model.label_set_id)
    columns = defaultdict(list)
    for column, label_id in enumerate(model.label_ids):
        if label_id in successor:
            columns[successor[label_id]].append(column)
    if len(columns) < 2:
        return None
    return LoadedModel(model.pk, model.label_set_id, model.label_set.name, [*columns], [*columns.values()], classifier)


@lru_cache(maxsize=1)
def active_models(revision: str | None) -> list[LoadedModel]:
    """Without those that cannot answer: the other sets, the sub-topics and the articles need not wait for them."""
    return list(filter(None, map(load_model, TrainedModel.objects.filter(active=True).select_related("label_set"))))


def insert_predictions(model: LoadedModel, message_ids: Sequence[int], rankings: Sequence[Ranking]) -> None:
    rows = (
        (message_id, model.label_set_id, model.id, json.dumps(ranking))
        for message_id, ranking in zip(message_ids, rankings, strict=True)
    )
    bulk.insert(Prediction, ["message_id", "label_set_id", "model_id", "ranking"], rows)


def refresh_predictions(version: TrainedModel) -> None:
    """Give every message this model's answer. After an interruption it carries on where it stopped."""
    _predict(version, Message.objects.exclude(predictions__model=version))


def retag_set(label_set: LabelSet) -> None:
    """Work out a set's predictions and tags afresh, after its labels, its rules or its active version changed."""
    version = label_set.versions.filter(active=True).first()
    if version and load_model(version):
        _predict(version, Message.objects.all())
    elif version and label_set.versions.filter(pk=version.pk, file=TrainedModel.File.KEPT).exists():
        _withdraw(version)  # Too few of its labels are left.
    for page in bulk.pages(Message.objects.filter(pk__in=label_set.annotations.values("message"))):
        retag([pk for (pk,) in page])


def _predict(version: TrainedModel, messages: QuerySet[Message]) -> None:
    if (model := load_model(version)) is None:
        return
    finished = messages.filter(status=Message.Status.DONE)
    advance = progress.begin(f"Updating {model.label_set} labels", finished.count())
    for page in encoded_pages(finished, version.encoder):
        rankings = dict(zip(page.ids, model.rank(Features(page.texts, page.vectors)), strict=True))
        with transaction.atomic():
            ids = sorted(lock_finished(page.ids))
            if not TrainedModel.objects.filter(pk=version.pk, active=True).exists():
                return  # Another version has taken over, and has a job of its own.
            Prediction.objects.filter(message__in=ids, label_set=model.label_set_id).delete()
            insert_predictions(model, ids, [rankings[pk] for pk in ids])
            retag(ids)
        advance(len(page.ids))


def _withdraw(version: TrainedModel) -> None:
    with transaction.atomic():
        TrainedModel.objects.filter(pk=version.pk).update(active=False, pinned=False)
        state.touch(MODELS)
    for page in bulk.pages(Prediction.objects.filter(label_set=version.label_set_id), "message"):
        with transaction.atomic():
            Prediction.objects.filter(pk__in=[pk for pk, _ in page]).delete()
            retag([message_id for _, message_id in page])
