"""Word vectors through gensim: read from a word2vec or GloVe file, or learned from the stored feedback."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from learn.arrays import unit
from learn.classifier import TrainingError
from learn.models.course import Course
from learn.models.words import PADDING, RESERVED, WORD, Vocabulary, words_of

DIMENSIONS = 300
READ_WORDS = 500_000  # Files list the commonest first. The 3 million of Google News would take 3.6 GB.
SPARE_WORDS = 30_000  # Kept besides those of the lessons, for the messages to come.
WORDS_TO_READ = 3_000_000  # A small corpus is read more often, up to about this many words in all.
PASSES_RANGE = (3, 40)


def vocabulary_for(course: Course) -> Vocabulary:
    """A word of the lessons that has no vector starts at random."""
    known = read_vectors(Path(course.choice.word_vectors)) if course.choice.word_vectors else _learned(course)
    # A cased file's commonest spelling stands for the word.
    rows = {word.lower(): row for row, word in reversed(list(enumerate(known.index_to_key)))}
    spare = [word.lower() for word in known.index_to_key[:SPARE_WORDS] if WORD.fullmatch(word)]
    words = list(dict.fromkeys([*RESERVED, *(w for text in course.lessons.texts for w in words_of(text)), *spare]))

    vectors = np.random.default_rng(course.seed).standard_normal((len(words), known.vector_size), dtype=np.float32)
    if found := [number for number, word in enumerate(words) if word in rows]:
        given = known.vectors[[rows[words[number]] for number in found]]
        vectors[found] = given - given.mean(axis=0)
    vectors[PADDING] = 0
    return Vocabulary(words, unit(vectors))  # Or the common words, whose vectors are long, drown the others.


def read_vectors(path: Path) -> KeyedVectors:
    if not path.is_file():
        raise TrainingError(f"There is no file of word vectors at {path}.")
    try:
        with utils.open(str(path), "rb") as file:
            is_glove = not all(part.isdigit() for part in file.readline(100_000).split())
        vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=".bin" in path.suffixes, no_header=is_glove, limit=READ_WORDS, unicode_errors="ignore"
        )
        if vectors.vector_size < 2 or not np.isfinite(vectors.vectors).all():
            raise ValueError
    except (ValueError, EOFError, OSError) as error:
        raise TrainingError(
            f"{path.name} is not a word2vec or GloVe file. A binary one's name must end in .bin or .bin.gz."
        ) from error
    return vectors


def _learned(course: Course) -> KeyedVectors:
    """Continuous bag of words, as in the paper."""
    model = Word2Vec(vector_size=DIMENSIONS, min_count=1, workers=1, seed=course.seed)
    learn_from(model, documents_of(course), course)
    return model.wv


def documents_of(course: Course) -> list[list[str]]:
    return [words_of(text) or RESERVED for text in course.corpus]


def learn_from(model: Word2Vec, documents: Sequence[Any], course: Course) -> None:
    """Give the model one worker: with more, the same input gives other vectors each time."""
    model.build_vocab(documents)
    passes = int(np.clip(WORDS_TO_READ // model.corpus_total_words, *PASSES_RANGE))
    advance = course.begin("Learning word vectors", passes)

    class Counter(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            advance(1)

    model.train(documents, total_examples=len(documents), epochs=passes, callbacks=[Counter()])
