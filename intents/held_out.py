"""What a training found out about single messages: the confusion matrix's entries, and probable mistakes."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db import transaction

from core import bulk
from feedback.queue import lock_finished
from intents.models import HeldOut, Suspect, TrainedModel
from learn.arrays import Mask, Vector
from learn.classifier import Evaluation, Examples
from learn.classifier.selection import probable_mistakes

MAX_SUSPECTS = 500  # More than anyone goes through between two trainings.
LIKELY = 0.5  # Besides the best label, a fix offers each that is likelier than not.

Cell = tuple[int | None, int | None]  # The given and the predicted column.


def store_confusions(
    version: TrainedModel, evaluation: Evaluation, message_ids: Sequence[int], labelled: Examples
) -> None:
    """`message_ids` belong to the rows of `labelled`."""
    for chunk in bulk.chunks(enumerate(evaluation.rows.tolist())):
        cells = [
            (message_ids[row], cell)
            for place, row in chunk
            for cell in _cells(
                labelled.labels[row], _best_first(evaluation.predicted[place], evaluation.probabilities[place])
            )
        ]
        with transaction.atomic():
            remaining = lock_finished([message_ids[row] for _, row in chunk])
            entries = ((pk, version.pk, *cell) for pk, cell in cells if pk in remaining)
            bulk.insert(HeldOut, ["message_id", "model_id", "given", "predicted"], entries)


def store_suspects(
    version: TrainedModel, evaluation: Evaluation, message_ids: Sequence[int], labelled: Examples
) -> None:
    """They replace those of the set's earlier versions."""
    rows = np.concatenate([evaluation.rows, evaluation.other_rows])
    probabilities = np.concatenate([evaluation.probabilities, evaluation.other_probabilities])
    suspects = []
    for place in probable_mistakes(probabilities, [labelled.labels[row] for row in rows])[:MAX_SUSPECTS]:
        scores, given = probabilities[place], labelled.labels[rows[place]]
        guess = _best_first(scores >= min(scores.max(), LIKELY), scores)[: None if evaluation.multi_label else 1]
        if set(guess) != set(given):
            suspect = Suspect(model=version, message_id=message_ids[rows[place]], score=float(scores[guess].min()))
            suspect.given = [version.label_ids[column] for column in given]
            suspect.suggested = [version.label_ids[column] for column in guess]
            suspects.append(suspect)
    with transaction.atomic():
        remaining = lock_finished([suspect.message_id for suspect in suspects])
        Suspect.objects.filter(model__label_set=version.label_set_id).delete()
        Suspect.objects.bulk_create(suspect for suspect in suspects if suspect.message_id in remaining)


def _best_first(chosen: Mask, scores: Vector) -> list[int]:
    columns: list[int] = np.flatnonzero(chosen).tolist()
    return sorted(columns, key=lambda column: -scores[column])


def _cells(given: Sequence[int], predicted: Sequence[int]) -> Iterator[Cell]:
    """Each label is entered once, so that the matrix's rows and columns add up to the figures by label."""
    added = [column for column in predicted if column not in given]
    for column in given:
        if column in predicted:
            yield column, column
        else:
            yield column, added.pop(0) if added else None
    for column in added:
        yield None, column
