"""One training, as every kind of model but the default sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from learn.classifier.examples import Lessons
from learn.models.choice import Choice

# Announces a stage with its number of steps, and returns the function that counts them. That may raise, to cancel.
Progress = Callable[[str, int | None], Callable[[int], None]]


def unwatched(stage: str, steps: int | None) -> Callable[[int], None]:
    return lambda count: None


class Checkpoint(NamedTuple):
    epoch: float
    train: float  # The accuracy on the batches since the last checkpoint.
    test: float


@dataclass(frozen=True)
class Course:
    choice: Choice
    lessons: Lessons
    validation: Lessons
    test: Lessons  # Only for the curve: nothing is decided on it.
    corpus: list[str]  # Every text that word vectors may be learned from.
    encoder: str
    device: str
    seed: int
    deadline: float  # On the monotonic clock.
    begin: Progress
    curve: list[Checkpoint] = field(default_factory=list)
