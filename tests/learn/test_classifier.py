"""The classifier on real sentence vectors, where meaning matters."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from learn.classifier import Examples, Features, TrainingError, definition_texts
from learn.classifier.curriculum import Curriculum
from learn.classifier.training import train
from learn.encoder import load_encoder

GOODS = ["parcel", "package", "order", "box", "sofa", "lamp", "jacket", "kettle", "bike", "gift"]
DELAYS = ["has not arrived", "is late", "is stuck at the depot", "went to the wrong address", "was never delivered"]
DELIVERY = [" ".join(parts) for parts in product(["My", "Please help, my", "Our", "Hello, the"], GOODS, DELAYS)]
CLOSING = [
    "Delete my profile for good",
    "I want to shut down my account",
    "How do I deactivate my login?",
    "Remove me and all my data",
    "End my membership today",
    "I no longer need an account with you",
]
BILLS = ["invoice", "bill", "receipt", "card statement", "monthly charge"]
BILLING = [f"The {bill} {fault}" for bill, fault in product(BILLS, ["is too high", "lacks VAT", "shows two payments"])]


@pytest.fixture(scope="module")
def encode():
    return load_encoder().encode


@pytest.fixture(scope="module")
def teach(encode):
    def taught(labels, unlabelled=()):
        """Train on a mapping from each label's name to its examples, and return a function from a text to a name."""
        names = list(labels)

        def examples(texts_of):
            pairs = [(text, (number,)) for number, name in enumerate(names) for text in texts_of(name)]
            texts = [text for text, _ in pairs]
            return Examples(texts, encode(texts), [numbers for _, numbers in pairs])

        curriculum = Curriculum.of(
            label_count=len(names),
            definitions=examples(lambda name: definition_texts(name, "")),
            labelled=examples(labels.get),
            unlabelled=Features(unlabelled, encode(unlabelled)) if unlabelled else None,
            multi_label=True,
        )
        classifier, evaluation, _ = train(curriculum)

        def answer(text):
            probabilities, confident = classifier.predict(Features([text], encode([text])))
            return names[probabilities.argmax()], bool(confident.any())

        return answer, evaluation

    return taught


def test_six_examples_hold_their_own_against_two_hundred(teach):
    answer, evaluation = teach({"delivery": DELIVERY, "close_account": CLOSING})

    assert answer("Please close my account")[0] == "close_account"
    delivery, closing = evaluation.summary()["labels"]
    assert (delivery["count"], closing["count"]) == (200, 6)
    assert delivery["recall"] == 1
    assert closing["recall"] >= 5 / 6


def test_names_alone_give_answers_but_no_confident_ones(teach):
    answer, evaluation = teach({"shipping": [], "account": [], "billing": []})

    assert answer("When will the courier bring my parcel?") == ("shipping", False)
    assert answer("This invoice is wrong") == ("billing", False)
    assert evaluation is None


def test_a_label_without_examples_is_learned_from_unlabelled_texts(teach):
    answer, _ = teach({"delivery": DELIVERY[::4], "close_account": CLOSING, "billing": []}, BILLING + DELIVERY[1::8])

    assert answer("My receipt shows the wrong amount")[0] == "billing"
    assert answer("My kettle is late again")[0] == "delivery"


def test_a_text_unlike_all_examples_is_not_confident(teach):
    answer, _ = teach({"delivery": DELIVERY, "billing": BILLING})

    assert answer("My parcel is very late") == ("delivery", True)
    assert not answer("Photosynthesis turns light into sugar")[1]


def test_one_label_is_refused(teach):
    with pytest.raises(TrainingError, match="two labels"):
        teach({"refund": BILLING[:12]})


def test_definitions_read_as_words():
    assert definition_texts("close_account", " ") == ["close account"]
    assert definition_texts("top-up", "Adding money.") == ["top up", "top up: Adding money."]


def test_wording_tells_apart_what_the_encoder_cannot():
    texts = [f"{thing}{ending}" for thing in GOODS for ending in (" 👍", " 👎")]
    same = np.full((len(texts), 4), 0.5, dtype=np.float32)
    curriculum = Curriculum.of(
        label_count=2,
        definitions=Examples(["good", "bad"], same[:2], [(0,), (1,)]),
        labelled=Examples(texts, same, [(0,), (1,)] * len(GOODS)),
        multi_label=False,
    )

    probabilities, _ = train(curriculum).classifier.predict(Features(["service 👎", "service 👍"], same[:2]))
    assert probabilities.argmax(axis=1).tolist() == [1, 0]


def test_serving_imports_nothing_heavy():
    code = "import sys, learn.classifier, learn.classifier.selection; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert "learn.classifier.model" in modules
    assert not {"torch", "sklearn", "django", "scipy.optimize"} & set(modules)
