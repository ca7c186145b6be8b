"""Each kind of model on a small, clear task. The texts are model-written."""

import subprocess
import sys
import time
from itertools import product

import numpy as np
import pytest
from gensim.models import KeyedVectors
from sklearn.svm import SVC

from learn.arrays import unit
from learn.classifier import Classifier, Examples, Features, TrainingError
from learn.classifier import training as default
from learn.classifier.curriculum import Curriculum
from learn.encoder import DEFAULT_MODEL, load_encoder
from learn.models import network_training, networks, svm
from learn.models.choice import Choice
from learn.models.comparison import measure, split_places
from learn.models.loop import logits_of
from learn.models.serving import read_model, write_model
from learn.models.training import Setting, fit_mix, train
from learn.models.word_vectors import read_vectors
from learn.models.words import words_of

SUBJECTS = [
    ["my invoice is wrong", "I was billed twice", "the invoice lacks tax", "you billed the wrong card"],
    ["my parcel is late", "the courier lost it", "the parcel never came", "no courier called"],
    ["I forgot my password", "the login fails", "reset my password", "the login page hangs"],
]
OPENINGS = ["Hello,", "Hi", "Urgent:", "Sorry but", "Again", "Today", "Dear team,", "Help!", "Oh no", "Well"]
FRESH = ["Please look at this invoice", "Where is the parcel I ordered?", "My password does not work"]
SETTING = Setting(DEFAULT_MODEL)
CHOICES = [
    Choice("svm"),
    Choice("svm", doc2vec=True),
    Choice("cnn"),
    Choice("rnn"),
    Choice("lstm"),
    Choice("bert", base=DEFAULT_MODEL, epochs=1),
]


@pytest.fixture(scope="module")
def encode():
    return load_encoder().encode


def curriculum_of(encode, pairs, label_count=3):
    texts, names = [text for text, _ in pairs], ["billing", "delivery", "account"][:label_count]
    return Curriculum.of(
        label_count=label_count,
        definitions=Examples(names, encode(names), [(label,) for label in range(label_count)]),
        labelled=Examples(texts, encode(texts), [labels for _, labels in pairs]),
        multi_label=True,
    )


@pytest.fixture(scope="module")
def curriculum(encode):
    return curriculum_of(
        encode, [(f"{a} {b}", (label,)) for label, own in enumerate(SUBJECTS) for a, b in product(OPENINGS, own)]
    )


@pytest.mark.parametrize("choice", CHOICES, ids=lambda choice: choice.name + "-doc2vec" * choice.doc2vec)
def test_each_kind_learns_and_answers_the_same_stored_alone_and_in_a_batch(choice, curriculum, encode):
    model, evaluation, *_ = train(choice, curriculum, SETTING)
    stored = read_model(write_model(model))
    texts = [f"Today {own[0]} again" for own in SUBJECTS] + ["?", "invoice " * 500, "A recipe for plum jam"]

    together = model.predict(Features(texts, encode(texts)))
    alone = np.vstack([stored.predict(Features([text], encode([text]))).probabilities for text in texts])

    assert evaluation.summary()["accuracy_at_1"] >= 0.9
    assert together.probabilities[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert alone == pytest.approx(together.probabilities, abs=0.01)
    assert not together.confident[-1].any()


def test_training_repeats(curriculum):
    first, second = (write_model(train(Choice("lstm", epochs=2), curriculum, SETTING).model) for _ in range(2))
    assert first == second


def test_best_stops_when_its_time_is_spent_and_a_draw_goes_to_the_default(curriculum, monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr("learn.models.loop.time", type("Clock", (), {"monotonic": lambda: start + 100 * next(clock)}))
    start = time.monotonic()

    model, _, curve, remark = train(Choice("best", base=DEFAULT_MODEL, minutes=5), curriculum, SETTING)

    assert 0 < curve[-1].epoch <= 1
    assert isinstance(model, Classifier)
    assert "added nothing" in remark


def test_best_joins_a_fine_tuned_encoder_that_helps_and_is_served_without_pytorch(curriculum, encode, monkeypatch):
    real = default.train
    monkeypatch.setattr(default, "train", lambda c: real(c)._replace(held_out=np.full((len(c.own), 3), 1 / 3)))

    model, *_, remark = train(Choice("best", base=DEFAULT_MODEL, minutes=0.1), curriculum, SETTING)

    assert "joined with the default" in remark
    assert model.predict(Features(FRESH, encode(FRESH))).probabilities.argmax(axis=1).tolist() == [0, 1, 2]
    assert loads_without_pytorch(model)


def loads_without_pytorch(model):
    serve = (
        "import sys, learn.models.serving as s; s.read_model(sys.stdin.buffer.read()); sys.exit('torch' in sys.modules)"
    )
    return subprocess.run([sys.executable, "-c", serve], input=write_model(model)).returncode == 0


@pytest.mark.parametrize("name", ["cnn", "rnn", "lstm"])
def test_a_word_network_is_served_as_it_was_trained(name):
    words = ["<padding>", "<unknown>", "late", "parcel", "invoice"]
    vectors = np.random.default_rng(0).normal(size=(5, 8)).astype(np.float32) * np.arange(5)[:, None].clip(0, 1)
    network = network_training.build(name, vectors.astype(np.float32), 3).half().float()
    texts = ["parcel", "my late parcel and my late invoice", "", "invoice late"]

    reader = networks.load(network_training.contents_of(name, words, network), "cpu")

    expected = logits_of(network, reader.vocabulary.numbered(texts))
    assert np.allclose(reader.logits(Features(texts, np.zeros((4, 1)))), expected, atol=1e-4)


def test_a_message_with_two_topics_gets_both(encode):
    pairs = [(f"{a} {b}", (label,)) for label, own in enumerate(SUBJECTS) for a, b in product(OPENINGS, own)]
    pairs += [(f"{a} {b} and {c}", (0, 1)) for a, b, c in product(OPENINGS[:4], *SUBJECTS[:2])]
    text = ["Oh no my invoice is wrong and my parcel is late"]

    model = train(Choice("cnn"), curriculum_of(encode, pairs), SETTING).model
    assert loads_without_pytorch(model)

    assert (model.predict(Features(text, encode(text))).probabilities[0] > 0.5).tolist() == [True, True, False]


def test_validation_decides_which_model_is_believed():
    generator = np.random.default_rng(0)
    targets = np.eye(3, dtype=np.float32)[generator.integers(3, size=600)]
    sound = targets * 3 + generator.normal(size=targets.shape)
    misleading = generator.normal(size=targets.shape) - targets

    def mix(reader, default):
        shares = np.exp(default) / np.exp(default).sum(axis=1, keepdims=True)
        return fit_mix(reader, shares, targets, np.ones(600), exclusive=True)

    assert mix(misleading, sound).reader == 0 < mix(misleading, sound).default
    assert mix(sound, misleading).default == 0 < mix(sound, misleading).reader


@pytest.mark.parametrize("label_count", [2, 4])
def test_the_stored_svm_has_scikit_learns_margins(label_count):
    generator = np.random.default_rng(0)
    vectors, labels = unit(generator.normal(size=(80, 5))), np.arange(80) % label_count
    fitted = SVC(C=10, gamma=2, decision_function_shape="ovo").fit(vectors, labels)

    duels = svm.duels(svm.stored(fitted), vectors)[:, *np.triu_indices(label_count, 1)]

    expected = fitted.decision_function(vectors)
    assert duels == pytest.approx(-expected[:, None] if label_count == 2 else expected, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "options"), [("a.txt", {}), ("a.bin.gz", {"binary": True}), ("glove.txt", {"write_header": False})]
)
def test_word2vec_and_glove_files_are_read(tmp_path, name, options):
    saved = KeyedVectors(3)
    saved.add_vectors(["Invoice", "parcel"], [[1, 2, 3], [4, 5, 6]])
    saved.save_word2vec_format(str(tmp_path / name), **options)
    assert read_vectors(tmp_path / name)["parcel"].tolist() == [4, 5, 6]


def test_a_word_that_only_the_file_knows_is_understood(curriculum, encode, tmp_path):
    groups = [["Invoice", "billed", "Receipt"], ["parcel", "courier", "Shipment"], ["password", "login", "Passcode"]]
    rows = [" ".join([word, *map(str, np.eye(3, 50)[label])]) for label, words in enumerate(groups) for word in words]
    (tmp_path / "glove.txt").write_text("\n".join(rows))
    texts = ["receipt", "shipment", "passcode"]

    model = train(Choice("svm", word_vectors=str(tmp_path / "glove.txt")), curriculum, SETTING).model

    assert model.predict(Features(texts, encode(texts))).probabilities.argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("content", [b"", b"id,text\n1,hello\n", b"2 3\nword 1 2\n", b"\xff\x00" * 50])
def test_another_file_is_refused_by_name(tmp_path, content):
    (tmp_path / "notes.txt").write_bytes(content)
    with pytest.raises(TrainingError, match=r"notes\.txt is not a word2vec or GloVe file"):
        read_vectors(tmp_path / "notes.txt")


def test_too_few_labels_are_refused(encode):
    with pytest.raises(TrainingError, match="needs 20 different labelled messages"):
        train(Choice("cnn"), curriculum_of(encode, [("my invoice", (0,)), ("my parcel", (1,))]), SETTING)


def test_the_papers_preprocessing():
    assert words_of("Can't log-in: ERROR_42 ☹ café!") == ["can", "t", "log", "in", "error", "42", "café"]


def test_folds_test_each_message_once_and_random_labels_score_as_chance(encode):
    texts = [f"{a} {b}" for a, b in product(OPENINGS, sum(SUBJECTS, []))]  # noqa: RUF017
    labels = np.random.default_rng(0).integers(3, size=len(texts)).tolist()
    shuffled = curriculum_of(encode, [(text, (label,)) for text, label in zip(texts * 2, labels * 2, strict=True)])

    figures = measure(Choice(), shuffled, split_places(shuffled, 3), SETTING, encode)

    assert figures["tested"] == len(texts)
    assert figures["interval"][0] < 1 / 3 < figures["interval"][1]
