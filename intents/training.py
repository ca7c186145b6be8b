"""Train a label set's model, and decide which version answers."""

from django.db import transaction
from django.db.models import Max

from core import jobs, progress, state
from core.errors import Refusal
from core.jobs import Summary
from feedback.vectors import active_encoder
from intents import material as materials
from intents.labels import find_label_set
from intents.models import LabelSet, TrainedModel
from intents.predictions import MODELS, refresh_predictions
from intents.shipped import DEFINITIONS
from learn.classifier import TrainingError

MIN_NEW_LABELS = 10
MIN_NEW_SHARE = 0.05
TOLERATED_LOSS = 0.02  # Two versions are measured on different rows, so a smaller drop is noise.


def train(name: str, *, scheduled: bool = False) -> Summary:
    """Train, evaluate, activate, and update the stored predictions."""
    label_set = find_label_set(name)
    current = label_set.versions.filter(active=True).first()
    version = train_version(label_set, active_encoder())
    if not (scheduled and current and _is_worse(version, current)):
        activate(version)
        refresh_predictions(version)
    return _summary(version)


def train_version(label_set: LabelSet, encoder: str) -> TrainedModel:
    """A model for the set as it is now: a new version, unless one was trained on just the same."""
    from learn.classifier import training  # Too heavy for the processes that only serve.

    material = materials.gather(label_set)
    if len(material.labels) < 2:
        raise Refusal(f"Training needs at least two labels, and {label_set} has {len(material.labels)}.")
    fingerprint = material.fingerprint(encoder)
    if same := label_set.versions.filter(fingerprint=fingerprint).first():
        return same

    progress.begin(f"Training {label_set}")
    message_ids, labelled = materials.labelled_examples(material, encoder)
    try:
        classifier, evaluation = training.train(
            label_count=len(material.labels),
            definitions=materials.definition_examples(material, encoder),
            labelled=labelled,
            shipped=materials.encoded_shipped(material, encoder),
            unlabelled=materials.unlabelled_features(material, encoder),
            multi_label=label_set.multi_label,
            target_precision=label_set.target_precision,
        )
    except TrainingError as error:
        raise Refusal(str(error)) from error
    return label_set.versions.create(
        version=label_set.versions.aggregate(last=Max("version", default=0))["last"] + 1,
        encoder=encoder,
        label_ids=[label.pk for label in material.labels],
        weights=classifier.to_bytes(),
        fingerprint=fingerprint,
        labelled=len(message_ids),
        measured=classifier.measured,
        evaluation=evaluation.summary() if evaluation else None,
        from_sample=material.from_sample,
    )


def activate(version: TrainedModel) -> None:
    with transaction.atomic():
        version.label_set.versions.filter(active=True).update(active=False)
        version.active = True
        version.save(update_fields=["active"])
        state.touch(MODELS)


def train_shipped_sets() -> None:
    """Give `intent` and `sentiment` their first models, so that no message goes without."""
    for label_set in LabelSet.objects.filter(name__in=DEFINITIONS, versions=None):
        jobs.run_now("train", train, label_set.name)


def is_due(label_set: LabelSet) -> bool:
    """Whether the labels have changed, or enough messages have been labelled, since the last training."""
    material = materials.gather(label_set)
    latest = label_set.versions.defer("weights").order_by("version").last()
    if len(material.labels) < 2:
        return False
    if latest is None or latest.label_ids != [label.pk for label in material.labels]:
        return True
    return abs(len(material.verdicts) - latest.labelled) >= max(MIN_NEW_LABELS, MIN_NEW_SHARE * latest.labelled)


def _is_worse(version: TrainedModel, current: TrainedModel) -> bool:
    if version.label_ids != current.label_ids or not (version.evaluation and current.evaluation):
        return False
    return bool(version.evaluation["accuracy_at_1"] < current.evaluation["accuracy_at_1"] - TOLERATED_LOSS)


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
