"""Train a label set's model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max

from core import jobs, progress
from core.errors import Refusal
from core.jobs import Summary
from feedback.vectors import active_encoder
from intents import material as materials
from intents.held_out import store_confusions, store_suspects
from intents.labels import find_label_set, lock
from intents.models import LabelSet, TrainedModel
from intents.predictions import load_model, refresh_predictions
from intents.retraining import mark_of
from intents.shipped import DEFINITIONS
from intents.versions import activate, activate_unless_held_back, active_version, prune
from learn.classifier import TrainingError
from learn.encoder import EncoderError, find_device
from learn.models.choice import Choice
from learn.models.serving import write_model

if TYPE_CHECKING:
    from learn.models.training import Setting


def train(name: str, *, scheduled: bool = False, choice: dict[str, Any] | None = None) -> Summary:
    """Train, evaluate, activate, and update the stored predictions.

    A person's `choice` of model ends a pin, and is kept for later trainings once it has worked.
    """
    label_set = find_label_set(name)
    label_set.chosen_model = choice or label_set.chosen_model
    encoder = active_encoder()
    mark = mark_of(materials.syllabus_of(label_set), encoder)
    version = train_version(label_set, encoder)
    with transaction.atomic():
        if choice:
            activate(version)
        else:
            activate_unless_held_back(version, scheduled=scheduled)
        label_set.save(update_fields=["chosen_model"])
    if current := active_version(label_set):
        refresh_predictions(current)
    # Only now, so that the schedule takes up a training that was cut short.
    LabelSet.objects.filter(pk=label_set.pk).update(last_training=mark)
    prune(label_set)
    return _summary(version)


def train_version(label_set: LabelSet, encoder: str) -> TrainedModel:
    """A model for the set as it is now: a new version, unless one was trained on just the same."""
    material = materials.gather(materials.trainable_syllabus(label_set))
    same = label_set.versions.filter(fingerprint=material.fingerprint(encoder), file=TrainedModel.File.KEPT).first()
    return same if same and load_model(same) else _new_version(material, encoder)


def setting_for(encoder: str, syllabus: materials.Syllabus, choices: Sequence[Choice]) -> "Setting":
    from learn.models.training import Setting

    corpus = materials.latest_texts(syllabus) if any(choice.learns_words for choice in choices) else []
    return Setting(encoder, find_device(settings.VOC_DEVICE), progress.begin, corpus)


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except (TrainingError, EncoderError) as error:
        raise Refusal(str(error)) from error


def train_shipped_sets() -> None:
    """Give `intent` and `sentiment` their first models, so that no message goes without."""
    for label_set in LabelSet.objects.filter(name__in=DEFINITIONS, versions=None):
        jobs.run_now("train", train, label_set.name)


def _new_version(material: materials.Material, encoder: str) -> TrainedModel:
    from learn.models import training  # Too heavy for the processes that only serve.

    syllabus, label_set = material.syllabus, material.syllabus.label_set
    progress.begin(f"Training {label_set}")
    message_ids, curriculum = materials.curriculum_of(material, encoder)
    with refusing():
        setting = setting_for(encoder, syllabus, [label_set.choice])
        model, evaluation, curve, remark = training.train(label_set.choice, curriculum, setting)
    progress.begin(f"Saving {label_set}")  # The last moment at which it can be cancelled without a trace.

    details = {"target_precision": label_set.target_precision, "epochs": [point._asdict() for point in curve]}
    version = TrainedModel(
        label_set=label_set,
        kind=label_set.choice.name,
        remark=remark,
        encoder=encoder,
        label_ids=[label.pk for label in syllabus.labels],
        weights=write_model(model),
        fingerprint=material.fingerprint(encoder),
        setup=syllabus.digest(encoder),
        labelled=len(message_ids),
        measured=model.confidence.measured,
        evaluation=evaluation.summary() | details if evaluation else None,
        from_sample=syllabus.from_sample,
    )
    with transaction.atomic():
        lock(label_set)
        version.version = label_set.versions.aggregate(last=Max("version", default=0))["last"] + 1
        version.save()
    if evaluation:
        store_confusions(version, evaluation, message_ids, curriculum.labelled)
        store_suspects(version, evaluation, message_ids, curriculum.labelled)
    return version


def _summary(version: TrainedModel) -> Summary:
    figures = version.evaluation or {}
    return {
        "label_set": version.label_set.name,
        "model": version.kind,
        "version": version.version,
        "active": version.active,
        "labels": len(version.label_ids),
        "labelled": version.labelled,
        "precision_measured": version.measured,
        **{name: round(value, 4) for name, value in figures.items() if isinstance(value, int | float)},
    }
