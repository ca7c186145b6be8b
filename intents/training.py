"""Train a label set's model."""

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


def train(name: str, *, scheduled: bool = False, despite_pin: bool = False) -> Summary:
    """Train, evaluate, activate, and update the stored predictions."""
    label_set = find_label_set(name)
    encoder = active_encoder()
    mark = mark_of(materials.syllabus_of(label_set), encoder)
    version = train_version(label_set, encoder)
    if despite_pin:
        activate(version)
    else:
        activate_unless_held_back(version, scheduled=scheduled)
    if current := active_version(label_set):
        refresh_predictions(current)
    # Only now, so that the schedule takes up a training that was cut short.
    LabelSet.objects.filter(pk=label_set.pk).update(last_training=mark)
    prune(label_set)
    return _summary(version)


def train_version(label_set: LabelSet, encoder: str) -> TrainedModel:
    """A model for the set as it is now: a new version, unless one was trained on just the same."""
    syllabus = materials.syllabus_of(label_set)
    if len(syllabus.labels) < 2:
        raise Refusal(f"Training needs at least two labels, and {label_set} has {len(syllabus.labels)}.")
    material = materials.gather(syllabus)
    same = label_set.versions.filter(fingerprint=material.fingerprint(encoder), file=TrainedModel.File.KEPT).first()
    return same if same and load_model(same) else _new_version(material, encoder)


def train_shipped_sets() -> None:
    """Give `intent` and `sentiment` their first models, so that no message goes without."""
    for label_set in LabelSet.objects.filter(name__in=DEFINITIONS, versions=None):
        jobs.run_now("train", train, label_set.name)


def _new_version(material: materials.Material, encoder: str) -> TrainedModel:
    from learn.classifier import training  # Too heavy for the processes that only serve.

    syllabus, label_set = material.syllabus, material.syllabus.label_set
    progress.begin(f"Training {label_set}")
    message_ids, labelled = materials.labelled_examples(material, encoder)
    try:
        classifier, evaluation = training.train(
            label_count=len(syllabus.labels),
            definitions=materials.definition_examples(syllabus, encoder),
            labelled=labelled,
            shipped=materials.encoded_shipped(syllabus, encoder),
            unlabelled=materials.unlabelled_features(material, encoder),
            multi_label=label_set.multi_label,
            target_precision=label_set.target_precision,
        )
    except TrainingError as error:
        raise Refusal(str(error)) from error

    version = TrainedModel(
        label_set=label_set,
        encoder=encoder,
        label_ids=[label.pk for label in syllabus.labels],
        weights=classifier.to_bytes(),
        fingerprint=material.fingerprint(encoder),
        setup=syllabus.digest(encoder),
        labelled=len(message_ids),
        measured=classifier.measured,
        evaluation=evaluation.summary() | {"target_precision": label_set.target_precision} if evaluation else None,
        from_sample=syllabus.from_sample,
    )
    with transaction.atomic():
        lock(label_set)
        version.version = label_set.versions.aggregate(last=Max("version", default=0))["last"] + 1
        version.save()
    if evaluation:
        store_confusions(version, evaluation, message_ids, labelled)
        store_suspects(version, evaluation, message_ids, labelled)
    return version


def _summary(version: TrainedModel) -> Summary:
    figures = version.evaluation or {}
    return {
        "label_set": version.label_set.name,
        "version": version.version,
        "active": version.active,
        "labels": len(version.label_ids),
        "labelled": version.labelled,
        "precision_measured": version.measured,
        **{name: round(value, 4) for name, value in figures.items() if isinstance(value, int | float)},
    }
