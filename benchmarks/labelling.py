"""How well the default classifier labels, beside baselines: python -m benchmarks.labelling --data FOLDER

Each set is learned in a fresh install through the product's own commands, and scored on what `analyze` prints, so a
skipped text counts as wrong. Only the rows on training time and on active learning call `learn` directly.
"""

import csv
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.common import Row, cleaned_texts, encoder, options, print_header, print_row, read_rows, vectors_of
from benchmarks.installs import Install
from learn.arrays import Indices, Mask, Matrix, unit
from learn.classifier import Classifier, Examples, Features, definition_texts
from learn.classifier.curriculum import Curriculum
from learn.classifier.evaluation import accuracy_at, calibration_error, micro_f1
from learn.classifier.selection import most_useful
from learn.classifier.training import train
from learn.encoder import DEFAULT_MODEL

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Line(NamedTuple):
    measure: str
    result: float
    target: object = ""
    baseline: str = ""


@dataclass
class Answers:
    """What `analyze` said, as tables (n, k). A label that it did not show scores zero."""

    scores: Matrix
    confident: Mask
    truth: Mask

    @classmethod
    def of(cls, rankings: Sequence[Any], rows: Sequence[Row]) -> "Answers":
        shown = {entry["label"] for ranking in rankings for entry in ranking}
        # The first column is no label at all. It comes first for a skipped text, which is then wrong.
        names = ["", *sorted(shown.union(*map(labels_of, rows)))]
        truth = table_of(rows, names)
        scores, confident = np.zeros(truth.shape, dtype=np.float32), np.zeros_like(truth)
        for row, ranking in enumerate(rankings):
            for entry in ranking:
                column = names.index(entry["label"])
                scores[row, column], confident[row, column] = max(entry["score"], 1e-9), entry["confident"]
        return cls(scores, confident, truth)

    def accuracy(self) -> float:
        return accuracy_at(1, self.scores, self.truth)

    def macro_f1(self) -> float:
        given = self.truth.argmax(axis=1)
        return float(f1_score(given, self.scores.argmax(axis=1), labels=np.unique(given), average="macro"))

    def coverage(self) -> float:
        return float(self.confident.any(axis=1).mean())

    def precision(self) -> float:
        return float((self.confident & self.truth).sum() / max(self.confident.sum(), 1))

    def calibration(self, name: str) -> Line:
        return Line(f"{name}, calibration error", calibration_error(self.scores, self.truth), "0.04 or less")


def labels_of(row: Row) -> list[str]:
    # OATS has a few labels that start with "polarity", which are slips of its annotators.
    labels = row.get("labels", row.get("label", "")).split("|")
    return [label for label in labels if label and not label.startswith("polarity ")]


def table_of(rows: Sequence[Row], names: Sequence[str]) -> Mask:
    return np.array([[name in labels for name in names] for labels in map(labels_of, rows)])


def file_of(install: Install, name: str, rows: Sequence[Row], *columns: str) -> Path:
    path = install.folder / f"{name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [column for column in columns if column in rows[0]], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


@contextmanager
def trained(
    label_set: str,
    labelled: Sequence[Row] = (),
    definitions: Sequence[Row] = (),
    unlabelled: Sequence[Row] = (),
    *,
    encoder: str = "",
) -> Iterator[Callable[[Sequence[Row]], Any]]:
    """A fresh install that has learned these rows, as a function from rows to their ranked labels."""
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder), VOC_ENCODER=encoder)
        if definitions:
            install.run("labels", label_set, file_of(install, "definitions", definitions, "label", "description"))
        if unlabelled:
            install.run("ingest", file_of(install, "unlabelled", unlabelled, "subject", "text"))
        if labelled:
            path = file_of(install, "labelled", labelled, "subject", "text", "label", "labels")
            install.run("ingest", path, "--label-set", label_set)
        if labelled or definitions:
            install.summary("train", label_set)

        def analyze(rows: Sequence[Row]) -> Any:
            results = install.results("analyze", file_of(install, "test", rows, "subject", "text"))
            return [result["labels"].get(label_set, []) for result in results]

        yield analyze


def answers(test: Sequence[Row], label_set: str = "topic", **material: Any) -> Answers:
    with trained(label_set, **material) as analyze:
        return Answers.of(analyze(test), test)


def vectors(rows: Sequence[Row]) -> Matrix:
    return vectors_of(cleaned_texts(rows))


def regression(labelled: Sequence[Row], test: Sequence[Row]) -> str:
    model = LogisticRegression(C=30, max_iter=300).fit(vectors(labelled), [row["label"] for row in labelled])
    return f"logistic regression on vectors {model.score(vectors(test), [row['label'] for row in test]):.3f}"


def banking(data: Path) -> Iterator[Line]:
    test = read_rows(data / "banking77/test.csv")
    for name, file, target in (("Banking77 10-shot", "train_10", 0.873), ("Banking77 full", "train", 0.944)):
        labelled = read_rows(data / f"banking77/{file}.csv")
        found = answers(test, labelled=labelled)
        yield Line(name, found.accuracy(), target, regression(labelled, test))
        yield found.calibration(name)


def clinc(data: Path) -> Iterator[Line]:
    test, outside = read_rows(data / "clinc150/test.csv"), read_rows(data / "clinc150/oos_test.csv")
    for name, file, target in (("CLINC150 10-shot", "train_10", 0.915), ("CLINC150 full", "train", 0.965)):
        labelled = read_rows(data / f"clinc150/{file}.csv")
        with trained("topic", labelled) as analyze:
            found, found_outside = Answers.of(analyze(test), test), Answers.of(analyze(outside), outside)
        yield Line(name, found.accuracy(), target, regression(labelled, test))
        yield found.calibration(name)
        yield Line(f"{name}, out of scope and not confident", 1 - found_outside.coverage(), 0.85)
        yield Line(f"{name}, in scope and confident", found.coverage(), 0.88)


def hint3(data: Path) -> Iterator[Line]:
    for bot in ("curekart", "powerplay11", "sofmattress"):
        labelled, test = read_rows(data / f"hint3/{bot}/train.csv"), read_rows(data / f"hint3/{bot}/test.csv")
        inside = [row for row in test if row["label"] != "NO_NODES_DETECTED"]
        outside = [row for row in test if row["label"] == "NO_NODES_DETECTED"]
        with trained("topic", labelled) as analyze:
            found, found_outside = Answers.of(analyze(inside), inside), Answers.of(analyze(outside), outside)
        yield Line(f"HINT3 {bot}, in scope", found.accuracy(), "", regression(labelled, inside))
        yield Line(f"HINT3 {bot}, out of scope and not confident", 1 - found_outside.coverage())
        yield Line(f"HINT3 {bot}, in scope and confident", found.coverage())


def names_only(data: Path) -> Iterator[Line]:
    texts, test = read_rows(data / "banking77/train.csv"), read_rows(data / "banking77/test.csv")
    names = sorted({row["label"] for row in texts})
    found = answers(test, definitions=[{"label": name, "description": ""} for name in names], unlabelled=texts)
    by_name = vectors(test) @ vectors_of([definition_texts(name, "")[0] for name in names]).T
    baseline = f"the nearest name {accuracy_at(1, by_name, table_of(test, names)):.3f}"
    yield Line("Banking77, names and unlabelled texts only", found.accuracy(), 0.72, baseline)


def languages(data: Path) -> Iterator[Line]:
    """Trained on the English forum's older questions alone, and asked about the other forums'."""
    english = sorted(read_rows(data / "sumo_thunderbird/topics_pre_llm.csv"), key=lambda row: row["created_at"])
    test = [row for row in read_rows(data / "sumo_thunderbird/other_locales.csv") if row["label"]]
    found = answers(test, labelled=english[: len(english) * 4 // 5], encoder=MULTILINGUAL)
    for era in ["", *sorted({row["label_era"] for row in test})]:
        rows = [place for place, row in enumerate(test) if era in ("", row["label_era"])]
        own = Answers(found.scores[rows], found.confident[rows], found.truth[rows])
        name, commonest = f"Other languages, {len(rows)} {era} labels", own.truth.mean(axis=0).max()
        yield Line(f"{name}, at 1", own.accuracy(), "", f"the commonest topic {commonest:.3f}")
        yield Line(f"{name}, at 3", accuracy_at(3, own.scores, own.truth))
        yield Line(f"{name}, confident and right", own.precision(), "", f"on {own.coverage():.0%}")


def thunderbird(data: Path) -> Iterator[Line]:
    rows = sorted(read_rows(data / "sumo_thunderbird/topics_pre_llm.csv"), key=lambda row: row["created_at"])
    labelled, test = rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
    found = answers(test, labelled=labelled)
    yield Line("Thunderbird topics, top 1", found.accuracy(), 0.76, regression(labelled, test))
    yield Line("Thunderbird topics, top 3", float((found.truth & (found.scores > 0)).any(axis=1).mean()), 0.96)
    yield Line("Thunderbird topics, macro-F1", found.macro_f1(), 0.62)
    yield found.calibration("Thunderbird topics")
    yield Line("Thunderbird topics, confident and right", found.precision(), 0.88)
    yield Line("Thunderbird topics, confident", found.coverage(), 0.45)


def intents(data: Path) -> Iterator[Line]:
    rows = [row for row in read_rows(data / "five_intents/labelled.csv") if row["label"] != "other"]
    found = answers(rows, "intent")
    yield Line("Five intents, no user labels", found.accuracy(), 0.80)
    yield Line("Five intents, no user labels, confident and right", found.precision())
    yield Line("Five intents, no user labels, confident", found.coverage())


def intent_folds(data: Path) -> Iterator[Line]:
    rows = read_rows(data / "five_intents/labelled.csv")
    tested: list[Row] = []
    rankings = []
    for kept, held in StratifiedKFold(10, shuffle=True, random_state=0).split(rows, [row["label"] for row in rows]):
        with trained("intent", [rows[number] for number in kept]) as analyze:
            rankings += analyze([rows[number] for number in held])
        tested += [rows[number] for number in held]
    five = [number for number, row in enumerate(tested) if row["label"] != "other"]
    found = Answers.of([rankings[number] for number in five], [tested[number] for number in five])
    yield Line("Five intents, 10-fold with the shipped examples", found.accuracy(), 0.88)
    yield Line("Five intents, 10-fold, with the rows labelled `other`", Answers.of(rankings, tested).accuracy())


def sentiment(data: Path) -> Iterator[Line]:
    found = answers(read_rows(data / "airline_tweets/all.csv"), "sentiment")
    yield Line("Sentiment of airline tweets, no user labels, macro-F1", found.macro_f1(), 0.68)
    yield found.calibration("Sentiment of airline tweets")


def multi_label(data: Path) -> Iterator[Line]:
    splits = {}
    for domain in ("banking", "hotels"):
        rows = read_rows(data / f"nlupp/{domain}/all.csv")
        for folds in (2, 18):
            labelled = [row for row in rows if int(row["fold"]) < folds]
            splits[f"NLU++ {domain}, {folds} folds"] = labelled, [row for row in rows if int(row["fold"]) >= folds]
    for domain in ("amazon_ff", "coursera", "hotels"):
        folder = data / "oats_absa" / domain
        splits[f"OATS {domain}"] = read_rows(folder / "train.csv"), read_rows(folder / "test.csv")
    for name, (labelled, test) in splits.items():
        found = answers(test, labelled=[row | {"labels": "|".join(labels_of(row))} for row in labelled])
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(cleaned_texts(labelled))
        on_vectors = one_vs_rest(vectors, labelled, test)
        on_words = one_vs_rest(lambda rows, words=words: words.transform(cleaned_texts(rows)), labelled, test)
        baseline = f"one-vs-rest on vectors {on_vectors:.3f}, on TF-IDF {on_words:.3f}"
        yield Line(f"{name}, micro-F1", micro_f1(found.scores >= 0.5, found.truth), "above both", baseline)


def one_vs_rest(features: Callable[..., Any], labelled: Sequence[Row], test: Sequence[Row]) -> float:
    """Micro-F1 with the best of three penalties. Choosing it on the test rows favours the baseline."""
    names = sorted({label for row in (*labelled, *test) for label in labels_of(row)})
    given = table_of(labelled, names)
    seen = given.any(axis=0)
    scores = []
    for strength in (1, 10, 100):
        model = OneVsRestClassifier(LogisticRegression(C=strength, solver="liblinear"))
        predicted = np.zeros((len(test), len(names)), dtype=bool)
        predicted[:, seen] = model.fit(features(labelled), given[:, seen]).predict(features(test))
        scores.append(micro_f1(predicted, table_of(test, names)))
    return max(scores)


def examples_of(rows: Sequence[Row], names: list[str]) -> Examples:
    return Examples(cleaned_texts(rows), vectors(rows), [(names.index(row["label"]),) for row in rows])


def train_directly(labelled: Examples, names: list[str], unlabelled: Features | None = None) -> Classifier:
    texts = [definition_texts(name, "")[0] for name in names]
    definitions = Examples(texts, vectors_of(texts), [(number,) for number in range(len(names))])
    curriculum = Curriculum.of(
        label_count=len(names), definitions=definitions, labelled=labelled, unlabelled=unlabelled, multi_label=True
    )
    return train(curriculum).classifier


def accuracy_of(classifier: Classifier, test: Examples) -> float:
    guesses = classifier.predict(Features(test.texts, test.vectors)).probabilities.argmax(axis=1)
    return float(np.mean(guesses == np.ravel(test.labels)))


def active_learning(data: Path) -> Iterator[Line]:
    """Label the training texts a hundred at a time, a fifth of them drawn at random as the queue does."""
    rows = read_rows(data / "banking77/train.csv")
    names = sorted({row["label"] for row in rows})
    pool, test = examples_of(rows, names), examples_of(read_rows(data / "banking77/test.csv"), names)
    everything = Features(pool.texts, pool.vectors)

    def labels_needed(useful_count: int, seed: int) -> float:
        generator = np.random.default_rng(seed)
        done: Indices = np.arange(0)
        curve: list[float] = []
        while True:
            texts, labels = [pool.texts[row] for row in done], [pool.labels[row] for row in done]
            drawn = np.arange(len(done)) % 100 >= useful_count
            classifier = train_directly(Examples(texts, pool.vectors[done], labels, drawn), names, everything)
            curve.append(accuracy_of(classifier, test))
            if curve[-1] >= 0.85:
                return float(np.interp(0.85, curve[-2:], [len(done) - 100, len(done)]))
            left = np.setdiff1d(np.arange(len(rows)), done)
            probabilities = classifier.predict(everything).probabilities[left]
            useful = left[most_useful(probabilities, pool.vectors[left], pool.vectors[done], useful_count, seed)]
            others = generator.choice(np.setdiff1d(left, useful), 100 - useful_count, replace=False)
            done = np.concatenate([done, useful, others])

    ours, at_random = (np.mean([labels_needed(count, seed) for seed in range(2)]) for count in (80, 0))
    baseline = f"{ours:.0f} labels against {at_random:.0f} in random order"
    yield Line("Banking77, share of labels saved on the way to 85%", float(1 - ours / at_random), 0.333, baseline)


def scale(data: Path) -> Iterator[Line]:
    """100,000 distinct texts, each made of two with the same label, from 102 of CLINC150's intents."""
    rows = read_rows(data / "clinc150/train.csv")
    names = sorted({row["label"] for row in rows})[:102]
    parts = examples_of(sorted((row for row in rows if row["label"] in names), key=lambda row: row["label"]), names)
    per_label = len(parts.texts) // len(names)
    first, offsets = np.divmod(np.random.default_rng(0).permutation(len(parts.texts) * per_label)[:100_000], per_label)
    second = first - first % per_label + offsets
    texts = [f"{parts.texts[one]} {parts.texts[other]}" for one, other in zip(first, second, strict=True)]
    labelled = Examples(texts, unit(parts.vectors[first] + parts.vectors[second]), [parts.labels[row] for row in first])
    start = time.perf_counter()
    classifier = train_directly(labelled, names)
    yield Line("100,000 labels and 102 topics, seconds", time.perf_counter() - start, "under 120")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    yield Line("100,000 labels and 102 topics, peak GB of the process", peak, "under 2")
    test = [row for row in read_rows(data / "clinc150/test.csv") if row["label"] in names]
    yield Line("100,000 labels and 102 topics, accuracy", accuracy_of(classifier, examples_of(test, names)))


def setfit(data: Path) -> Iterator[Line]:
    """Our time includes encoding. SetFit tunes the encoder on pairs, five rounds a text, then fits a linear head."""
    import torch
    from sentence_transformers import SentenceTransformer

    rows, test = read_rows(data / "banking77/train_10.csv"), read_rows(data / "banking77/test.csv")
    names = sorted({row["label"] for row in rows})
    texts, labels = cleaned_texts(rows), np.array([names.index(row["label"]) for row in rows])
    loaded, model = encoder(), SentenceTransformer(DEFAULT_MODEL, device="cpu")
    start = time.perf_counter()
    train_directly(Examples(texts, loaded.encode(texts), [(label,) for label in labels.tolist()]), names)
    ours = time.perf_counter() - start

    start = time.perf_counter()
    generator = np.random.default_rng(0)
    pairs = [
        (row, generator.choice(np.flatnonzero((labels == labels[row]) == same)), same)
        for row in list(range(len(texts))) * 5
        for same in (True, False)
    ]
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=2e-5)
    for batch in np.array_split(generator.permutation(pairs), len(pairs) // 16):
        sides = [model(model.preprocess([texts[row] for row in side]))["sentence_embedding"] for side in batch.T[:2]]
        loss = (torch.cosine_similarity(*sides) - torch.from_numpy(batch[:, 2])).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
    head = LogisticRegression().fit(model.encode(texts), labels)
    theirs = time.perf_counter() - start
    accuracy = head.score(model.encode(cleaned_texts(test)), [names.index(row["label"]) for row in test])
    baseline = f"{ours:.1f} s against SetFit's {theirs:.0f} s, which scores {accuracy:.3f}"
    yield Line("Banking77 10-shot, times quicker than SetFit", theirs / ours, 50, baseline)


# `scale` is first, so that the peak memory of the process is its own.
PARTS = {
    part.__name__: part
    for part in (
        scale,
        intents,
        intent_folds,
        sentiment,
        thunderbird,
        languages,
        banking,
        names_only,
        clinc,
        hint3,
        multi_label,
        active_learning,
        setfit,
    )
}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="run only these parts")
    arguments = parser.parse_args()
    print_header("Measure", "Result", "Target", "Baseline")
    for name in arguments.only:
        for line in PARTS[name](arguments.data):
            print_row(*line)


if __name__ == "__main__":
    main()
