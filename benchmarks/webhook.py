"""The webhook beside a plain DRF view, on both deployments; and how it answers while VoC is busy."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from uuid import uuid4

import numpy as np

from benchmarks.common import options, print_header, print_row, seconds, write_rows
from benchmarks.installs import MANAGE, Install, free_port, wait_for
from benchmarks.services import own_services
from benchmarks.speed import short_texts
from voc_site.supervisor import is_listening, web_command

CLIENTS = 8
SECONDS = 5
BATCH = 100
STORED = 100_000
BACKLOG = 100_000
POSTS_A_SECOND = 50
BUSY_SECONDS = 30
LIVE_MESSAGES = 20


@contextmanager
def poster(port: int, token: str, texts: list[str], size: int = 1) -> Iterator[Callable[[], None]]:
    """With the lightest client there is, since it shares the cores with the server."""
    headers, coming = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}, cycle(texts)
    with closing(HTTPConnection("127.0.0.1", port)) as connection:

        def post() -> None:
            items = [{"id": uuid4().hex, "text": next(coming)} for _ in range(size)]
            connection.request(
                "POST", "/api/v1/feedback/", json.dumps(items if size > 1 else items[0]).encode(), headers
            )
            if (answer := connection.getresponse()).read() and answer.status != 202:
                raise RuntimeError(f"The webhook answered {answer.status}.")

        yield post


def rates(install: Install, application: str, texts: list[str]) -> list[float]:
    """Messages a second, one at a time and in batches. No worker runs."""
    port, token = free_port(), install.run("token", "benchmark")

    def client(size: int, duration: float) -> int:
        end, count = time.monotonic() + duration, 0
        with poster(port, token, texts, size) as post:
            while time.monotonic() < end:
                post()
                count += size
        return count

    def rate(size: int, duration: float) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            return sum(clients.map(client, [size] * CLIENTS, [duration] * CLIENTS)) / (time.perf_counter() - start)

    command = [sys.executable, "-m", *web_command("127.0.0.1", port, application).split()]
    with subprocess.Popen(command, cwd=MANAGE.parent, env=install.environment) as server:
        try:
            wait_for(lambda: is_listening("127.0.0.1", port))
            rate(1, 3)
            return [rate(1, SECONDS), rate(BATCH, SECONDS)]
        finally:
            server.terminate()


def throughput(install: Install, texts: list[str]) -> None:
    ours, plain = (rates(install, name, texts) for name in ("voc_site.wsgi", "benchmarks.plain_web"))
    print_header("Messages a second", "VoC", "A plain view", "Ratio")
    for name, rate, baseline in zip(["One a post", f"{BATCH} a post"], ours, plain, strict=True):
        print_row(name, round(rate), round(baseline), f"{rate / baseline:.1f}")


def busy(install: Install, texts: list[str]) -> None:
    install.run("prepare")
    install.run("shell", "--command", f"from benchmarks.made_up import fill; fill({STORED})")
    rows = [{"text": f"{text} ({row})"} for row, text in zip(range(BACKLOG), cycle(texts))]
    token, file = install.run("token", "benchmark"), write_rows(install.folder / "backlog.csv", rows)
    print_header("While busy", "Median, ms", "99th percentile", "Slowest")
    with install.serve() as server, poster(server.port, token, texts) as post:
        wait_for(server.is_idle)
        with install.running("ingest", file), install.running("cluster"):
            times, end = [], time.monotonic() + BUSY_SECONDS
            while time.monotonic() < end:
                times.append(seconds(post))
                time.sleep(1 / POSTS_A_SECOND)
            _print_times(f"A post, during an import of {BACKLOG:,} and a re-clustering of {STORED:,}", times)

        api = server.client(token)
        for _ in range(BACKLOG // 1000):
            api.post("feedback/", json=rows[:1000]).raise_for_status()

        def live() -> None:
            path = f"feedback/{api.post('feedback/', json={'text': texts[0]}).json()['id']}/"
            wait_for(lambda: api.get(path).json()["status"] == "done", pause=0.02)

        times = [time.sleep(np.pi / 10) or seconds(live) for _ in range(LIVE_MESSAGES)]  # type: ignore[func-returns-value]
        _print_times(f"From a post to its result, behind over {BACKLOG:,} waiting messages", times)


def _print_times(name: str, times: list[float]) -> None:
    print_row(name, *(round(1000 * figure) for figure in np.percentile(times, [50, 99, 100])))


PARTS = {part.__name__: part for part in (throughput, busy)}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    for part in arguments.only:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other, own_services() as services:
            for name, own in (
                ("SQLite", Install(Path(one))),
                ("PostgreSQL", Install(Path(other), **services.settings)),
            ):
                print(f"\nOn {name}:")
                PARTS[part](own, short_texts(arguments.data))
