"""Which version of a set's model answers: activating, pinning, holding back and pruning."""

from math import sqrt

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core import jobs, state
from core.errors import Refusal
from feedback.vectors import active_encoder
from intents.labels import lock, successors
from intents.models import HeldOut, LabelSet, TrainedModel
from intents.predictions import MODELS, load_model

KEPT_VERSIONS = 5  # The newest, besides the active one. Older ones keep their figures and lose their weights.
TOLERATED_LOSS = 0.02


def active_version(label_set: LabelSet) -> TrainedModel | None:
    return label_set.versions.filter(active=True).defer("weights").first()


def obstacle_to(version: TrainedModel) -> str:
    """Why this version cannot answer, or nothing if it can."""
    if version.file == TrainedModel.File.PRUNED:
        return "Its weights are no longer kept."
    if version.file == TrainedModel.File.UNREADABLE:
        return "Its file cannot be read."
    if version.encoder != active_encoder():
        return "It was trained with an earlier encoder."
    successor = successors(version.label_set_id)
    if len({successor[pk] for pk in version.label_ids if pk in successor}) < 2:
        return "Fewer than two of its labels are still in use."
    return ""


@transaction.atomic
def activate(version: TrainedModel) -> None:
    """Let this version answer from now on. A pin on another one goes."""
    lock(version.label_set)
    version.refresh_from_db(fields=["file", "active", "used_since"])
    if obstacle := obstacle_to(version):
        raise Refusal(f"{version} cannot be used. {obstacle}")
    if not version.active:
        version.label_set.versions.filter(active=True).update(active=False, pinned=False)
        version.active, version.used_since = True, timezone.now()
        version.save(update_fields=["active", "used_since"])
        state.touch(MODELS)


@transaction.atomic
def activate_unless_held_back(version: TrainedModel, *, scheduled: bool) -> None:
    """A pinned version stays for as long as it can answer. The schedule also leaves a clearly better one in place."""
    lock(version.label_set)
    current = active_version(version.label_set)
    is_held_back = current and (current.pinned or (scheduled and _is_worse(version, current)))
    if current is None or not is_held_back or obstacle_to(current):
        activate(version)


def pin(version: TrainedModel) -> None:
    """Use this version, an earlier one too, until a person unpins it."""
    if version.file == TrainedModel.File.KEPT:
        load_model(version)  # A file that turns out to be unreadable is marked, and refused below.
    with transaction.atomic():
        if not version.active:
            jobs.enqueue("retag", version.label_set.name)
        activate(version)
        version.label_set.versions.filter(pk=version.pk).update(pinned=True)


@transaction.atomic
def unpin(label_set: LabelSet) -> None:
    if label_set.versions.filter(pinned=True).update(pinned=False):
        jobs.enqueue("train", label_set.name, scheduled=True)


def prune(label_set: LabelSet) -> None:
    with transaction.atomic():
        lock(label_set)
        kept = label_set.versions.exclude(file=TrainedModel.File.PRUNED)
        newest = list(kept.order_by("-version").values_list("pk", flat=True)[:KEPT_VERSIONS])
        discard(kept.filter(active=False).exclude(pk__in=newest))


@transaction.atomic
def discard(versions: QuerySet[TrainedModel]) -> None:
    """They lose their weights, and keep their figures."""
    if versions.filter(active=True).exists():
        state.touch(MODELS)
    HeldOut.objects.filter(model__in=versions.values("pk")).delete()
    versions.update(weights=b"", file=TrainedModel.File.PRUNED, active=False, pinned=False)


def _is_worse(version: TrainedModel, current: TrainedModel) -> bool:
    """The two were measured on different rows, so a lucky figure from a few must not block all later versions."""
    if version.setup != current.setup or not (version.evaluation and current.evaluation):
        return False
    figures = [(v["accuracy_at_1"], v["held_out"]) for v in (current.evaluation, version.evaluation)]
    noise = 2 * sqrt(sum(_variance(accuracy, rows) for accuracy, rows in figures))
    return bool(figures[0][0] - figures[1][0] > max(TOLERATED_LOSS, noise))


def _variance(accuracy: float, rows: int) -> float:
    """With two right and two wrong rows added (Agresti and Coull), so that ten out of ten is no certainty."""
    share = (accuracy * rows + 2) / (rows + 4)
    return share * (1 - share) / (rows + 4)
