"""Sub-topics: quality beside BERTopic, the paper's Table II, stability, arrival, emerging subjects and time.

BERTopic is not a dependency. The `quality` and `time` tables need it installed, or on PYTHONPATH.
"""

import re
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, silhouette_score

from benchmarks.common import Row, cleaned_texts, encoder, options, print_header, print_row, read_rows, vectors_of
from learn.arrays import Indices, Matrix, unit
from learn.pshti import UNASSIGNED
from learn.pshti.assignment import nearest_cluster
from learn.pshti.clustering import find_clusters, find_emerging
from learn.pshti.groups import centres_of, members_of, renumber, sizes_of
from learn.pshti.identity import match_clusters
from learn.pshti.keywords import vocabularies
from learn.pshti.naming import describe
from learn.pshti.words import content_words

SEEDS = range(5)
# Each pattern picks out the subject lines of one planted incident. None was used to choose a setting.
INCIDENTS = [
    "signature",
    "pgp|encrypt",
    "caldav",
    "font size",
    "yahoo",
    "pdf",
    "thread",
    "android",
    "uninstall",
    "alias",
]
INCIDENT_SIZE = 15
DAY_SIZE = 35
HISTORY_SIZE = 3_000
ALERT_SIZE = 10


class Topic(NamedTuple):
    texts: list[str]
    vectors: Matrix
    labels: Indices

    def take(self, rows: Indices) -> "Topic":
        return Topic([self.texts[row] for row in rows.tolist()], self.vectors[rows], self.labels[rows])

    def cluster(self, previous: Indices | None = None, seed: int = 0) -> Indices:
        return find_clusters(self.texts, self.vectors, previous=previous, seed=seed)


def topic_of(rows: list[Row], column: str) -> Topic:
    texts = cleaned_texts(rows)
    return Topic(texts, vectors_of(texts), np.unique([row[column] for row in rows], return_inverse=True)[1])


def labelled_sets(data: Path) -> Iterator[tuple[str, list[Topic]]]:
    clinc = read_rows(data / "clinc150/train.csv")
    domains = sorted({row["domain"] for row in clinc})
    yield "CLINC150", [topic_of([row for row in clinc if row["domain"] == domain], "label") for domain in domains]
    yield "Banking77", [topic_of(read_rows(data / "banking77/test.csv"), "label")]
    questions = read_rows(data / "sumo_thunderbird/topics_pre_llm.csv")
    email = [row for row in questions if row["label"] == "email-and-messaging" and row["sublabel"]]
    yield "Thunderbird", [topic_of(email, "sublabel")]


def all_questions(data: Path) -> Topic:
    return topic_of(read_rows(data / "sumo_thunderbird/questions_en.csv.gz"), "label")


def bertopic_clusters(topic: Topic, seed: int | None = None) -> Indices:
    """BERTopic's defaults. A seed holds UMAP to one core, so timings go without."""
    from bertopic import BERTopic

    model = BERTopic()
    model.umap_model.random_state = seed
    return np.asarray(model.fit_transform(topic.texts, topic.vectors)[0])


def nmi(topic: Topic, clusters: Indices) -> float:
    return float(normalized_mutual_info_score(topic.labels, clusters))


def quality(data: Path) -> None:
    def scores(topic: Topic, clusters: Indices) -> list[float]:
        ari = adjusted_rand_score(topic.labels, clusters)
        return [nmi(topic, clusters), ari, clusters.max() + 1, np.mean(clusters == UNASSIGNED)]

    print_header("Set", "Method", "NMI", "ARI", "k", "Unassigned")
    for name, topics in labelled_sets(data):
        by_seed = np.array([[scores(topic, topic.cluster(seed=seed)) for topic in topics] for seed in SEEDS]).mean(1)
        print_row(name, "default", *by_seed[0])
        print_row(name, f"default, mean of {len(SEEDS)} seeds", *by_seed.mean(axis=0))
        paper = [scores(topic, find_clusters(topic.texts, topic.vectors, preset="paper")) for topic in topics]
        print_row(name, "paper", *np.mean(paper, axis=0))
        print_row(name, "BERTopic", *np.mean([scores(topic, bertopic_clusters(topic, 0)) for topic in topics], axis=0))


def paper_models(topic: Topic) -> Iterator[tuple[str, Matrix, Indices]]:
    """Each model of Table II, with the space that it clusters in."""
    from learn.pshti.paper import cluster_count, k_means, latent_vectors, lda_vectors, min_max_scaled

    count = cluster_count(len(topic.texts))
    lda = lda_vectors(topic.texts, count, seed=0)
    for name, sentences in (("with", min_max_scaled(topic.vectors)), ("without", topic.vectors)):
        latent = latent_vectors(lda, sentences, seed=0)
        yield f"PSHTI {name} normalisation", latent, k_means(latent, count, seed=0)
    yield "LDA", lda, renumber(lda.argmax(axis=1))
    yield "Sentence vectors", topic.vectors, k_means(topic.vectors, count, seed=0)


def coherence(topic: Topic, clusters: Indices) -> float:
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    documents = [content_words(text) for text in topic.texts]
    top_words = [words.keywords for words in vocabularies([topic.take(rows).texts for rows in members_of(clusters)])]
    model = CoherenceModel(None, top_words, documents, dictionary=Dictionary(documents), coherence="c_uci", processes=1)
    return float(model.get_coherence())


def table_two(data: Path) -> None:
    print_header("Set", "Model", "Silhouette in its own space", "UCI coherence", "NMI")
    for name, topics in labelled_sets(data):
        results: dict[str, list[list[float]]] = {}
        for topic in topics:
            for model, space, clusters in paper_models(topic):
                scores = [silhouette_score(space, clusters), coherence(topic, clusters), nmi(topic, clusters)]
                results.setdefault(model, []).append(scores)
        for model, rows in results.items():
            print_row(name, model, *np.mean(rows, axis=0))


def after_arrivals(topic: Topic, seed: int) -> list[float]:
    """Cluster ten elevenths of a topic, place the rest on arrival, and cluster again."""
    topic = topic.take(np.random.default_rng(seed).permutation(len(topic.texts)))
    known = round(len(topic.texts) / 1.1)
    start = topic.take(np.arange(known))
    before = start.cluster()
    descriptions = describe(start.texts, start.vectors, before, encoder().encode)
    centres = np.array([description.centre for description in descriptions])
    floors = np.array([description.floor for description in descriptions], dtype=np.float32)
    arrived, _ = nearest_cluster(topic.vectors[known:], centres, floors)

    previous = np.concatenate([before, arrived])
    after = topic.cluster(previous)
    id_of = match_clusters(previous, after).continues | {UNASSIGNED: UNASSIGNED}
    kept = np.array([id_of.get(cluster) for cluster in after.tolist()]) == previous
    joined = np.mean(arrived != UNASSIGNED)
    return [kept[:known].mean(), nmi(topic, after), nmi(topic, topic.cluster()), joined, kept[known:].mean()]


def stability(data: Path) -> None:
    print_header("Set", "Earlier keep their id", "NMI", "NMI, fresh", "New join on arrival", "New keep their id")
    for name, topics in labelled_sets(data):
        print_row(name, *np.mean([after_arrivals(topic, seed) for topic in topics for seed in SEEDS], axis=0))


def emerging(data: Path) -> None:
    """An incident is found if a group has ten messages or more, two thirds of them planted."""
    questions = all_questions(data)
    lowered = [text.lower() for text in questions.texts]
    random = np.random.default_rng(0)
    unrelated = np.flatnonzero([not re.search("|".join(INCIDENTS), text) for text in lowered])
    print_header("Planted subject is", "Incidents found", "Groups a month, shuffled", "Of ten or more")
    for name, pool in (("absent from history", unrelated), ("in history", np.arange(len(lowered)))):
        past, ordinary = np.split(random.permutation(pool), [HISTORY_SIZE])
        history = questions.take(past)
        centres = centres_of(history.vectors, history.cluster())

        found = []
        for pattern in INCIDENTS:
            related = np.flatnonzero([bool(re.search(pattern, text.partition("\n")[0])) for text in lowered])
            for _ in range(20):
                planted = random.choice(np.setdiff1d(related, past), INCIDENT_SIZE, replace=False)
                day = np.concatenate([planted, random.choice(ordinary, DAY_SIZE, replace=False)])
                groups = members_of(find_emerging(questions.vectors[day], centres, history.vectors))
                found.append(any(len(rows) >= ALERT_SIZE and np.mean(rows < len(planted)) >= 2 / 3 for rows in groups))
        days = ordinary[: 720 * DAY_SIZE].reshape(-1, DAY_SIZE)
        false = [sizes_of(find_emerging(questions.vectors[day], centres, history.vectors)) for day in days]
        sizes, months = np.concatenate(false), len(days) / 30
        print_row(name, np.mean(found), len(sizes) / months, np.sum(sizes >= ALERT_SIZE) / months)


def cluster_and_name(topic: Topic) -> Indices:
    clusters = topic.cluster()
    describe(topic.texts, topic.vectors, clusters, encoder().encode)
    return clusters


def enlarged(topic: Topic, size: int) -> Topic:
    """A topic of any size, with each text made different and its vector slightly moved."""
    random = np.random.default_rng(size)
    topic = topic.take(np.resize(random.permutation(len(topic.texts)), size))
    moved = unit(topic.vectors + 0.01 * random.standard_normal(topic.vectors.shape, dtype=np.float32))
    return Topic([f"{text} {row}" for row, text in enumerate(topic.texts)], moved, topic.labels)


def seconds(run: Callable[[Topic], Indices], topic: Topic) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    run(topic)
    return time.perf_counter() - wall, time.process_time() - cpu


def timing(data: Path) -> None:
    questions = all_questions(data)
    print_header("Method", "Messages", "Seconds", "CPU seconds")
    for name, run in (
        ("default", Topic.cluster),
        ("default, with names", cluster_and_name),
        ("BERTopic", bertopic_clusters),
    ):
        run(enlarged(questions, 5_000))  # Imports, and UMAP's compilation, are not timed.
        print_row(name, len(questions.texts), *seconds(run, questions))


def growth(data: Path) -> None:
    def peak_megabytes(topic: Topic) -> int:
        tracemalloc.start()
        cluster_and_name(topic)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak // 2**20

    questions = all_questions(data)
    print_header("Messages in one topic", "Seconds", "CPU seconds", "Peak MB beyond the input")
    # The paper's 1.3 million messages in 102 topics are 12,745 to a topic.
    for size in (4_000, 12_745, 40_000, 400_000):
        topic = enlarged(questions, size)
        print_row(size, *seconds(cluster_and_name, topic), peak_megabytes(topic))


TABLES = {
    "quality": quality,
    "paper": table_two,
    "stability": stability,
    "emerging": emerging,
    "time": timing,
    "growth": growth,
}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=list(TABLES))
    arguments = parser.parse_args()
    for table in arguments.only:
        TABLES[table](arguments.data)
