"""Compare models on a set's own labels. Nothing is stored but the job's summary, and the set's model stays."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from core.jobs import Summary
from feedback.vectors import active_encoder, encode
from intents import material as materials
from intents.labels import find_label_set
from intents.training import refusing, setting_for
from learn.models.choice import Choice

MAX_FOLDS = 10


def compare(name: str, *, models: Sequence[str], folds: int = 0, **options: Any) -> Summary:
    """Split 80:20, or into `folds`. Each model takes those of the `options` that it has."""
    from learn.models.comparison import measure, split_places  # Too heavy for the processes that only serve.

    label_set, encoder = find_label_set(name), active_encoder()
    syllabus = materials.trainable_syllabus(label_set)
    choices = [Choice.of(model, options) for model in dict.fromkeys(models)]
    _, curriculum = materials.curriculum_of(materials.gather(syllabus), encoder)
    setting, encode_texts = setting_for(encoder, syllabus, choices), partial(encode, encoder=encoder)
    with refusing():
        splits = split_places(curriculum, folds)
        figures = [measure(choice, curriculum, splits, setting, encode_texts) for choice in choices]
    return {"label_set": label_set.name, "labelled": len(curriculum.own), "folds": folds, "models": figures}
