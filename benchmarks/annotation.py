"""Time the annotation queue, its job and the label pages on a temporary install of made-up messages.

python -m benchmarks.annotation [--messages 100000] [--database-url postgres://...]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import django

from benchmarks.common import print_header, print_row
from benchmarks.installs import Install

ANSWERS = 100


def measure(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    figures = (statistics.median(walls), max(walls), statistics.median(cpus), max(cpus))
    print_row(name, *(round(seconds * 1000) for seconds in figures))


def time_labelling() -> None:
    """Half the messages, the newest, have an imported intent. The rest need three answers each."""
    from django.contrib.auth.models import User
    from django.test import Client

    from core import bulk
    from feedback.models import Message
    from intents.annotations import Answer, add_labels
    from intents.labels import find_label_set
    from intents.models import INTENT, LabelSet
    from intents.ordering import order_queue
    from intents.retraining import is_due

    LabelSet.objects.filter(name=INTENT).update(required_annotators=3)
    label_set = find_label_set(INTENT)
    labels = list(label_set.labels.all())
    newest = Message.objects.order_by("-pk").values_list("pk", flat=True)[: Message.objects.count() // 2]
    for chunk in bulk.chunks(newest):
        add_labels(label_set, [Answer(pk, "", (labels[pk % len(labels)].name,)) for pk in chunk])
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_superuser("benchmark"))
    hand: list[int] = []

    def step(action: str) -> None:
        form = {"action": action, "message": hand[:1], "labels": labels[0].pk}
        hand[:] = [item["id"] for item in client.post(f"/annotate/{label_set.pk}/step/", form).json()["messages"]]

    def open_page(path: str) -> None:
        if client.get(path).status_code != 200:
            raise RuntimeError(f"{path} did not open.")

    open_page(f"/annotate/{label_set.pk}/")
    print_header("Step", "Median, ms", "Slowest, ms", "Median CPU, ms", "Most CPU, ms")
    measure("The first message, before any job has run", partial(step, "start"))
    measure("The job that orders the queue", partial(order_queue, label_set))
    measure("Save an answer and fetch the next messages", partial(step, "answer"), ANSWERS)
    measure("Check whether training is due", partial(is_due, label_set), 3)
    for path in ("/annotate/", "/labels/", f"/labels/{label_set.pk}/", f"/labels/{label_set.pk}/review/"):
        measure(f"`{path}`", partial(open_page, path), 3)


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
        from benchmarks.made_up import fill

        fill(options.messages)
        time_labelling()


if __name__ == "__main__":
    main()
