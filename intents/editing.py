"""Change labels and label sets without losing work. Jobs then bring predictions, tags and models into line."""

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q

from core import bulk, jobs, state
from core.errors import Refusal
from feedback.models import Source
from intents.labels import labels_by_spelling, lock, make_own, spelling
from intents.models import Annotation, HeldOut, Label, LabelSet, Prediction, Tag
from intents.predictions import MODELS
from intents.retraining import retrain_if_due

MODEL_JOBS = ("train", "retag")


@transaction.atomic
def edit_label(label: Label, *, name: str, description: str) -> None:
    lock(label.label_set)
    other = labels_by_spelling(label.label_set).get(spelling(name))
    if other and other != label and spelling(other.name) == spelling(name):
        advice = "it is retired, and can be restored" if other.retired else "merge the two instead"
        raise Refusal(f'There is a label "{other}" already; {advice}.')
    _take_names(label, [label.name, name])
    label.name, label.description = name, description
    label.former_names = [former for former in label.former_names if spelling(former) != spelling(name)]
    label.save(update_fields=["name", "description", "former_names"])
    retrain_if_due(label.label_set)


@transaction.atomic
def merge_label(label: Label, target: Label) -> None:
    """Every answer and tag of `label` becomes one of `target`."""
    lock(label.label_set)
    if label.label_set.labels.filter(pk__in=[label.pk, target.pk]).count() != 2:
        raise Refusal("Choose two labels of this set that are in use.")
    same_vote = {name: OuterRef(name) for name in ("message", "label_set", "rater", "origin")}
    label.annotations.filter(Exists(Annotation.objects.filter(label=target, **same_vote))).delete()
    label.annotations.update(label=target)
    label.tags.filter(Exists(Tag.objects.filter(label=target, message=OuterRef("message")))).delete()
    label.tags.update(label=target)

    Label.with_retired.filter(Q(pk=label.pk) | Q(merged_into=label)).update(retired=True, merged_into=target)
    _take_names(target, [*label.former_names, label.name])
    target.save(update_fields=["former_names"])
    if not label.from_sample:
        make_own([target.pk])
    _follow_up(label.label_set)


@transaction.atomic
def retire_label(label: Label) -> None:
    """It is no longer offered, predicted or counted. Its answers are kept."""
    lock(label.label_set)
    Label.objects.filter(pk=label.pk).update(retired=True)
    label.tags.all().delete()
    _follow_up(label.label_set)


@transaction.atomic
def restore_label(label: Label) -> None:
    lock(label.label_set)
    Label.with_retired.filter(pk=label.pk, merged_into=None).update(retired=False)
    _follow_up(label.label_set)


@transaction.atomic
def save_label_set(label_set: LabelSet) -> None:
    """Store a new set, or changed settings."""
    if LabelSet.objects.filter(name__iexact=label_set.name).exclude(pk=label_set.pk).exists():
        raise Refusal(f'There is a label set "{label_set}" already.')
    if label_set.pk is None:
        label_set.save()
        return
    lock(label_set)
    before = LabelSet.objects.get(pk=label_set.pk)
    if before.name != label_set.name:
        _check_may_be(before, "renamed")
        Source.objects.filter(label_set__iexact=before.name).update(label_set=label_set.name)
    if before.multi_label and not label_set.multi_label and _has_other_than_single_answers(label_set):
        raise Refusal("Some answers have several labels or none, so the set must go on allowing that.")
    label_set.save(update_fields=["name", "multi_label", "required_annotators", "target_precision"])
    if (before.multi_label, before.required_annotators) != (label_set.multi_label, label_set.required_annotators):
        label_set.last_training = None  # The same answers now add up to other verdicts.
        label_set.save(update_fields=["last_training"])
        jobs.enqueue("retag", label_set.name)
    state.touch(MODELS)
    retrain_if_due(label_set)


def delete_label_set(label_set: LabelSet) -> None:
    _check_may_be(label_set, "deleted")
    with transaction.atomic():
        label_set.versions.update(active=False)
        state.touch(MODELS)
    # The large tables go in chunks, so that other writers get their turns.
    bulk.delete(Prediction.objects.filter(label_set=label_set))
    bulk.delete(HeldOut.objects.filter(model__label_set=label_set))
    bulk.delete(Tag.objects.filter(label__label_set=label_set))
    label_set.delete()


def _take_names(label: Label, names: list[str]) -> None:
    """From now on these names lead to this label alone. The caller saves it."""
    taken = {spelling(name) for name in names}
    for other in Label.with_retired.filter(label_set=label.label_set_id, merged_into=None).exclude(pk=label.pk):
        if taken & set(map(spelling, other.former_names)):
            other.former_names = [name for name in other.former_names if spelling(name) not in taken]
            other.save(update_fields=["former_names"])
    label.former_names = list(dict.fromkeys([*label.former_names, *names]))


def _follow_up(label_set: LabelSet) -> None:
    state.touch(MODELS)  # Workers reload the model, and answer with the labels as they are now.
    jobs.enqueue("retag", label_set.name)
    retrain_if_due(label_set)


def _check_may_be(label_set: LabelSet, fate: str) -> None:
    if label_set.is_shipped:
        raise Refusal(f"{label_set} comes with VoC and cannot be {fate}.")
    if jobs.open_jobs().filter(kind__in=[*MODEL_JOBS, "compare"], target=label_set.name).exists():  # By its name.
        raise Refusal(f"A job is working on {label_set}; it can be {fate} once that has finished.")


def _has_other_than_single_answers(label_set: LabelSet) -> bool:
    answers = label_set.annotations.values("message", "rater", "origin").annotate(size=Count("label"))
    return answers.exclude(size=1).exists()
