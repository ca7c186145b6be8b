"""Time every insight page and call on a temporary install of made-up messages.

python -m benchmarks.pages [--messages 100000] [--database-url postgres://...]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import django

from benchmarks.common import print_header, print_row
from benchmarks.installs import Install

REPEATS = 5


def paths(topic: int, subtopic: int) -> list[str]:
    filtered = "period=all&channel=chat&label=negative"
    return [
        "/overview/",
        "/overview/?period=13w",
        "/overview/?period=52w",
        "/overview/?period=all",
        f"/overview/?{filtered}",
        "/overview/?period=all&field=plan:Team",
        "/overview/?source=desk",
        "/overview/?period=52w&source=desk&label=topic+0",
        "/overview/?period=52w&field=plan:Team",
        "/explorer/",
        "/explorer/?period=all",
        f"/explorer/{topic}/?period=all",
        f"/subtopics/{subtopic}/",
        f"/subtopics/{subtopic}/?period=all",
        "/messages/",
        "/messages/?page=1000",
        f"/messages/?{filtered}",
        f"/messages/?unplaced={topic}",
        "/messages/?q=battery+winter",
        "/messages/?q=überweisung",
        "/messages/?q=the+bike+will+not+charge&by=meaning",
        f"/messages/?q=the+bike+will+not+charge&by=meaning&{filtered}",
        "/api/v1/overview/?period=all",
        "/api/v1/explorer/?period=all",
        f"/api/v1/subtopics/{subtopic}/?period=all",
        "/api/v1/messages/?q=battery+winter",
        "/api/v1/messages/?q=the+bike+will+not+charge&by=meaning",
    ]


def measure(client: Any, path: str) -> None:
    """The first request is not timed: it compiles templates, and may load the encoder."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        response = client.get(path)
    if response.status_code != 200:
        raise RuntimeError(f"{path} answered {response.status_code}.")
    count = len(queries)
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        client.get(path)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print_row(f"`{path}`", round(statistics.median(walls) * 1000), round(statistics.median(cpus) * 1000), count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; by default, SQLite")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder), DATABASE_URL=options.database_url, DJANGO_SETTINGS_MODULE="voc_site.settings")
        install.run("prepare")
        os.environ.update(install.environment)
        django.setup()
        from django.contrib.auth.models import User
        from django.test import Client

        from benchmarks.made_up import fill

        topic, subtopic = fill(options.messages)
        client = Client(headers={"Host": "localhost"})
        client.force_login(User.objects.create_superuser("benchmark"))
        print_header("Page or call", "Median, ms", "CPU in this process, ms", "Queries")
        for path in paths(topic, subtopic):
            measure(client, path)


if __name__ == "__main__":
    main()
