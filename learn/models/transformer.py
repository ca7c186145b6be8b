"""A fine-tuned transformer as it is served: an encoder's folder, on the encoder's own back ends, and one layer."""

import io
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np

from learn.arrays import Matrix
from learn.classifier import Features
from learn.classifier.file import Arrays, Contents, as_array
from learn.encoder import Encoder, load_encoder

DEFAULT_ENCODER_WEIGHTS = 10.6e6  # Besides its word vectors, which cost nothing to look up.


@dataclass(frozen=True)
class Transformer:
    encoder: Encoder
    stored: Contents

    @property
    def cost(self) -> float:
        return float(self.stored.settings["weights"] / DEFAULT_ENCODER_WEIGHTS)

    def logits(self, features: Features) -> Matrix:
        return np.asarray(self.encoder.encode(features.texts) @ self.stored.arrays["head"] + self.stored.arrays["bias"])

    def contents(self) -> Contents:
        return self.stored


def stored(folder: Path, head: Matrix, bias: Matrix, *, base: str, weights: int) -> Contents:
    archive = io.BytesIO()
    with ZipFile(archive, "w") as files:
        for path in sorted(folder.rglob("*.*")):
            files.write(path, path.relative_to(folder))
    arrays: Arrays = {"folder": as_array(archive.getvalue()), "head": head, "bias": bias}
    return Contents({"reader": "transformer", "base": base, "weights": weights}, arrays)


def load(contents: Contents, device: str) -> Transformer:
    with TemporaryDirectory() as folder, ZipFile(io.BytesIO(contents.arrays["folder"].data)) as files:
        files.extractall(folder)
        return Transformer(load_encoder(folder, device), contents)
