"""Gather what a label set's model learns from."""

import hashlib
from dataclasses import dataclass

import numpy as np

from feedback.cleaning import clean
from feedback.models import Message
from feedback.vectors import encode, load_encoded
from intents.models import Annotation, Label, LabelSet
from intents.shipped import shipped_examples
from intents.verdicts import Verdict, verdicts_from
from learn.classifier import Examples, Features, definition_texts

MAX_UNLABELLED = 20_000


@dataclass(frozen=True)
class Material:
    """Everything but the vectors, so that it is cheap to see whether anything has changed."""

    label_set: LabelSet
    labels: list[Label]
    verdicts: dict[int, Verdict]  # By message id.
    corrected: set[int]  # Messages that were labelled because the model was wrong, and so cannot measure it.
    shipped: list[tuple[str, str]]
    unlabelled_ids: list[int]
    from_sample: bool

    def fingerprint(self, encoder: str) -> str:
        labels = [(label.pk, label.name, label.description) for label in self.labels]
        settings = (encoder, self.label_set.multi_label, self.label_set.target_precision)
        parts = (settings, labels, sorted(self.verdicts.items()), self.shipped, self.unlabelled_ids)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def columns(self) -> dict[int, int]:
        return {label.pk: column for column, label in enumerate(self.labels)}


def gather(label_set: LabelSet) -> Material:
    """A set learns from the sample company only while all its labels are the sample's."""
    own_labels = list(label_set.labels.filter(from_sample=False).order_by("pk"))
    labels = own_labels or list(label_set.labels.order_by("pk"))
    from_sample = not own_labels
    label_ids = {label.pk for label in labels}

    annotations = label_set.annotations.filter(message__source__is_sample=from_sample, message__status="done")
    verdicts = {
        message: verdict for (message, _), verdict in verdicts_from(annotations).items() if label_ids >= set(verdict)
    }
    corrected = set(annotations.filter(origin=Annotation.Origin.CORRECTION).values_list("message", flat=True))

    shipped_names = {label.shipped_as for label in labels}
    shipped = [(text, name) for text, name in shipped_examples(label_set.name) if name in shipped_names]
    unlabelled = Message.objects.filter(source__is_sample=from_sample, status="done").exclude(
        annotations__label_set=label_set
    )
    unlabelled_ids = [] if shipped else list(unlabelled.order_by("-pk").values_list("pk", flat=True)[:MAX_UNLABELLED])
    return Material(label_set, labels, verdicts, corrected, shipped, unlabelled_ids, from_sample)


def definition_examples(material: Material, encoder: str) -> Examples:
    pairs = [
        (text, (column,))
        for column, label in enumerate(material.labels)
        for text in definition_texts(label.name, label.description)
    ]
    texts = [text for text, _ in pairs]
    return Examples(texts, encode(texts, encoder), [columns for _, columns in pairs])


def labelled_examples(material: Material, encoder: str) -> tuple[list[int], Examples]:
    """The labelled messages' ids, and the examples in the same order."""
    ids, texts, vectors = load_encoded(material.verdicts, encoder)
    columns = material.columns()
    labels = [tuple(columns[label_id] for label_id in material.verdicts[pk]) for pk in ids]
    return ids, Examples(texts, vectors, labels, np.array([pk not in material.corrected for pk in ids], dtype=bool))


def encoded_shipped(material: Material, encoder: str) -> Examples | None:
    if not material.shipped:
        return None
    columns = {label.shipped_as: column for column, label in enumerate(material.labels)}
    texts = [clean("", text).text or text for text, _ in material.shipped]
    return Examples(texts, encode(texts, encoder), [(columns[name],) for _, name in material.shipped])


def unlabelled_features(material: Material, encoder: str) -> Features | None:
    _, texts, vectors = load_encoded(material.unlabelled_ids, encoder)
    return Features(texts, vectors) if texts else None
