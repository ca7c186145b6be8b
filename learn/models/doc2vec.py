"""Doc2Vec's distributed bag of words, as features for the SVM."""

import threading
from collections.abc import Sequence

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument, train_document_dbow

from learn.arrays import Matrix, unit
from learn.classifier.file import Contents
from learn.models.course import Course
from learn.models.word_vectors import documents_of, learn_from
from learn.models.words import words_of

SETTINGS = {"dm": 0, "vector_size": 100, "min_count": 1, "workers": 1}
RATES = np.linspace(0.05, 0.001, 30)


class Paragraphs:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        counts = contents.settings["counts"]
        self._model = Doc2Vec(**SETTINGS)
        self._model.build_vocab_from_freq(counts)
        rows = [self._model.wv.key_to_index[word] for word in counts]
        self._model.syn1neg[rows] = contents.arrays["word_outputs"]
        self._lock = threading.Lock()

    @classmethod
    def learned(cls, course: Course) -> "Paragraphs":
        model = Doc2Vec(**SETTINGS, seed=course.seed)
        learn_from(model, [TaggedDocument(words, [row]) for row, words in enumerate(documents_of(course))], course)
        counts = {word: int(model.wv.get_vecattr(word, "count")) for word in model.wv.index_to_key}
        return cls(Contents({"counts": counts}, {"word_outputs": model.syn1neg.astype(np.float16)}))

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """As gensim's `infer_vector`, but from a fixed start and seed, so that a text always gets the same answer."""
        vectors = np.zeros((len(texts), self._model.vector_size), dtype=np.float32)
        frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, dtype=np.float32)}
        with self._lock:
            for row, words in enumerate(map(words_of, texts)):
                self._model.random.seed(0)
                for rate in RATES:
                    train_document_dbow(self._model, words, [row], rate, doctag_vectors=vectors, **frozen)
        return unit(vectors)
