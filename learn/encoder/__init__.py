"""Texts to sentence vectors, on the quickest back end that this machine and this model allow."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Protocol

from learn.arrays import Matrix
from learn.encoder.files import EncoderError, fetch_model, read_bert_layout

__all__ = ["DEFAULT_MODEL", "Encoder", "EncoderError", "find_device", "load_encoder"]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

# OpenVINO's model converter reports each import to Intel. We never convert, and the package works without it.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]


class Encoder(Protocol):
    multilingual: bool

    def encode(self, texts: Sequence[str]) -> Matrix:
        """Return one vector of unit length for each text, as (n, d)."""


def load_encoder(model: str = DEFAULT_MODEL, device: str = "auto") -> Encoder:
    """Load a sentence-transformers model by its Hugging Face name or its folder, on `auto`, `cpu` or `cuda`."""
    folder = fetch_model(model)
    device = find_device(device)
    if device == "cpu" and (layout := read_bert_layout(folder)):
        from learn.encoder.cpu import CpuEncoder

        return CpuEncoder(layout)

    from learn.encoder.pytorch import TorchEncoder

    return TorchEncoder(folder, device)


def find_device(wanted: str) -> str:
    return wanted if wanted != "auto" else "cuda" if has_gpu() else "cpu"


def has_gpu() -> bool:
    # Ask for the driver first: importing PyTorch only to hear "no" costs seconds and hundreds of megabytes.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
