"""The one training loop, for the word networks and the transformers alike."""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from math import ceil, inf
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from learn.arrays import Indices, Matrix
from learn.classifier.evaluation import accuracy_at
from learn.classifier.examples import Lessons
from learn.models.course import Checkpoint, Course

Tokens = list[list[int]]

# Texts are sorted by length among so many batches. Padding then costs next to nothing, and batches still vary.
SORTED_BATCHES = 50
TOKENS_PER_PASS = 2048
PROGRESS_STEPS = 1000
CURVE_POINTS = 5
CURVE_SHARE = 0.2  # A checkpoint tests this share of the rows learned before the first, so it costs a few percent.
LEAST_CURVE_ROWS = 50
WARM_UP = 0.06


class Network(nn.Module):
    """Maps token numbers and their mask, both (texts, tokens) and padded at the end, to logits (texts, labels)."""

    words: nn.Embedding
    padding: int


class Regime(NamedTuple):
    """With `patience`, the rate is steady and the best epoch is kept. Without, the rate fades to zero."""

    epochs: int
    batch_size: int
    rate: float
    patience: int | None = None
    word_rate: float | None = None  # If the word vectors have one of their own.


def teach(network: Network, tokenize: Callable[[Sequence[str]], Tokens], regime: Regime, course: Course) -> None:
    """Train until the epochs or the time run out. The checkpoints go to the course's curve."""
    network.to(course.device).train()
    tokens = tokenize(course.lessons.texts)
    # The loss of a message with two labels is that of two training pairs, for the price of one pass.
    targets = torch.from_numpy(course.lessons.targets * course.lessons.weights[:, None]).to(course.device)
    stepper = Stepper(network, regime, course.device)
    epoch_steps = ceil(len(tokens) / regime.batch_size)
    advance = course.begin(f"Training {course.choice.name}", PROGRESS_STEPS)

    def accuracy(lessons: Lessons) -> float:
        return accuracy_at(1, logits_of(network, tokenize(lessons.texts)), lessons.targets > 0)

    start, done, hits, curve_rows = time.monotonic(), 0.0, [], 0
    best_accuracy, best_step, best_weights = -inf, 0, None
    for step, rows in enumerate(_batches(tokens, regime.batch_size, course.seed), start=1):
        fading = min((done + 1 / epoch_steps / regime.epochs) / WARM_UP, (1 - done) / (1 - WARM_UP), 1)
        hits.append(stepper.step([tokens[row] for row in rows], targets[rows], 1 if regime.patience else fading))
        spent = (time.monotonic() - start) / max(course.deadline - start, 1e-9)
        before, done = done, min(1, max(step / epoch_steps / regime.epochs, spent))
        advance(int(done * PROGRESS_STEPS) - int(before * PROGRESS_STEPS))

        is_due = step % epoch_steps == 0 if regime.patience else int(done * CURVE_POINTS) > int(before * CURVE_POINTS)
        if is_due or done == 1:
            curve_rows = curve_rows or max(LEAST_CURVE_ROWS, int(CURVE_SHARE * step * regime.batch_size))
            tested = accuracy(course.test if regime.patience else course.test.last(curve_rows))
            course.curve.append(Checkpoint(step / epoch_steps, torch.cat(hits).float().mean().item(), tested))
            hits = []
            if regime.patience:
                if (validated := accuracy(course.validation)) > best_accuracy:
                    best_accuracy, best_step, best_weights = validated, step, deepcopy(network.state_dict())
                if step - best_step >= regime.patience * epoch_steps:
                    break
            network.train()
        if done == 1:
            break
    if best_weights:
        network.load_state_dict(best_weights)
    network.eval()


class Stepper:
    """Adam in mixed precision where the processor has it, touching only the word vectors that a batch holds."""

    def __init__(self, network: Network, regime: Regime, device: str) -> None:
        self._network, self._device = network, device
        self._rates = regime.rate, regime.word_rate or regime.rate
        network.words.sparse = True
        self._dense = [weights for weights in network.parameters() if weights is not network.words.weight]
        self._optimizers = [
            torch.optim.Adam(self._dense, fused=True),
            torch.optim.SparseAdam([network.words.weight]),
        ]
        self._half = half_precision(device)
        self._scaler = torch.GradScaler(device, enabled=self._half == torch.float16)

    def step(self, tokens: Tokens, targets: Tensor, pace: float) -> Tensor:
        """Learn from one batch, and return which of its texts the network had right."""
        with torch.autocast(self._device, self._half, enabled=self._half is not None):
            logits = self._network(*padded(tokens, self._network.padding, self._device)).float()
        torch.autograd.backward(self._scaler.scale(nn.functional.cross_entropy(logits, targets)))
        for optimizer, rate in zip(self._optimizers, self._rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * pace
            self._scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(self._dense, 1.0, foreach=True)
        for optimizer in self._optimizers:
            self._scaler.step(optimizer)
            optimizer.zero_grad()
        self._scaler.update()
        return targets.gather(1, logits.argmax(dim=1, keepdim=True))[:, 0] > 0


def half_precision(device: str) -> torch.dtype | None:
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None


def _batches(tokens: Tokens, size: int, seed: int) -> Iterator[Indices]:
    """Epoch after epoch, without end."""
    generator = np.random.default_rng(seed)
    lengths = np.array(list(map(len, tokens)))
    while True:
        pools = np.split(generator.permutation(len(tokens)), range(0, len(tokens), size * SORTED_BATCHES)[1:])
        order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
        for start in generator.permutation(range(0, len(order), size)):
            yield order[start : start + size]


def padded(tokens: Tokens, padding: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    lengths = torch.tensor(list(map(len, tokens)))
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    numbers = torch.full(mask.shape, padding)
    numbers[mask] = torch.tensor([number for text in tokens for number in text])
    return numbers.to(device), mask.to(device)


@torch.inference_mode()
def logits_of(network: Network, tokens: Tokens) -> Matrix:
    """What the network puts out for each text, in passes of like lengths."""
    network.eval()
    order = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
    outputs, start = [], 0
    while start < len(order):
        rows = order[start : start + max(1, TOKENS_PER_PASS // len(tokens[order[start]]))]
        outputs.append(network(*padded([tokens[row] for row in rows], network.padding, network.words.weight.device)))
        start += len(rows)
    return np.asarray(torch.cat(outputs).cpu().numpy()[np.argsort(order)])
