"""Post messages, with repeats, while workers and servers are killed. Then see that each was processed exactly once.

python -m benchmarks.faults [--messages 20000]
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx
import psutil

from benchmarks.common import print_header, print_row
from benchmarks.installs import Install, Server, wait_for
from benchmarks.services import Services, kill, own_services
from core.bulk import chunks

REPEATED_SHARE = 0.2
POST_SIZE = 10
SENDERS = 4
SECONDS_BETWEEN_FAULTS = 3
TEXTS = ["Where is order {}?", "I was charged {} euros twice", "How much is the plan for {} people?", "{}"]


def kill_process(server: Server, word: str) -> None:
    """`serve` starts it again."""
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            if word in child.cmdline():
                kill([child, *child.children()])


def run(install: Install, count: int, services: Services | None = None) -> dict[str, int]:
    """The figures after `faults` must all be zero."""
    numbers = [*range(count), *random.Random(0).sample(range(count), int(REPEATED_SHARE * count))]
    random.Random(1).shuffle(numbers)
    receipts = defaultdict(set)

    with install.serve() as server, ThreadPoolExecutor(SENDERS) as senders:
        api = server.client(install.run("token", "faults"))

        def answer(method: str, path: str, **options: object) -> httpx.Response | None:
            with suppress(httpx.HTTPError):
                return api.request(method, path, **options).raise_for_status()  # type: ignore[arg-type]
            return None

        def post(chunk: list[int]) -> None:
            body = [{"id": number, "text": TEXTS[number % len(TEXTS)].format(number)} for number in chunk]
            acknowledged = wait_for(partial(answer, "POST", "feedback/", json=body), pause=0.2)
            for number, receipt in zip(chunk, acknowledged.json(), strict=True):
                receipts[str(number)].add(receipt["id"])
            time.sleep(pause)

        def is_finished() -> bool:
            pending = answer("GET", "feedback/", params={"status": "pending", "limit": 1})
            return bool(pending and not pending.json()["results"])

        faults: list[Callable[[], None]] = [
            partial(kill_process, server, word) for word in ("messages", "granian", "beat")
        ]
        if services:
            faults += [partial(services.restart, name) for name in ("redis-server", "postgres")]
        # Even a short run lasts until every kind of fault has struck.
        pause = SECONDS_BETWEEN_FAULTS * len(faults) * SENDERS * POST_SIZE / len(numbers)
        posts = [senders.submit(post, chunk) for chunk in chunks(numbers, POST_SIZE)]
        struck = 0
        for struck, fault in enumerate(cycle(faults), start=1):
            time.sleep(SECONDS_BETWEEN_FAULTS)
            fault()
            if struck >= len(faults) and all(post.done() for post in posts):
                break
        for finished in posts:
            finished.result()
        wait_for(is_finished, seconds=900, pause=0.5)

    results = install.results("export")
    stored = Counter(result["external_id"] for result in results)
    return {
        "messages": len(receipts),
        "faults": struck,
        "lost": len(receipts.keys() - stored.keys()),
        "doubled": sum(times > 1 for times in stored.values()),
        "other ids": sum(receipts[result["external_id"]] != {result["id"]} for result in results),
        "not done or skipped": sum(r["status"] != "skipped" and not r["labels"].get("intent") for r in results),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    count = parser.parse_args().messages
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other, own_services() as services:
        figures = run(Install(Path(one)), count)
        print_header("Deployment", *map(str.capitalize, figures))
        print_row("SQLite", *figures.values())
        print_row("PostgreSQL and Redis", *run(Install(Path(other), **services.settings), count, services).values())


if __name__ == "__main__":
    main()
