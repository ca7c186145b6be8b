"""Time every page, call and command on installs of made-up messages: on SQLite, and past 100,000 on PostgreSQL.

python -m benchmarks.scale [--messages 10000 100000 1300000] [--only commands cluster pages upkeep]
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from benchmarks.common import print_header, print_row, seconds, write_rows
from benchmarks.installs import Install, wait_for
from benchmarks.services import own_services

Figures = Iterator[tuple[str, object]]

MOST_ON_SQLITE = 100_000
REPEATS = 5
IMPORTED_SHARE = 0.1
NARROWED = "period=all&channel=chat&label=negative"
MEANING = "q=the+bike+will+not+charge&by=meaning"
PATHS = f"""
    /overview/ /overview/?period=13w /overview/?period=52w /overview/?period=all /overview/?{NARROWED}
    /overview/?period=52w&field=plan:Team /overview/?period=52w&source=desk&label=topic+0
    /explorer/ /explorer/?period=all /explorer/{{topic}}/?period=all /subtopics/{{subtopic}}/
    /subtopics/{{subtopic}}/?period=all /gaps/
    /messages/ /messages/?page=100 /messages/?{NARROWED} /messages/?unplaced={{topic}} /messages/?unanswered=true
    /messages/?q=battery+winter /messages/?q=invoice /messages/?q=bike /messages/?q=überweisung /messages/?q=T-812
    /messages/?{MEANING}
    /agent/ /agent/?q=T-812 /agent/?q=bike /agent/812/ /alerts/ /start/ /metrics
    /annotate/ /annotate/1/ /labels/ /labels/1/ /labels/1/review/ /labels/1/agreement/ /labels/1/model/
    /admin/feedback/source/ /admin/feedback/message/ /admin/feedback/message/?q=winter /admin/crawler/article/
    /admin/topics/subtopic/ /admin/intents/annotation/ /admin/core/job/
    /api/v1/overview/ /api/v1/overview/?period=all /api/v1/explorer/?period=all
    /api/v1/subtopics/{{subtopic}}/?period=all
    /api/v1/messages/?q=battery+winter /api/v1/messages/?{MEANING}
    /api/v1/feedback/ /api/v1/feedback/?label=negative&after=5000 /api/v1/feedback/812/
""".split()
LOG_IN = """
import json
from django.db.models import Count
from django.test import Client
(client := Client()).force_login(User.objects.get_or_create(username="scale", is_superuser=True, is_staff=True)[0])
largest = SubTopic.objects.annotate(size=Count("memberships")).latest("size")
print(json.dumps([client.session.session_key, largest.topic_id, largest.pk]))"""


def median_ms(call: Callable[[], object], before: Callable[[], object] = lambda: None) -> int:
    """The first call is not timed: it compiles templates, and may load the encoder or a mirror."""
    times = []
    for _ in range(REPEATS + 1):
        before()
        times.append(seconds(call))
    return round(1000 * statistics.median(times[1:]))


def pages(install: Install, count: int) -> Figures:
    session, topic, subtopic = json.loads(install.run("shell", "--verbosity", 0, "--command", LOG_IN))
    token, secret = install.run("token", "desk"), "s" * 32
    with install.serve() as server:
        cookies, api = {"sessionid": session, "csrftoken": secret}, server.client(token)
        browser = httpx.Client(base_url=server.url, cookies=cookies, headers={"X-CSRFToken": secret}, timeout=300)
        hand: list[int] = []

        def get(path: str) -> None:
            browser.get(path.format(topic=topic, subtopic=subtopic)).raise_for_status()

        def post() -> int:
            return int(api.post("feedback/", json={"text": "Where is my order?"}).raise_for_status().json()["id"])

        def arrive() -> None:
            path = f"feedback/{post()}/"
            wait_for(lambda: api.get(path).json()["status"] == "done")

        def annotate() -> None:
            form = {"action": "answer" if hand else "start", "message": hand[:1], "labels": 1}
            hand[:] = [item["id"] for item in browser.post("/annotate/1/step/", data=form).json()["messages"]]

        arrive()
        yield "The regular check after a start, s", round(seconds(partial(wait_for, server.is_idle, seconds=600)))
        yield "The first `/overview/` after a start, ms", round(1000 * seconds(partial(get, "/overview/")))
        for path in PATHS:
            yield f"`{path}`, ms", median_ms(partial(get, path))
        yield "`/overview/` just after a message arrived, ms", median_ms(partial(get, "/overview/"), before=arrive)
        yield "`POST feedback/`, ms", median_ms(post)
        yield "`POST analyze/`, ms", median_ms(partial(api.post, "analyze/", json={"text": "Where is my order?"}))
        wait_for(server.is_idle)
        yield (
            "`serve`, idle after all these, PSS in MB",
            sum(p.memory_full_info().pss for p in server.family()) // 10**6,
        )
        yield "The annotation queue's next item, ms", median_ms(annotate)


def command(install: Install, *arguments: object) -> str:
    start = time.perf_counter()
    with install.running(*arguments) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss // 1000} MB"


def commands(install: Install, count: int) -> Figures:
    for words in ("--help", "ingest --help", "token desk", "analyze --text Hello", "export"):
        yield f"`{words}`", command(install, *words.split())
    # Most rows are a rating alone, so that the time is the import's and not the encoder's.
    rows = [
        {"id": str(row), "rating": str(row % 5 + 1), "text": "" if row % 20 else f"Where is order {row}?"}
        for row in range(int(IMPORTED_SHARE * count))
    ]
    yield "`ingest` of a tenth as many", command(install, "ingest", write_rows(install.folder / "ratings.csv", rows))


def cluster(install: Install, count: int) -> Figures:
    yield "`cluster`", command(install, "cluster")


def upkeep(install: Install, count: int) -> Figures:
    for words in ("train intent", "backup backup.zip"):
        yield f"`{words}`", command(install, *words.split())
    restored = Install(install.folder, VOC_DATA_DIR=str(install.folder / "restored"))
    yield "`restore backup.zip`, to SQLite", command(restored, "restore", "backup.zip")


PARTS = {part.__name__: part for part in (commands, cluster, pages, upkeep)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="+", default=[10_000, 100_000, 1_300_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    table = defaultdict(list)
    for count in options.messages:
        with ExitStack() as stack:
            settings = stack.enter_context(own_services()).settings if count > MOST_ON_SQLITE else {}
            install = Install(Path(stack.enter_context(tempfile.TemporaryDirectory())), **settings)
            install.run("prepare")
            install.run("shell", "--command", f"from benchmarks.made_up import fill; fill({count})")
            for part in options.only:
                for name, figure in PARTS[part](install, count):
                    print(f"{count:,}: {name}: {figure}", file=sys.stderr)
                    table[name].append(figure)
    print_header("Messages", *(f"{count:,}" for count in options.messages))
    for name, figures in table.items():
        print_row(name, *figures)


if __name__ == "__main__":
    main()
