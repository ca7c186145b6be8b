"""Fine-tune a Hugging Face encoder: as the topic paper does for `bert`, and to a time budget for `best`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from torch import Tensor, nn

from learn.arrays import Indices, Matrix
from learn.classifier import TrainingError
from learn.classifier.file import Contents
from learn.encoder.cpu import CHARACTERS_PER_TOKEN
from learn.encoder.files import fetch_model, is_multilingual
from learn.models import transformer
from learn.models.course import Course
from learn.models.loop import Network, Regime, Tokens, half_precision, logits_of, teach

PAPER_BASE = "google-bert/bert-base-uncased"
MAX_TOKENS = 192
PAPER_EPOCHS = 3  # The paper names none, and BERT's authors advise two to four.
BATCH_SIZE = 32
MAX_WEIGHTS = 220_000_000  # The file is one value in the database, and PostgreSQL sends 1 GB at most, as hex.
RATE_BY_WIDTH = 0.03  # Divided by the width: 4e-5 for BERT-base, and twice that for MiniLM.

# `best` takes the large one if it can make MIN_EPOCHS in the time. In equal time, the small one beat MiniLM's six
# layers by three points on SST-2's validation rows, and drew with them on Banking77's.
LARGE_BASE, SMALL_BASE = "FacebookAI/roberta-base", "intfloat/e5-small-v2"
LARGE_WEIGHTS = 85e6  # Besides its word vectors.
MIN_EPOCHS = 2
BEST_EPOCHS = 8
# Of the speed of a plain matrix product, training reaches about this share.
EFFICIENCY = {"cpu": 0.8, "cuda": 0.05}
TOKENS_PER_WORD = 1.3
SAVING_SECONDS = 3

HEAD_ROWS = 300
HEAD_ROWS_PER_LABEL = 6
HEAD_GAIN = 8  # From a ridge score, near 0 or 1, to a logit.


class Tuned(Network):
    """An encoder, its unit sentence vector standardised, and a softmax layer."""

    centre: Tensor
    spread: Tensor

    def __init__(self, base: str, *, mean_pooling: bool) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self.module = modules.Transformer(str(fetch_model(base)), model_kwargs={"dtype": torch.float32})
        self.module.max_seq_length = min(MAX_TOKENS, self.module.max_seq_length)
        self.encoder, self.mean_pooling = self.module.auto_model, mean_pooling
        self.words, self.padding = self.encoder.get_input_embeddings(), self.module.tokenizer.pad_token_id
        self.width = self.encoder.config.hidden_size
        self.head: nn.Module = nn.Identity()
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("spread", torch.ones(1))

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        starts = [text[: MAX_TOKENS * CHARACTERS_PER_TOKEN] for text in texts]
        return list(self.module.tokenizer(starts, truncation=True, max_length=self.module.max_seq_length)["input_ids"])

    def forward(self, numbers: Tensor, mask: Tensor) -> Tensor:
        states = self.encoder(input_ids=numbers, attention_mask=mask).last_hidden_state
        pooled = (states * mask[..., None]).sum(dim=1) if self.mean_pooling else states[:, 0]
        logits: Tensor = self.head((nn.functional.normalize(pooled.float()) - self.centre) / self.spread)
        return logits

    def drop_dropout(self, *, everywhere: bool) -> None:
        """Drawing its masks takes an eighth of a CPU's time, and within attention also rules out the fused kernel."""
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Dropout) and (everywhere or name.endswith("attention.self.dropout")):
                layer.p = 0

    def start_head(self, texts: Sequence[str], targets: Matrix) -> None:
        """Fit the layer to the untouched encoder. From a random one, the first steps would only disturb the encoder."""
        vectors = torch.from_numpy(logits_of(self, self.tokenize(texts)))
        centred = vectors - vectors.mean(dim=0)
        spread = centred.std().clamp(min=1e-6)
        standard = centred / spread
        gram = standard.T @ standard + torch.eye(self.width) * self.width
        weights = torch.linalg.solve(gram, standard.T @ torch.from_numpy(targets))
        self.centre[:], self.spread[:] = vectors.mean(dim=0), spread
        self.head = nn.Linear(self.width, targets.shape[1])
        self.head.load_state_dict({"weight": HEAD_GAIN * weights.T, "bias": torch.zeros(targets.shape[1])})

    def contents(self, base: str) -> Contents:
        self.cpu()
        layer = self.head.state_dict()
        head = (layer["weight"] / self.spread).T
        bias = layer["bias"] - self.centre @ head
        weights = self.encoder.num_parameters(exclude_embeddings=True)
        pooling = modules.Pooling(self.width, "mean" if self.mean_pooling else "cls")
        with TemporaryDirectory() as folder:
            SentenceTransformer(modules=[self.module, pooling], device="cpu").half().save(
                folder, create_model_card=False
            )
            return transformer.stored(Path(folder), head.numpy(), bias.numpy(), base=base, weights=weights)


def fit(course: Course) -> Contents:
    choice, lessons = course.choice, course.lessons
    is_best = choice.name == "best"
    base = choice.base or (affordable_base(course) if is_best else PAPER_BASE)
    course.begin(f"Loading {base}", None)
    torch.manual_seed(course.seed)
    network = Tuned(base, mean_pooling=is_best).to(course.device)
    if network.encoder.num_parameters() > MAX_WEIGHTS:
        raise TrainingError(f"{base} has more than {MAX_WEIGHTS // 10**6} million weights, too many to store.")

    network.drop_dropout(everywhere=is_best)
    sample = lessons.take(_head_rows(lessons.targets))
    start = time.monotonic()
    network.start_head(sample.texts, sample.targets)
    # The validation rows are still to be read, after the loop and within the budget.
    reserve = SAVING_SECONDS + (time.monotonic() - start) * len(course.validation) / len(sample)
    epochs = choice.epochs or (BEST_EPOCHS if is_best else PAPER_EPOCHS)
    regime = Regime(epochs, BATCH_SIZE, RATE_BY_WIDTH / network.width)
    teach(network, network.tokenize, regime, replace(course, deadline=course.deadline - reserve))
    return network.contents(base)


def _head_rows(targets: Matrix) -> Indices:
    """As many of each label, the last ones."""
    each = max(HEAD_ROWS_PER_LABEL, HEAD_ROWS // targets.shape[1])
    return np.unique(np.concatenate([np.flatnonzero(column)[-each:] for column in targets.T]))


def affordable_base(course: Course) -> str:
    if is_multilingual(fetch_model(course.encoder)):
        return course.encoder
    tokens = sum(min(MAX_TOKENS, 2 + TOKENS_PER_WORD * len(text.split())) for text in course.lessons.texts)
    operations = _operations_per_second(course.device) * (course.deadline - time.monotonic())
    # A weight costs a token two operations on the way forward and four on the way back.
    return LARGE_BASE if 6 * LARGE_WEIGHTS * tokens * MIN_EPOCHS < operations else SMALL_BASE


def _operations_per_second(device: str) -> float:
    size = 4096 if device == "cuda" else 1024
    table = torch.ones(size, size, device=device, dtype=half_precision(device))

    def seconds() -> float:
        start = time.perf_counter()
        (table @ table)[0, 0].item()
        return time.perf_counter() - start

    return EFFICIENCY[device] * 2 * size**3 / min(seconds() for _ in range(5))
