"""The one interface of all models, and the calibration that every kind but the default shares."""

from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from learn.arrays import Matrix, Vector
from learn.classifier import Classifier, Features, Scores
from learn.classifier.file import Contents, pack, unpack
from learn.classifier.model import Confidence

LEAST_PROBABILITY = 1e-6


class Model(Protocol):
    @property
    def confidence(self) -> Confidence: ...

    @property
    def cost(self) -> float:
        """About how many passes of the default encoder a text costs it."""

    def predict(self, features: Features) -> Scores: ...

    def contents(self) -> Contents: ...


class Reader(Protocol):
    """What differs between the kinds. Its module has `load(contents, device)`, and is imported only when needed."""

    @property
    def cost(self) -> float: ...

    def logits(self, features: Features) -> Matrix:
        """A score for each text and label (n, k), to go through a softmax."""

    def contents(self) -> Contents:
        """The settings name the module, as `reader`."""


class Mix(NamedTuple):
    """How far the reader and the default model are believed."""

    reader: float
    default: float
    offset: float
    exclusive: bool

    def probabilities(self, logits: Matrix, by_default: Matrix | None) -> Matrix:
        evidence = self.reader * log_softmax(logits, axis=1) + self.offset
        if by_default is not None:
            bounded = by_default.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
            evidence += self.default * (np.log(bounded) if self.exclusive else logit(bounded))
        return np.asarray(softmax(evidence, axis=1) if self.exclusive else expit(evidence))


def nearness(vectors: Matrix, examples: Matrix) -> Vector:
    """Each text's cosine to the nearest example. A network is sure of texts that are like nothing it has seen."""
    return np.asarray((vectors @ examples.T).max(axis=1))


@dataclass(frozen=True)
class Calibrated:
    reader: Reader
    default: Classifier | None
    mix: Mix
    examples: Matrix
    confidence: Confidence

    @property
    def cost(self) -> float:
        return self.reader.cost

    def predict(self, features: Features) -> Scores:
        by_default = self.default.predict(features).probabilities if self.default else None
        probabilities = self.mix.probabilities(self.reader.logits(features), by_default)
        return Scores(probabilities, self.confidence.judge(probabilities, nearness(features.vectors, self.examples)))

    def contents(self) -> Contents:
        parts = {"reader": self.reader.contents()} | ({"default": self.default.contents()} if self.default else {})
        settings = {name: part.settings for name, part in parts.items()}
        arrays = {f"{name}/{key}": array for name, part in parts.items() for key, array in part.arrays.items()}
        return Contents(
            {"parts": settings, "mix": self.mix._asdict(), "confidence": self.confidence._asdict()},
            arrays | {"examples": self.examples.astype(np.float16)},
        )


def write_model(model: Model) -> bytes:
    return pack(model.contents())


def read_model(data: bytes | memoryview, device: str = "cpu") -> Model:
    settings, arrays = contents = unpack(data)
    if "parts" not in settings:
        return Classifier.of(contents)
    parts = {name: Contents(own, {}) for name, own in settings["parts"].items()}
    for path, array in arrays.items():
        name, _, key = path.partition("/")
        if key:
            parts[name].arrays[key] = array
    return Calibrated(
        load_reader(parts["reader"], device),
        Classifier.of(parts["default"]) if "default" in parts else None,
        Mix(**settings["mix"]),
        arrays["examples"].astype(np.float32),
        Confidence(**settings["confidence"]),
    )


def load_reader(contents: Contents, device: str) -> Reader:
    reader: Reader = import_module(f"learn.models.{contents.settings['reader']}").load(contents, device)
    return reader
