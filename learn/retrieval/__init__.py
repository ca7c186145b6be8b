"""Rank help articles for a message by meaning, by words and by what agents used for similar messages."""

from learn.retrieval.calibration import Calibration
from learn.retrieval.fitting import fit_calibration
from learn.retrieval.history import History
from learn.retrieval.library import Document, Library
from learn.retrieval.passages import split_passages, texts_to_encode
from learn.retrieval.ranker import Match, Ranker

__all__ = [
    "Calibration",
    "Document",
    "History",
    "Library",
    "Match",
    "Ranker",
    "fit_calibration",
    "split_passages",
    "texts_to_encode",
]
