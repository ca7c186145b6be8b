"""How often the right help article is suggested, beside the paper's mapping, BM25 and the most linked articles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.common import cleaned_texts, encoder, options, print_header, print_row, read_rows, vectors_of
from learn.arrays import Mask, Matrix
from learn.pshti import clustering, mapping, naming
from learn.retrieval import Document, History, Library, Ranker, fit_calibration, split_passages, texts_to_encode

FILES = {
    "thunderbird": ("sumo_thunderbird", "question_article_pairs.csv"),
    "techqa": ("techqa", "questions.csv"),
    "wixqa": ("wixqa", "questions.csv"),
}
HISTORY_SHARE = 0.7
TOP = 3
BM25_K1, BM25_B = 1.5, 0.75
CALIBRATION_BINS = 10

Rankings = list[list[int]]


@dataclass(frozen=True)
class Questions:
    texts: list[str]
    vectors: Matrix
    answers: list[tuple[int, ...]]

    def __getitem__(self, rows: slice) -> "Questions":
        return Questions(self.texts[rows], self.vectors[rows], self.answers[rows])

    def as_history(self) -> History:
        return History(self.texts, self.vectors, self.answers, [()] * len(self.texts))


def load(data: Path, name: str) -> tuple[Library, Questions]:
    folder, questions_file = FILES[name]
    articles = read_rows(data / folder / "articles.csv")
    passages = [split_passages(article["text"]) for article in articles]
    to_encode = [texts_to_encode(article["subject"], own) for article, own in zip(articles, passages, strict=True)]
    ends = np.cumsum([len(own) for own in to_encode])
    vectors = np.split(vectors_of([text for own in to_encode for text in own]), ends[:-1])
    library = Library(list(map(Document, [article["subject"] for article in articles], passages, vectors)))

    rows = sorted(read_rows(data / folder / questions_file), key=lambda row: row.get("created_at", ""))
    numbers = {article["id"]: number for number, article in enumerate(articles)}
    answers = [tuple(numbers[key] for key in row["article_ids"].split("|") if key) for row in rows]
    texts = cleaned_texts(rows)
    return library, Questions(texts, vectors_of(texts), answers)


def paper_rankings(library: Library, questions: Questions) -> tuple[Rankings, Rankings]:
    """Return each sub-topic's candidates by closeness to the question, and the one that passes the threshold."""
    clusters = clustering.find_clusters(questions.texts, questions.vectors, preset="paper")
    descriptions = naming.describe(questions.texts, questions.vectors, clusters, encoder().encode)
    ranked: Rankings = [[] for _ in questions.texts]
    passed: Rankings = [[] for _ in questions.texts]
    for cluster, description in enumerate(descriptions):
        keyword_vector = encoder().encode([" ".join(description.keywords)])[0]
        candidates = mapping.candidate_issues(keyword_vector, library.title_vectors)
        rows = np.flatnonzero(clusters == cluster)
        issues, _ = mapping.best_issue(questions.vectors[rows], library.title_vectors, candidates)
        for row, issue in zip(rows.tolist(), issues.tolist(), strict=True):
            ranked[row] = candidates[np.argsort(-library.title_vectors[candidates] @ questions.vectors[row])].tolist()
            passed[row] = [issue] if issue >= 0 else []
    return ranked, passed


def bm25_rankings(library: Library, questions: Questions) -> Rankings:
    words = CountVectorizer(stop_words="english")
    counts = words.fit_transform("\n".join([article.title, *article.passages]) for article in library.documents)
    counts = counts.toarray()
    holders = (counts > 0).sum(axis=0)
    rarity = np.log1p((len(counts) - holders + 0.5) / (holders + 0.5))
    lengths = counts.sum(axis=1, keepdims=True)
    weights = rarity * counts / (counts + BM25_K1 * (1 - BM25_B + BM25_B * lengths / lengths.mean()))
    return list(np.argsort(-(words.transform(questions.texts) @ weights.T))[:, :TOP].tolist())


def right(rankings: Rankings, questions: Questions, top: int) -> Mask:
    pairs = zip(rankings, questions.answers, strict=True)
    return np.array([not set(ranking[:top]).isdisjoint(answers) for ranking, answers in pairs])


def calibration_error(scores: NDArray[np.float64], outcomes: Mask) -> float:
    """The expected calibration error over bins of equal width."""
    bins = (scores * CALIBRATION_BINS).astype(int)
    return float(np.abs(np.bincount(bins, weights=scores - outcomes)).sum() / len(scores))


def report(name: str, method: str, questions: Questions, rankings: Rankings, confidence: Sequence[object] = ()) -> None:
    """Hits are among answerable questions. The figures on confidence count the unanswerable ones too."""
    answerable = np.array([bool(answers) for answers in questions.answers])
    hits = [right(rankings, questions, top)[answerable].mean() for top in (1, TOP)]
    print_row(name, method, *hits, *(confidence or ["", "", ""]))


def report_ranker(name: str, method: str, questions: Questions, ranker: Ranker) -> None:
    matches = ranker.rank(questions.texts, questions.vectors, TOP)
    rankings = [[match.document for match in own] for own in matches]
    outcomes = right(rankings, questions, 1)
    confident = np.array([own[0].confident for own in matches])
    error = calibration_error(np.array([own[0].score for own in matches]), outcomes)
    report(name, method, questions, rankings, [confident.mean(), outcomes[confident].mean(), error])


def compare(name: str, library: Library, questions: Questions, *, with_paper: bool) -> None:
    history = None
    if name == "thunderbird":
        report_ranker("thunderbird, all pairs", "VoC", questions, Ranker(library))
        split = int(HISTORY_SHARE * len(questions.texts))
        history, questions = questions[:split].as_history(), questions[split:]

    report_ranker(name, "VoC", questions, Ranker(library))
    if history:
        report_ranker(name, "VoC with history, default weights", questions, Ranker(library, history))
        fitted = fit_calibration(library, history)
        report_ranker(name, "VoC with history", questions, Ranker(library, history, fitted))
        links = Counter(document for used in history.used for document in used)
        report(
            name,
            "most linked",
            questions,
            [[document for document, _ in links.most_common(TOP)]] * len(questions.texts),
        )
    report(name, "BM25", questions, bm25_rankings(library, questions))
    if with_paper:
        ranked, passed = paper_rankings(library, questions)
        confident = np.array([bool(issue) for issue in passed])
        report(name, "paper", questions, ranked, [confident.mean(), right(passed, questions, 1)[confident].mean(), ""])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=FILES, help="one set")
    parser.add_argument("--skip-paper", action="store_true", help="leave out the paper's method, which is slow")
    arguments = parser.parse_args()
    print_header("Set", "Method", "hit@1", "hit@3", "Confident", "Right when confident", "Calibration error")
    for name in [arguments.only] if arguments.only else FILES:
        compare(name, *load(arguments.data, name), with_paper=not arguments.skip_paper)


if __name__ == "__main__":
    main()
