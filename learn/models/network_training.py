"""The intent paper's three networks on word vectors, with its settings. `networks` serves what this trains."""

import torch
from torch import Tensor, nn

from learn.arrays import Matrix
from learn.classifier.file import Contents
from learn.models.course import Course
from learn.models.loop import Network, Regime, teach
from learn.models.words import PADDING, UNKNOWN

EPOCHS = 150
# Past its best epoch a network only learns its lessons by heart. It gets so many epochs and steps to do better.
PATIENT_EPOCHS, PATIENT_STEPS = 4, 100
BATCH_SIZE = 64
FILTERS = 128
FILTER_WIDTHS = (3, 4, 5)
LSTM_STATE = 10
RECURRENT_RATE = 0.01
# The paper leaves these open.
RNN_STATE = 32
FORGET_BIAS = 3.0
RNN_INPUT_SCALE = 0.1
WORD_RATE = 0.002  # Any faster, and the vectors of rare words learn their sentences by heart.
CNN_RATE = 0.001
DROPOUT = 0.5
HIDDEN_WORDS = 0.15


class WordNetwork(Network):
    padding = PADDING

    def __init__(self, vectors: Matrix, width: int, label_count: int) -> None:
        super().__init__()
        self.words = nn.Embedding(len(vectors), vectors.shape[1], padding_idx=PADDING, _weight=torch.tensor(vectors))
        self.head = nn.Linear(width, label_count)
        self.dropout = nn.Dropout(DROPOUT)

    def read(self, numbers: Tensor, mask: Tensor) -> Tensor:
        """In training some words are hidden, or the network would never learn what to make of an unknown one."""
        if self.training:
            numbers = numbers.masked_fill(mask & (torch.rand(mask.shape, device=mask.device) < HIDDEN_WORDS), UNKNOWN)
        vectors: Tensor = self.words(numbers)
        return vectors


class Recurrent(WordNetwork):
    """One direction; the state after the last word decides."""

    def __init__(self, vectors: Matrix, label_count: int, cell: type[nn.RNN | nn.LSTM], state: int) -> None:
        super().__init__(vectors, state, label_count)
        self.cell = cell(vectors.shape[1], state, batch_first=True)
        # They start out remembering: from a random start, the first words are lost long before the last is read.
        weights = self.cell.state_dict()
        if cell is nn.LSTM:
            weights["bias_hh_l0"][state : 2 * state] = FORGET_BIAS
        else:
            weights["weight_hh_l0"][:] = torch.eye(state)
            weights["weight_ih_l0"] *= RNN_INPUT_SCALE

    def forward(self, numbers: Tensor, mask: Tensor) -> Tensor:
        states, _ = self.cell(self.dropout(self.read(numbers, mask)))
        logits: Tensor = self.head(states[torch.arange(len(states)), mask.sum(dim=1) - 1])
        return logits


class Convolutional(WordNetwork):
    """Wide convolutions, so that a text shorter than a filter is still read, then each filter's maximum."""

    def __init__(self, vectors: Matrix, label_count: int) -> None:
        super().__init__(vectors, FILTERS * len(FILTER_WIDTHS), label_count)
        self.filters = nn.ModuleList(nn.Conv1d(vectors.shape[1], FILTERS, w, padding=w - 1) for w in FILTER_WIDTHS)

    def forward(self, numbers: Tensor, mask: Tensor) -> Tensor:
        words = self.read(numbers, mask).transpose(1, 2)
        strongest = []
        for width, filters in zip(FILTER_WIDTHS, self.filters, strict=True):
            within = nn.functional.pad(mask, (width - 1, 0), value=True)  # Or a batch's padding would have a say.
            strongest.append(filters(words).masked_fill(~within[:, None], -torch.inf).max(dim=2).values)
        logits: Tensor = self.head(self.dropout(torch.cat(strongest, dim=1).tanh()))
        return logits


def build(name: str, vectors: Matrix, label_count: int) -> WordNetwork:
    if name == "cnn":
        return Convolutional(vectors, label_count)
    if name == "lstm":
        return Recurrent(vectors, label_count, nn.LSTM, LSTM_STATE)
    return Recurrent(vectors, label_count, nn.RNN, RNN_STATE)


def fit(course: Course) -> Contents:
    from learn.models.word_vectors import vocabulary_for

    name, vocabulary = course.choice.name, vocabulary_for(course)
    torch.manual_seed(course.seed)
    network = build(name, vocabulary.vectors, course.lessons.targets.shape[1])
    rate = CNN_RATE if name == "cnn" else RECURRENT_RATE
    patience = max(PATIENT_EPOCHS, PATIENT_STEPS * BATCH_SIZE // len(course.lessons))
    regime = Regime(course.choice.epochs or EPOCHS, BATCH_SIZE, rate, patience, WORD_RATE)
    teach(network, vocabulary.numbered, regime, course)
    return contents_of(name, vocabulary.words, network)


def contents_of(name: str, words: list[str], network: WordNetwork) -> Contents:
    arrays = {key: weights.half().cpu().numpy() for key, weights in network.state_dict().items()}
    return Contents({"reader": "networks", "name": name, "words": words}, arrays)
