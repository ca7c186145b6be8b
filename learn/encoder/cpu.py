"""The encoder on OpenVINO, tuned for CPUs."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import openvino as ov
from tokenizers import Tokenizer

from learn.arrays import Matrix, unit
from learn.encoder.bert_graph import build_graph
from learn.encoder.files import WORD_VECTORS, BertLayout, is_multilingual, mapped_weights

TOKENS_PER_PASS = 512  # Enough to keep a core's matrix units busy, few enough to stay in its cache.
CHARACTERS_PER_TOKEN = 20  # Far above any language's mean: the rest of a text is never read, so it is not split.


class CpuEncoder:
    """Runs one pass on each core at a time. A pass holds texts of one length, so nothing is spent on padding."""

    def __init__(self, layout: BertLayout, *, precision: str | None = None) -> None:
        self.multilingual = is_multilingual(layout.folder)
        self._max_characters = layout.max_tokens * CHARACTERS_PER_TOKEN
        self._tokenizer = Tokenizer.from_file(str(layout.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(layout.max_tokens)

        self._weights = mapped_weights(layout.folder)  # The graph points into these.
        self._words = self._weights[WORD_VECTORS]
        positions = self._weights["embeddings.position_embeddings.weight"][layout.first_position :].astype(np.float32)
        self._positions = positions + self._weights["embeddings.token_type_embeddings.weight"][0]
        graph = build_graph(layout, lambda name: self._weights[name].astype(np.float32, copy=False))

        core = ov.Core()
        # Half precision only where the processor has bfloat16 instructions; OpenVINO would pick float16 on Arm.
        self.precision = precision or (
            "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        )
        settings = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            "INFERENCE_PRECISION_HINT": self.precision,
            "ENABLE_CPU_PINNING": False,
        }
        self._passes = ov.AsyncInferQueue(core.compile_model(graph, "CPU", settings))
        self._passes.set_callback(_collect)
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str]) -> Matrix:
        starts = [text[: self._max_characters] for text in texts]
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(starts)]
        vectors = np.empty((len(texts), self._words.shape[1]), dtype=np.float32)
        with self._lock:
            for rows in _passes(tokens):
                ids = np.array([tokens[row] for row in rows])
                embedded = self._words[ids] + self._positions[: ids.shape[1]]
                self._passes.start_async([embedded], (vectors, rows))
            self._passes.wait_all()
        return unit(vectors)


def _passes(tokens: list[list[int]]) -> Iterator[list[int]]:
    rows_by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        rows_by_length[len(ids)].append(row)
    for length, rows in sorted(rows_by_length.items(), reverse=True):
        size = max(1, TOKENS_PER_PASS // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def _collect(request: ov.InferRequest, destination: tuple[Matrix, list[int]]) -> None:
    vectors, rows = destination
    vectors[rows] = request.get_output_tensor().data
