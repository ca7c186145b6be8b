"""Train any kind of model: set rows aside, fit, calibrate on those rows and judge."""

import time
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from learn.arrays import Matrix, Vector
from learn.classifier import Evaluation, TrainingError
from learn.classifier import training as default
from learn.classifier.calibration import surprise
from learn.classifier.curriculum import Curriculum
from learn.classifier.examples import Lessons
from learn.classifier.file import Contents
from learn.classifier.ridge import MAX_EXAMPLES
from learn.models.choice import BEST_MINUTES, Choice
from learn.models.course import Checkpoint, Course, Progress, unwatched
from learn.models.serving import Calibrated, Mix, Model, load_reader, nearness

MIN_EXAMPLES = 20
VALIDATION_RANGE = (100, 1000)  # Within it, a tenth of the examples. Never more than a quarter.
UNFAMILIAR_SHARE = 0.02
MAX_FAMILIAR = 0.5  # Examples that are much alike must not make every new wording a stranger.
MIX_PULL = 1.0  # Towards even belief. It matters only while there are few validation rows.


class Setting(NamedTuple):
    """Where a training runs."""

    encoder: str
    device: str = "cpu"
    begin: Progress = unwatched
    corpus: Sequence[str] = ()  # The stored feedback, for the models that learn word vectors.


class Outcome(NamedTuple):
    model: Model
    evaluation: Evaluation | None
    curve: list[Checkpoint]
    remark: str = ""  # What the training chose by itself.


def train(choice: Choice, curriculum: Curriculum, setting: Setting, test: Lessons | None = None) -> Outcome:
    """The curve follows the `test` rows, or else the validation rows."""
    if choice.name == "default":
        return Outcome(*default.train(curriculum)[:2], [])
    course = _course(choice, curriculum, setting, test)
    partner = default.train(curriculum) if choice.name == "best" else None
    contents = _fitter(choice.name)(course)
    setting.begin("Calibrating", None)
    reader = load_reader(contents, setting.device)

    validation = course.validation
    logits = reader.logits(validation.features())
    weights = curriculum.calibration_weights(len(validation))
    by_default = partner.held_out[-len(validation) :] if partner else None
    mix = fit_mix(logits, by_default, validation.targets, weights, exclusive=curriculum.exclusive)
    probabilities = mix.probabilities(logits, by_default)
    base = contents.settings.get("base", "")
    if partner and not _is_better(probabilities, partner.held_out[-len(validation) :], validation.targets, weights):
        remark = f"The default model alone: fine-tuning {base} added nothing."
        return Outcome(partner.classifier, partner.evaluation, course.curve, remark)

    examples = course.lessons.last(MAX_EXAMPLES).vectors.astype(np.float16).astype(np.float32)
    familiarities = nearness(validation.vectors, examples)
    familiar = min(float(np.quantile(familiarities, UNFAMILIAR_SHARE)), MAX_FAMILIAR)
    confidence, evaluation = curriculum.judge(probabilities, familiarities, familiar)
    joined = partner.classifier if partner and mix.default else None
    remark = base and f"Fine-tuned from {base}{', and joined with the default model' if joined else ''}."
    return Outcome(Calibrated(reader, joined, mix, examples, confidence), evaluation, course.curve, remark)


def _is_better(probabilities: Matrix, by_default: Matrix, targets: Matrix, weights: Vector) -> bool:
    """A draw goes to the default model, which is several times quicker."""
    rows = np.arange(len(targets))
    return bool((targets[rows, probabilities.argmax(axis=1)] - targets[rows, by_default.argmax(axis=1)]) @ weights > 0)


def _course(choice: Choice, curriculum: Curriculum, setting: Setting, test: Lessons | None) -> Course:
    examples = len(curriculum.own) + len(curriculum.shipped)
    if examples < MIN_EXAMPLES or np.count_nonzero(curriculum.counts) < 2:
        raise TrainingError(
            f"The {choice.name} model needs {MIN_EXAMPLES} different labelled messages, with two labels among them. "
            "The default model also learns from fewer."
        )
    held = min(int(np.clip(examples // 10, *VALIDATION_RANGE)), examples // 4)
    if len(curriculum.own) >= MIN_EXAMPLES:  # Beside many shipped examples, all the user's could go to validation.
        held = min(held, len(curriculum.own) // 4)
    lessons = curriculum.lessons()
    validation = lessons.last(held)
    tested = set(test.texts if test else ())
    minutes = choice.minutes or (BEST_MINUTES if choice.name == "best" else inf)
    return Course(
        choice,
        lessons=lessons.take(np.arange(len(lessons) - held)),
        validation=validation,
        test=test or validation,
        corpus=[text for text in dict.fromkeys([*lessons.texts, *setting.corpus]) if text not in tested],
        encoder=setting.encoder,
        device=setting.device,
        seed=curriculum.seed,
        deadline=time.monotonic() + 60 * minutes,
        begin=setting.begin,
    )


def _fitter(name: str) -> Callable[[Course], Contents]:
    """Imported only now, since PyTorch and gensim take seconds."""
    if name == "svm":
        from learn.models.svm import fit
    elif name in ("bert", "best"):
        from learn.models.finetuning import fit
    else:
        from learn.models.network_training import fit
    return fit


def fit_mix(logits: Matrix, by_default: Matrix | None, targets: Matrix, weights: Vector, *, exclusive: bool) -> Mix:
    """The beliefs with the least log loss. None is negative, so a model that does not help gets none."""
    start = np.array([1.0, 0, 0] if by_default is None else [0.5, 0.5, 0])

    def mix_of(numbers: Vector) -> Mix:
        reader, partner, offset = numbers.tolist()
        return Mix(reader, partner, offset, exclusive)

    def loss(numbers: Vector) -> float:
        probabilities = mix_of(numbers).probabilities(logits, by_default)
        moved = numbers - start
        return float(surprise(probabilities, targets, exclusive=exclusive) @ weights + MIX_PULL * moved @ moved / 2)

    least = 0.01 if by_default is None else 0  # Alone, a reader keeps its order of the labels.
    bounds = [(least, None), (0, None), (None, None)]
    return mix_of(minimize(loss, start, bounds=bounds, options={"eps": 1e-3}).x)  # Single precision hides less.
