"""What the benchmarks share: the data folder, its files, their vectors, and a table to print."""

import argparse
import csv
import gzip
import hashlib
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from feedback.cleaning import clean
from learn.arrays import Matrix
from learn.encoder import DEFAULT_MODEL, Encoder, load_encoder

Row = dict[str, str]
VECTOR_CACHE = Path(tempfile.gettempdir()) / "voc-benchmark-vectors"


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the evaluation sets")
    return parser


def read_rows(path: Path) -> list[Row]:
    csv.field_size_limit(2**30)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cleaned_texts(rows: Iterable[Row]) -> list[str]:
    return [clean(row.get("subject", ""), row["text"]).text for row in rows]


@cache
def encoder() -> Encoder:
    return load_encoder()


def vectors_of(texts: Sequence[str]) -> Matrix:
    """Encode once and keep the result on disk, for benchmarks that do not time the encoder."""
    path = VECTOR_CACHE / f"{hashlib.sha256(repr([DEFAULT_MODEL, *texts]).encode()).hexdigest()}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, encoder().encode(texts))
    return np.asarray(np.load(path))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def write_rows(path: Path, rows: Sequence[Row]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
