"""The word networks as they are served. Their forward passes are a few lines, and PyTorch is 300 MB a process."""

from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from scipy.special import expit

from learn.arrays import Matrix, Vector
from learn.classifier import Features
from learn.classifier.file import Contents
from learn.models.words import Vocabulary


@dataclass(frozen=True)
class WordReader:
    vocabulary: Vocabulary
    weights: dict[str, Matrix]  # Under PyTorch's names.
    stored: Contents

    cost = 0.2

    def logits(self, features: Features) -> Matrix:
        texts = [self.vocabulary.vectors[numbers] for numbers in self.vocabulary.numbered(features.texts)]
        is_cnn = self.stored.settings["name"] == "cnn"
        states = np.tanh([self._strongest(words) for words in texts]) if is_cnn else self._last_states(texts)
        return np.asarray(states @ self.weights["head.weight"].T + self.weights["head.bias"])

    def contents(self) -> Contents:
        return self.stored

    def _strongest(self, words: Matrix) -> Vector:
        """Each filter's maximum over a text."""
        found = []
        for number in takewhile(lambda number: f"filters.{number}.bias" in self.weights, count()):
            filters = self.weights[f"filters.{number}.weight"]
            width = filters.shape[2]
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(words, [(width - 1,) * 2, (0, 0)]), width, axis=0)
            found.append(
                np.tensordot(windows, filters, ((1, 2), (1, 2))).max(axis=0) + self.weights[f"filters.{number}.bias"]
            )
        return np.concatenate(found)

    def _last_states(self, texts: list[Matrix]) -> Matrix:
        own, recurrent = self.weights["cell.weight_ih_l0"], self.weights["cell.weight_hh_l0"]
        bias = self.weights["cell.bias_ih_l0"] + self.weights["cell.bias_hh_l0"]
        lengths = np.array(list(map(len, texts)))
        inputs, starts = np.concatenate([words @ own.T for words in texts]) + bias, lengths.cumsum() - lengths
        states, cells = np.zeros((2, len(texts), recurrent.shape[1]), dtype=np.float32)
        for place in range(lengths.max()):
            rows = np.flatnonzero(lengths > place)
            gates = inputs[starts[rows] + place] + states[rows] @ recurrent.T
            if self.stored.settings["name"] == "rnn":
                states[rows] = np.tanh(gates)
            else:
                taken, kept, offered, shown = np.split(gates, 4, axis=1)
                cells[rows] = expit(kept) * cells[rows] + expit(taken) * np.tanh(offered)
                states[rows] = expit(shown) * np.tanh(cells[rows])
        return np.asarray(states)


def load(contents: Contents, device: str) -> WordReader:
    weights = {name: array.astype(np.float32) for name, array in contents.arrays.items()}
    return WordReader(Vocabulary(contents.settings["words"], weights["words.weight"]), weights, contents)
