"""The encoder on PyTorch: for a GPU, and for models that the CPU path does not know."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from learn.arrays import Matrix, unit
from learn.encoder.files import is_multilingual

GPU_BATCH_SIZE = 256
CPU_BATCH_SIZE = 16  # Padding costs a CPU more than small batches do.


class TorchEncoder:
    def __init__(self, folder: Path, device: str) -> None:
        self.multilingual = is_multilingual(folder)
        self._model = SentenceTransformer(str(folder), device=device, local_files_only=True).float()
        self._batch_size = GPU_BATCH_SIZE if device == "cuda" else CPU_BATCH_SIZE
        self._lock = threading.Lock()  # Each call reconfigures the tokenizer.

    def encode(self, texts: Sequence[str]) -> Matrix:
        if not texts:
            return self.encode([""])[:0]
        with self._lock:
            vectors = self._model.encode(list(texts), batch_size=self._batch_size, show_progress_bar=False)
        return unit(np.asarray(vectors, dtype=np.float32))
