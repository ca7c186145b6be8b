"""What a training found out about single messages: the confusion matrix's entries, and probable mistakes."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db import transaction

from core import bulk
from feedback.queue import lock_finished
from intents.models import HeldOut, Suspect, TrainedModel
from learn.classifier import Evaluation
from learn.classifier.selection import probable_mistakes

MAX_SUSPECTS = 500  # More than anyone goes through between two trainings.

Cell = tuple[int | None, int | None]  # The given and the predicted column.


def store_held_out(version: TrainedModel, evaluation: Evaluation, labelled_ids: Sequence[int]) -> None:
    message_ids = [labelled_ids[row] for row in evaluation.rows]
    given = [tuple(np.flatnonzero(row).tolist()) for row in evaluation.truth]
    for rows in bulk.chunks(range(len(message_ids))):
        cells = [(message_ids[row], cell) for row in rows for cell in _cells(given[row], _guess(evaluation, row))]
        with transaction.atomic():
            remaining = lock_finished([message_ids[row] for row in rows])
            entries = ((pk, version.pk, *cell) for pk, cell in cells if pk in remaining)
            bulk.insert(HeldOut, ["message_id", "model_id", "given", "predicted"], entries)

    suspects = []
    for row in probable_mistakes(evaluation.probabilities, given)[:MAX_SUSPECTS].tolist():
        guess = _guess(evaluation, row) or [int(evaluation.probabilities[row].argmax())]
        if set(guess) != set(given[row]):
            suspect = Suspect(model=version, message_id=message_ids[row])
            suspect.given = [version.label_ids[column] for column in given[row]]
            suspect.suggested = [version.label_ids[column] for column in guess]
            suspect.score = float(evaluation.probabilities[row, guess].min())
            suspects.append(suspect)
    with transaction.atomic():
        remaining = lock_finished([suspect.message_id for suspect in suspects])
        Suspect.objects.filter(model__label_set=version.label_set_id).delete()
        Suspect.objects.bulk_create(suspect for suspect in suspects if suspect.message_id in remaining)


def _guess(evaluation: Evaluation, row: int) -> list[int]:
    """The predicted columns, best first."""
    columns: list[int] = np.flatnonzero(evaluation.predicted[row]).tolist()
    return sorted(columns, key=lambda column: -evaluation.probabilities[row, column])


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
