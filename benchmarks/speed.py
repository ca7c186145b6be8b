"""Time the encoder, the whole pipeline and single messages, each beside its baseline. Run it on an idle machine."""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from benchmarks.common import Row, cleaned_texts, options, print_header, print_row, read_rows, seconds, write_rows
from benchmarks.installs import MANAGE, Install, wait_for
from core.bulk import chunks
from learn.encoder import DEFAULT_MODEL
from learn.encoder.cpu import CpuEncoder
from learn.encoder.files import fetch_model, read_bert_layout

WARM_UP = 200
LARGE_LIBRARY = 10_000


def short_texts(data: Path) -> list[str]:
    texts = [row["text"] for row in read_rows(data / "banking77/train.csv")]
    random.Random(0).shuffle(texts)
    return texts


def tickets(data: Path) -> list[Row]:
    return read_rows(data / "sumo_thunderbird/question_article_pairs.csv")


def encoder(data: Path) -> None:
    from sentence_transformers import SentenceTransformer

    folder = fetch_model(DEFAULT_MODEL)
    layout = read_bert_layout(folder)
    assert layout
    reference = SentenceTransformer(str(folder), device="cpu")
    print_header("Texts", "Precision", "VoC, texts/s", "sentence-transformers", "Ratio", "Least cosine")
    for name, texts in (("short", short_texts(data)[:3200]), ("long", cleaned_texts(tickets(data)[:800]))):
        warm_up, texts = texts[:WARM_UP], texts[WARM_UP:]
        reference.encode(warm_up)
        start = time.perf_counter()
        expected = reference.encode(texts)
        baseline = len(texts) / (time.perf_counter() - start)
        for precision in dict.fromkeys([CpuEncoder(layout).precision, "f32"]):
            ours = CpuEncoder(layout, precision=precision)
            ours.encode(warm_up)
            rate = len(texts) / seconds(partial(ours.encode, texts))
            cosine = f"{(ours.encode(texts) * expected).sum(axis=1).min():.5f}"
            print_row(name, precision, round(rate), round(baseline), f"{rate / baseline:.1f}", cosine)


@contextmanager
def trained_install(data: Path) -> Iterator[Install]:
    """With every stage at work: three label sets, 77 topics with their sub-topics, 193 articles."""
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder))
        install.run("articles", data / "sumo_thunderbird/articles.csv")
        install.run("ingest", data / "banking77/test.csv", "--label-set", "topic")
        install.run("train", "topic")
        install.run("cluster")
        yield install


def count(install: Install, query: str) -> int:
    with closing(sqlite3.connect(install.data_dir / "voc.sqlite3")) as database:
        return int(database.execute(f"SELECT count(*) FROM {query}").fetchone()[0])


def our_rate(install: Install, api: httpx.Client, texts: list[str]) -> float:
    """From the first post to the last result, so the intake is counted too."""

    def process(batch: list[str]) -> None:
        for chunk in chunks(batch):
            api.post("feedback/", json=[{"text": text} for text in chunk]).raise_for_status()
        wait_for(lambda: not count(install, "feedback_message WHERE status = 'pending'"), seconds=600)

    process(texts[:WARM_UP])
    return (len(texts) - WARM_UP) / seconds(partial(process, texts[WARM_UP:]))


def plain_rate(install: Install, number: int) -> float:
    """The last messages once more. Their tasks are queued before the clock starts, and so cost the baseline nothing."""
    before = count(install, "feedback_embedding WHERE encoder = 'plain'")
    send = f"""
from celery import current_app
for pk in Message.objects.order_by("-pk").values_list("pk", flat=True)[:{number + WARM_UP}]:
    current_app.send_task("encode_one", [pk], queue="plain")"""
    install.run("shell", "--command", send)
    worker = "-m celery --quiet --app voc_site worker --queues plain --pool solo --include benchmarks.plain_worker"
    command = [sys.executable, *worker.split(), "--without-gossip", "--without-mingle", "--without-heartbeat"]

    def wait_until(finished: int) -> None:
        wait_for(lambda: count(install, "feedback_embedding WHERE encoder = 'plain'") >= before + finished, seconds=600)

    with subprocess.Popen(command, cwd=MANAGE.parent, env=install.environment, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(WARM_UP)
            return number / seconds(partial(wait_until, WARM_UP + number))
        finally:
            process.terminate()


def milliseconds(calls: list[Callable[[], object]], pause: float = 0) -> tuple[int, int]:
    """The median and the 95th percentile."""
    times = []
    for call in calls:
        time.sleep(pause)
        times.append(1000 * seconds(call))
    median, high = np.percentile(times, [50, 95])
    return round(median), round(high)


def post_and_wait(api: httpx.Client, ticket: Row) -> None:
    message_id = api.post("feedback/", json={"subject": ticket["subject"], "text": ticket["text"]}).json()["id"]
    wait_for(lambda: api.get(f"feedback/{message_id}/").json()["status"] != "pending", pause=0.01)


def pipeline(data: Path) -> None:
    long_texts = [f"{row['subject']}\n{row['text']}" for row in tickets(data)[:1700]]
    with trained_install(data) as install, install.serve() as server:
        api = server.client(install.run("token", "benchmark"))
        print_header("Texts", "VoC, messages/s", "A plain task each", "Ratio")
        for name, texts, plain_number in (("short", short_texts(data)[:8200], 1000), ("long", long_texts, 400)):
            rate, baseline = our_rate(install, api, texts), plain_rate(install, plain_number)
            print_row(name, round(rate), round(baseline), f"{rate / baseline:.1f}")

        print_header("One ticket", "Median, ms", "95th percentile, ms")
        singles: list[Callable[[], object]] = [partial(post_and_wait, api, row) for row in tickets(data)[-100:]]
        print_row("From its post to its result, on an idle server", *milliseconds(singles, pause=0.3))


def large_library(data: Path) -> None:
    """Forum questions stand in for the articles, since no set has that many."""
    questions = read_rows(data / "sumo_thunderbird/questions_en.csv.gz")[:LARGE_LIBRARY]
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder))
        articles = [{name: row[name] for name in ("id", "subject", "text")} for row in questions]
        install.run("articles", write_rows(install.folder / "articles.csv", articles))
        with install.serve() as server:
            api = server.client(install.run("token", "benchmark"))
            bodies = [{"subject": row["subject"], "text": row["text"]} for row in tickets(data)[-320:]]
            calls: list[Callable[[], object]] = [partial(api.post, "analyze/", json=body) for body in bodies]
            milliseconds(calls[:20])
            print_header("One ticket", "Median, ms", "95th percentile, ms")
            print_row(f"`POST analyze/` with {LARGE_LIBRARY:,} articles", *milliseconds(calls[20:]))


PARTS = {"encoder": encoder, "pipeline": pipeline, "large-library": large_library}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS)
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else PARTS:
        PARTS[part](arguments.data.resolve())
