from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from learn.arrays import Mask, Matrix
from learn.classifier.features import Features


class ModelFileError(ValueError):
    """A stored model cannot be read."""


class Scores(NamedTuple):
    probabilities: Matrix
    confident: Mask


@dataclass(frozen=True)
class Classifier:
    weights: Matrix
    measured: bool = False

    def predict(self, features: Features) -> Scores:
        odds = np.exp(10 * features.vectors @ self.weights)
        probabilities = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
        return Scores(probabilities, probabilities >= 0.8)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({"weights": np.ascontiguousarray(self.weights)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Classifier":
        try:
            return cls(safetensors.numpy.load(data)["weights"])
        except safetensors.SafetensorError as error:
            raise ModelFileError("The model file is damaged: train the label set again.") from error
