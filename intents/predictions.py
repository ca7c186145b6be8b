"""Run the active models, and store what they say."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db import transaction

from core import bulk, progress
from core.errors import Refusal
from feedback.models import Message
from feedback.queue import lock_finished
from feedback.vectors import encoded_pages
from intents.models import Prediction, TrainedModel
from intents.tags import Ranked, Ranking, retag
from learn.classifier import Classifier, Features, ModelFileError

MODELS = "models"  # The revision that changes with any active model.
SHOWN_LABELS = 3


@dataclass(frozen=True)
class LoadedModel:
    id: int
    label_set_id: int
    label_set: str
    label_ids: list[int]
    classifier: Classifier

    def rank(self, features: Features) -> list[Ranking]:
        """For each text its top three labels, and every further confident one."""
        probabilities, confident = self.classifier.predict(features)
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


def load_model(model: TrainedModel) -> LoadedModel:
    try:
        classifier = Classifier.from_bytes(bytes(model.weights))
    except ModelFileError as error:
        raise Refusal(f"The model {model} cannot be read ({error}); train {model.label_set} again.") from error
    return LoadedModel(model.pk, model.label_set_id, model.label_set.name, model.label_ids, classifier)


@lru_cache(maxsize=1)
def active_models(revision: str | None) -> list[LoadedModel]:
    return [load_model(model) for model in TrainedModel.objects.filter(active=True).select_related("label_set")]


def insert_predictions(model: LoadedModel, message_ids: Sequence[int], rankings: Sequence[Ranking]) -> None:
    rows = (
        (message_id, model.label_set_id, model.id, json.dumps(ranking))
        for message_id, ranking in zip(message_ids, rankings, strict=True)
    )
    bulk.insert(Prediction, ["message_id", "label_set_id", "model_id", "ranking"], rows)


def refresh_predictions(version: TrainedModel) -> None:
    """Give every message this model's answer. After an interruption it carries on where it stopped."""
    model = load_model(version)
    stale = Message.objects.filter(status=Message.Status.DONE).exclude(predictions__model=version)
    advance = progress.begin(f"Updating {model.label_set} labels", stale.count())
    for page in encoded_pages(stale, version.encoder):
        rankings = dict(zip(page.ids, model.rank(Features(page.texts, page.vectors)), strict=True))
        with transaction.atomic():
            ids = sorted(lock_finished(page.ids))
            Prediction.objects.filter(message__in=ids, label_set=model.label_set_id).delete()
            insert_predictions(model, ids, [rankings[pk] for pk in ids])
            retag(ids)
        advance(len(page.ids))
