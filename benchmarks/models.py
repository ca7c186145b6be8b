"""Every model of both papers, and `best`, beside the papers' figures.

Each finished run is kept in --results, so the command carries on where it stopped. The five intents go through the
`compare` command. The sets with a split of their own call `learn` directly, so that the test rows are exactly theirs.
"""

import json
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Row, cleaned_texts, encoder, options, print_header, print_row, read_rows, vectors_of
from benchmarks.installs import Install
from learn.classifier import Examples, Features, definition_texts
from learn.classifier.curriculum import Curriculum
from learn.classifier.evaluation import accuracy_at
from learn.classifier.examples import indicators
from learn.encoder import DEFAULT_MODEL, find_device
from learn.models.choice import KINDS, Choice
from learn.models.training import Setting, train

Figures = dict[str, Any]
Texts = Callable[[Sequence[Row]], list[str]]

PAPER_INTENTS = {"svm": 61.7, "rnn": 75.1, "cnn": 72.2, "lstm": 82.3}
PAPER_PUBLIC = {
    "trec6": {"cnn": 92.8, "rnn": 93.6, "lstm": 95.4},
    "sst1": {"cnn": 43.0, "rnn": 42.9, "lstm": 46.3},
    "sst2": {"cnn": 82.1, "rnn": 83.4, "lstm": 87.4},
    "mr": {"cnn": 75.4, "rnn": 77.2, "lstm": 82.7},
}
BEST_TARGETS = {name: paper["lstm"] for name, paper in PAPER_PUBLIC.items()} | {"banking77": 95.0, "clinc150": 97.3}
TRAINER_ROWS = 1280


@dataclass
class Bench:
    data: Path
    results: Path
    minutes: float
    epochs: int
    word_vectors: str

    def once(self, name: str, run: Callable[[], Figures]) -> Figures:
        path = self.results / f"{name}.json"
        if not path.exists():
            self.results.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(run()))
        return dict(json.loads(path.read_text()))

    def split(self, name: str) -> tuple[list[Row], list[Row]]:
        if name == "mr":
            rows = read_rows(self.data / "mr/all.csv")
            random.Random(0).shuffle(rows)
            return rows[len(rows) // 10 :], rows[: len(rows) // 10]
        if name == "thunderbird":
            rows = read_rows(self.data / "sumo_thunderbird/topics_pre_llm.csv")
            rows.sort(key=lambda row: row["created_at"])
            return rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
        return read_rows(self.data / name / "train.csv"), read_rows(self.data / name / "test.csv")

    def score(self, name: str, model: str, texts_of: Texts = cleaned_texts) -> Figures:
        minutes, epochs = self.minutes * (model == "best"), self.epochs * (model == "bert")
        choice = Choice.of(model, {"word_vectors": self.word_vectors, "minutes": minutes, "epochs": epochs})
        length = f"{choice.minutes or choice.epochs:g}"
        key = "-".join([name, model, texts_of.__name__, length, Path(choice.word_vectors).name])
        return self.once(key, partial(_score, choice, *self.split(name), texts_of))


def _score(choice: Choice, labelled: list[Row], test: list[Row], texts_of: Texts) -> Figures:
    names = sorted({row["label"] for row in labelled + test})
    definitions = [definition_texts(name, "")[0] for name in names]
    texts, test_texts = texts_of(labelled), texts_of(test)
    curriculum = Curriculum.of(
        label_count=len(names),
        definitions=Examples(definitions, vectors_of(definitions), [(label,) for label in range(len(names))]),
        labelled=Examples(texts, vectors_of(texts), [(names.index(row["label"]),) for row in labelled]),
        multi_label=False,
    )
    start = time.perf_counter()
    outcome = train(choice, curriculum, Setting(DEFAULT_MODEL, find_device("auto")))
    seconds, encode = time.perf_counter() - start, encoder().encode
    start = time.perf_counter()
    probabilities = outcome.model.predict(Features(test_texts, encode(test_texts))).probabilities
    rate = len(test) / (time.perf_counter() - start)
    truth = indicators([(names.index(row["label"]),) for row in test], len(names))
    return {
        "accuracies": [accuracy_at(depth, probabilities, truth) for depth in (1, 2, 3)],
        "seconds": round(seconds),
        "rate": rate,
        "epochs": round(outcome.curve[-1].epoch, 1) if outcome.curve else "",
        "remark": outcome.remark,
    }


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def intents(bench: Bench) -> None:
    """In a set of its own, so without the shipped examples, as in the paper."""

    def compare() -> Figures:
        with tempfile.TemporaryDirectory() as folder:
            install = Install(Path(folder))
            install.run("ingest", bench.data / "five_intents/labelled.csv", "--label-set", "purpose")
            install.run("ingest", bench.data / "five_intents/unlabelled.csv")
            vectors = ["--word-vectors", bench.word_vectors] if bench.word_vectors else []
            return install.summary("compare", "purpose", "--models", *KINDS, "--minutes", bench.minutes, *vectors)

    print_header("Model", "Accuracy", "95% interval", "The paper", "Training, s", "Messages/s", "Remark")
    for row in bench.once(f"intents-{bench.minutes:g}-{Path(bench.word_vectors).name}", compare)["models"]:
        accuracy, interval = percent(row["accuracy_at_1"]), " to ".join(map(percent, row["interval"]))
        speeds = round(row["training_seconds"]), round(row["messages_per_second"])
        print_row(row["model"], accuracy, interval, str(PAPER_INTENTS.get(row["model"], "")), *speeds, row["remark"])


def networks(bench: Bench) -> None:
    print_header("Set", *(f"`{model}` (the paper)" for model in ("cnn", "rnn", "lstm")))
    for name, paper in PAPER_PUBLIC.items():
        print_row(name, *(f"{percent(bench.score(name, m)['accuracies'][0])} ({paper[m]})" for m in paper))


def best(bench: Bench) -> None:
    print_header("Set", "`best`", "Target", "`default`", "Training, s", "Epochs", "Remark")
    for name, target in BEST_TARGETS.items():
        found, default = bench.score(name, "best"), bench.score(name, "default")
        accuracies = percent(found["accuracies"][0]), str(target), percent(default["accuracies"][0])
        print_row(name, *accuracies, found["seconds"], str(found["epochs"]), found["remark"])


def raw_texts(rows: Sequence[Row]) -> list[str]:
    return [f"{row['subject']}\n{row['text']}" for row in rows]


def bert(bench: Bench) -> None:
    print_header("Thunderbird's topics", "At 1", "At 2", "At 3", "Training, s", "Epochs", "Messages/s")
    for model, texts_of in (("default", cleaned_texts), ("bert", cleaned_texts), ("bert", raw_texts)):
        found = bench.score("thunderbird", model, texts_of)
        title = f"`{model}`, {'as posted' if texts_of is raw_texts else 'cleaned'}"
        print_row(title, *found["accuracies"], found["seconds"], str(found["epochs"]), f"{found['rate']:.1f}")


def trainer(bench: Bench) -> None:
    print_header("One epoch of MiniLM in batches of 32", "VoC, examples/s", "Trainer", "Ratio")
    for name, count in (("banking77", TRAINER_ROWS), ("thunderbird", TRAINER_ROWS // 5)):
        rows = random.Random(0).sample(bench.split(name)[0], count)
        ours, theirs = bench.once(f"trainer-{name}", partial(_training_rates, rows)).values()
        print_row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")


def _training_rates(rows: list[Row]) -> Figures:
    """As `bert` trains. The Trainer gets the same tokens, and pads each batch to its longest text."""
    import transformers

    from learn.classifier.examples import Lessons
    from learn.models import finetuning, loop
    from learn.models.course import Course, unwatched

    names, texts, device = sorted({row["label"] for row in rows}), cleaned_texts(rows), find_device("auto")
    labels = [names.index(row["label"]) for row in rows]
    targets = np.eye(len(names), dtype=np.float32)[labels]
    lessons = Lessons(texts, targets, targets, np.ones(len(rows), dtype=np.float32))
    network = finetuning.Tuned(DEFAULT_MODEL, mean_pooling=False)
    network.drop_dropout(everywhere=False)
    network.start_head(texts[:32], targets[:32])
    course = Course(Choice("bert"), lessons, lessons.last(1), lessons.last(1), [], "", device, 0, np.inf, unwatched)
    start = time.perf_counter()
    loop.teach(network, network.tokenize, loop.Regime(1, finetuning.BATCH_SIZE, 5e-5), course)
    ours = time.perf_counter() - start

    model = transformers.AutoModelForSequenceClassification.from_pretrained(DEFAULT_MODEL, num_labels=len(names))
    dataset = [{"input_ids": ids, "label": label} for ids, label in zip(network.tokenize(texts), labels, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(
            folder, num_train_epochs=1, per_device_train_batch_size=finetuning.BATCH_SIZE, save_strategy="no"
        )
        theirs = transformers.Trainer(model, settings, train_dataset=dataset, processing_class=network.module.tokenizer)
        theirs.remove_callback(transformers.PrinterCallback)
        start = time.perf_counter()
        theirs.train()
    return {"ours": len(rows) / ours, "theirs": len(rows) / (time.perf_counter() - start)}


PARTS = {part.__name__: part for part in (intents, networks, best, bert, trainer)}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--results", type=Path, default=Path("build/model-results"))
    parser.add_argument("--minutes", type=float, default=10, help="the time budget of `best`, and of all in `intents`")
    parser.add_argument("--epochs", type=int, default=3, help="of `bert` on Thunderbird")
    parser.add_argument("--word-vectors", type=Path, help="a word2vec or GloVe file; by default they are learned")
    arguments = parser.parse_args()
    vectors_file = str(arguments.word_vectors.resolve()) if arguments.word_vectors else ""
    bench = Bench(arguments.data.resolve(), arguments.results, arguments.minutes, arguments.epochs, vectors_file)
    for part in arguments.only:
        PARTS[part](bench)
