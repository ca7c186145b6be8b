"""The classifier on made-up vectors, where the right answer is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_score, recall_score, top_k_accuracy_score

from learn.arrays import unit
from learn.classifier import Examples, Features, ModelFileError, file, model, ridge
from learn.classifier.curriculum import Curriculum
from learn.classifier.evaluation import calibration_error
from learn.classifier.examples import distinct_lessons, indicators
from learn.classifier.selection import most_useful, probable_mistakes
from learn.classifier.training import train
from learn.models.serving import read_model, write_model

LABELS = 4
CENTRES = np.eye(LABELS, 16, dtype=np.float32)


def sample(count, *, seed=0, spread=0.15, labels=None):
    """Vectors scattered around their labels' centres, with texts that give nothing away."""
    generator = np.random.default_rng(seed)
    labels = labels or [(int(label),) for label in generator.integers(LABELS, size=count)]
    vectors = unit(indicators(labels, LABELS) @ CENTRES + generator.normal(0, spread, (count, 16)))
    return Examples([f"message {seed} {row}" for row in range(count)], vectors, labels)


def learn(labelled, **options):
    definitions = Examples(list("abcd"), CENTRES, [(label,) for label in range(LABELS)])
    options = {"multi_label": False, **options}
    return train(Curriculum.of(label_count=LABELS, definitions=definitions, labelled=labelled, **options))


def predict(classifier, examples):
    return classifier.predict(Features(examples.texts, examples.vectors))


def accuracy(classifier, examples):
    return np.mean(predict(classifier, examples).probabilities.argmax(axis=1) == np.ravel(examples.labels))


@pytest.fixture(scope="module")
def noisy():
    return learn(sample(800, spread=0.45))


def test_held_out_scores_are_those_of_a_fit_without_the_row():
    vectors = sample(30).vectors
    table, targets, noises = model.closeness(vectors @ vectors.T), vectors[:, :3], np.linspace(0.1, 1, 30)

    _, errors = ridge.solve(np.tril(table), targets, noises)

    votes = np.linalg.solve((table + np.diag(noises))[1:, 1:], targets[1:])
    assert targets[0] - errors[0] == pytest.approx(table[0, 1:] @ votes, abs=1e-4)


def test_the_evaluation_foretells_accuracy_on_new_messages(noisy):
    fresh = accuracy(noisy.classifier, sample(3000, seed=1, spread=0.45))

    assert 0.7 < fresh < 0.9
    assert noisy.evaluation.summary()["accuracy_at_1"] == pytest.approx(fresh, abs=0.04)


def test_scores_are_calibrated_and_confident_ones_meet_the_target(noisy):
    fresh = sample(3000, seed=1, spread=0.45)
    truth = indicators(fresh.labels, LABELS)

    probabilities, confident = predict(noisy.classifier, fresh)

    assert noisy.classifier.confidence.measured
    assert calibration_error(probabilities, truth) < 0.04
    assert truth[confident].mean() > 0.88
    assert 0.4 < confident.any(axis=1).mean() < 0.9


def test_the_summary_agrees_with_scikit_learn(noisy):
    evaluation = noisy.evaluation
    given = np.ravel(sample(800, spread=0.45).labels)[evaluation.rows]
    guessed = evaluation.probabilities.argmax(axis=1)

    summary = json.loads(json.dumps(evaluation.summary(), allow_nan=False))

    assert summary["held_out"] == 800
    assert summary["accuracy_at_2"] == pytest.approx(top_k_accuracy_score(given, evaluation.probabilities, k=2))
    assert summary["macro_f1"] == pytest.approx(f1_score(given, guessed, average="macro"))
    assert [row["recall"] for row in summary["labels"]] == pytest.approx(recall_score(given, guessed, average=None))
    precisions = precision_score(given, guessed, average=None)
    assert [row["precision"] for row in summary["labels"]] == pytest.approx(precisions)
    assert [point["labels"] for point in summary["learning_curve"]] == [100, 200, 400, 800]


def test_copies_of_random_labels_do_not_look_learned():
    once = replace(sample(120), labels=sample(120, seed=5).labels)
    texts = [*once.texts, *(f" {text.upper()}!" for text in once.texts)]

    classifier, evaluation, _ = learn(Examples(texts, np.vstack([once.vectors] * 2), once.labels * 2))

    assert evaluation.summary()["held_out"] == 120
    assert evaluation.summary()["accuracy_at_1"] < 0.45
    assert not predict(classifier, sample(200, seed=1)).confident.any()


def test_copies_that_disagree_share_one_lesson_and_the_majority_stands_for_it():
    lessons, rows = distinct_lessons(Examples(["Hi", "hi", "hi."], CENTRES[:3], [(0,), (1,), (1,)]), 2, seed=0)

    assert lessons.targets[0] == pytest.approx([1 / 3, 2 / 3])
    assert rows.tolist() == [1]


def test_only_representative_rows_measure_the_model():
    labelled = sample(200)

    some = learn(replace(labelled, representative=np.arange(200) % 10 == 0))
    none = learn(replace(labelled, representative=np.zeros(200, dtype=bool)))

    assert sorted(some.evaluation.rows) == list(range(0, 200, 10))
    assert not some.classifier.confidence.measured
    assert none.evaluation is None
    assert accuracy(none.classifier, sample(200, seed=1)) > 0.95


def test_a_users_labels_gradually_outweigh_the_shipped_examples():
    shipped, probe = sample(400, seed=1), sample(50, seed=2, labels=[(0,)] * 50)

    def share_of_users_label(count):
        relabelled = replace(sample(count, labels=[(0,)] * count), labels=[(1,)] * count)
        return predict(learn(relabelled, shipped=shipped).classifier, probe).probabilities[:, 1].mean()

    none, few, many = map(share_of_users_label, (0, 10, 300))
    assert none < few < 0.5 < many


def test_the_form_of_the_answer_follows_the_labels():
    pairs = [(0, 1), (2,), (1, 3), (0,), ()] * 40
    several, evaluation, _ = learn(sample(200, labels=pairs), multi_label=True)
    single, _, _ = learn(sample(200), multi_label=True)
    both = sample(1, seed=1, spread=0.02, labels=[(0, 1)])

    assert predict(several, both).confident.tolist() == [[True, True, False, False]]
    assert evaluation.summary()["micro_f1"] > 0.85
    assert predict(single, both).probabilities.sum() == pytest.approx(1)


def test_many_labels_are_learned_in_blocks_with_a_bounded_model(monkeypatch, noisy):
    for name, limit in {"EXACT_ROWS": 300, "BLOCK_ROWS": 200, "MAX_EXAMPLES": 150}.items():
        monkeypatch.setattr(ridge, name, limit)
    monkeypatch.setattr("learn.classifier.training.TRIAL_ROWS", 200)
    fresh = sample(3000, seed=1, spread=0.45)

    classifier, evaluation, _ = learn(sample(800, spread=0.45))

    assert len(classifier.scorer.examples) == 150
    assert accuracy(classifier, fresh) > accuracy(noisy.classifier, fresh) - 0.03
    assert evaluation.summary()["accuracy_at_1"] == pytest.approx(accuracy(classifier, fresh), abs=0.08)


@given(st.lists(st.text(st.characters(), max_size=30), max_size=5))
def test_a_text_gets_the_same_answer_alone_and_in_any_batch(noisy, texts):
    vectors = sample(len(texts)).vectors

    together = noisy.classifier.predict(Features(texts, vectors)).probabilities

    assert together.shape == (len(texts), LABELS)
    assert together.dtype == np.float32
    for row, text in enumerate(texts):
        alone = noisy.classifier.predict(Features([text], vectors[row : row + 1])).probabilities
        assert alone[0] == pytest.approx(together[row], abs=1e-4)


def test_a_stored_model_answers_the_same_and_training_repeats(noisy):
    fresh = sample(50, seed=1, spread=0.45)

    stored = read_model(write_model(learn(sample(800, spread=0.45)).classifier))

    assert stored.confidence.measured
    np.testing.assert_equal(predict(stored, fresh), predict(noisy.classifier, fresh))


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:5000] + bytes(8) + data[5008:]]
)
def test_a_damaged_file_is_refused(noisy, damage):
    with pytest.raises(ModelFileError, match="damaged"):
        read_model(damage(write_model(noisy.classifier)))


def test_a_newer_file_is_refused(noisy, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(file, "FORMAT", file.FORMAT + 1)
        data = write_model(noisy.classifier)

    with pytest.raises(ModelFileError, match="newer"):
        read_model(data)


def test_without_a_model_the_queue_visits_each_unlabelled_group():
    pool = sample(200, spread=0.05)
    labelled = sample(5, seed=1, spread=0.05, labels=[(0,)] * 5)

    picks = most_useful(None, pool.vectors, labelled.vectors, 3, seed=0)

    assert sorted(pool.labels[row] for row in picks) == [(1,), (2,), (3,)]


def test_the_queue_serves_doubtful_messages_first_and_each_once():
    pool = sample(40)
    probabilities = np.where(indicators(pool.labels, LABELS), 0.999, 0.001).astype(np.float32)
    probabilities[3, :2] = 0.999  # Two sure labels are no doubt.
    probabilities[7] = 0.25

    picks = most_useful(probabilities, pool.vectors, pool.vectors[:0], 100, seed=0)

    assert picks[0] == 7
    assert sorted(picks) == list(range(40))


def test_wrong_labels_head_the_probable_mistakes():
    right = sample(300)
    labels = [((label + 1) % LABELS,) if row < 5 else (label,) for row, (label,) in enumerate(right.labels)]
    _, evaluation, _ = learn(replace(right, labels=labels))

    mistakes = probable_mistakes(evaluation.probabilities, [labels[row] for row in evaluation.rows])

    assert set(evaluation.rows[mistakes[:5]]) == set(range(5))
    assert len(mistakes) < 10
