"""Gather what a label set's model learns from."""

import hashlib
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from core.errors import Refusal
from feedback.cleaning import clean
from feedback.models import Message
from feedback.vectors import encode, encode_shipped, load_encoded
from intents.labels import successors
from intents.models import Annotation, Label, LabelSet
from intents.shipped import shipped_digest, shipped_examples
from intents.verdicts import Verdict, verdicts_from
from learn.classifier import Examples, Features, definition_texts
from learn.classifier.curriculum import Curriculum
from learn.classifier.file import FORMAT

MAX_UNLABELLED = 20_000
MAX_CORPUS = 50_000  # The messages that word vectors are learned from.
# The others were labelled because the model was unsure or wrong, and so cannot measure it.
REPRESENTATIVE = (Annotation.Origin.IMPORT, Annotation.Origin.RANDOM)


@dataclass(frozen=True)
class Syllabus:
    """What a model is to tell apart. A label's place in `labels` is its column."""

    label_set: LabelSet
    labels: list[Label]
    shipped_columns: dict[str, int]  # By the label's name in the shipped examples.
    from_sample: bool

    def digest(self, encoder: str) -> str:
        labels = [(label.pk, label.name, label.description) for label in self.labels]
        settings = (encoder, FORMAT, self.label_set.multi_label, self.label_set.target_precision, self.label_set.choice)
        return _digest(settings, labels, self.shipped_columns, shipped_digest(self.label_set.name))

    def messages(self) -> QuerySet[Message]:
        return Message.objects.filter(source__is_sample=self.from_sample, status="done")

    def annotations(self) -> QuerySet[Annotation]:
        return self.label_set.annotations.filter(message__source__is_sample=self.from_sample, message__status="done")


@dataclass(frozen=True)
class Material:
    """Everything but the vectors, so that it is cheap to see whether anything has changed."""

    syllabus: Syllabus
    verdicts: dict[int, Verdict]  # By message id.
    representative: set[int]
    unlabelled_ids: list[int]

    def fingerprint(self, encoder: str) -> str:
        messages = (sorted(self.verdicts.items()), sorted(self.representative), self.unlabelled_ids)
        return _digest(self.syllabus.digest(encoder), messages)


def syllabus_of(label_set: LabelSet) -> Syllabus:
    """A set learns from the sample company only while all its labels are the sample's."""
    own_labels = list(label_set.labels.filter(from_sample=False).order_by("pk"))
    labels = own_labels or list(label_set.labels.order_by("pk"))
    columns = _columns(labels)
    successor = successors(label_set.pk)
    shipped = Label.with_retired.filter(label_set=label_set).exclude(shipped_as="").order_by("pk")
    shipped_columns = {
        label.shipped_as: columns[successor[label.pk]] for label in shipped if successor.get(label.pk) in columns
    }
    return Syllabus(label_set, labels, shipped_columns, from_sample=not own_labels)


def trainable_syllabus(label_set: LabelSet) -> Syllabus:
    syllabus = syllabus_of(label_set)
    if len(syllabus.labels) < 2:
        raise Refusal(f"Training needs at least two labels, and {label_set} has {len(syllabus.labels)}.")
    return syllabus


def gather(syllabus: Syllabus) -> Material:
    label_ids = {label.pk for label in syllabus.labels}
    annotations = syllabus.annotations()
    verdicts = {
        message: verdict for (message, _), verdict in verdicts_from(annotations).items() if label_ids >= set(verdict)
    }
    representative = verdicts.keys() & annotations.filter(origin__in=REPRESENTATIVE).values_list("message", flat=True)
    if syllabus.shipped_columns:
        return Material(syllabus, verdicts, representative, [])
    unlabelled = syllabus.messages().exclude(annotations__label_set=syllabus.label_set).order_by("-pk")
    return Material(syllabus, verdicts, representative, list(unlabelled.values_list("pk", flat=True)[:MAX_UNLABELLED]))


def curriculum_of(material: Material, encoder: str) -> tuple[list[int], Curriculum]:
    """The labelled messages' ids, in the order of the curriculum's `labelled`."""
    syllabus = material.syllabus
    message_ids, labelled = _labelled_examples(material, encoder)
    return message_ids, Curriculum.of(
        label_count=len(syllabus.labels),
        definitions=_definition_examples(syllabus, encoder),
        labelled=labelled,
        shipped=_shipped_examples(syllabus, encoder),
        unlabelled=_unlabelled_features(material, encoder),
        multi_label=syllabus.label_set.multi_label,
        target_precision=syllabus.label_set.target_precision,
    )


def latest_texts(syllabus: Syllabus) -> list[str]:
    return list(syllabus.messages().order_by("-pk").values_list("cleaned", flat=True)[:MAX_CORPUS])


def _definition_examples(syllabus: Syllabus, encoder: str) -> Examples:
    pairs = [
        (text, (column,))
        for column, label in enumerate(syllabus.labels)
        for text in definition_texts(label.name, label.description)
    ]
    texts = [text for text, _ in pairs]
    return Examples(texts, encode(texts, encoder), [columns for _, columns in pairs])


def _labelled_examples(material: Material, encoder: str) -> tuple[list[int], Examples]:
    ids, texts, vectors = load_encoded(material.verdicts, encoder)
    columns = _columns(material.syllabus.labels)
    labels = [tuple(columns[label_id] for label_id in material.verdicts[pk]) for pk in ids]
    return ids, Examples(texts, vectors, labels, np.array([pk in material.representative for pk in ids], dtype=bool))


def _shipped_examples(syllabus: Syllabus, encoder: str) -> Examples | None:
    columns = syllabus.shipped_columns
    examples = [(text, name) for text, name in shipped_examples(syllabus.label_set.name) if name in columns]
    if not examples:
        return None
    texts = [clean("", text).text or text for text, _ in examples]
    return Examples(texts, encode_shipped(texts, encoder), [(columns[name],) for _, name in examples])


def _unlabelled_features(material: Material, encoder: str) -> Features | None:
    _, texts, vectors = load_encoded(material.unlabelled_ids, encoder)
    return Features(texts, vectors) if texts else None


def _columns(labels: list[Label]) -> dict[int, int]:
    return {label.pk: column for column, label in enumerate(labels)}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
