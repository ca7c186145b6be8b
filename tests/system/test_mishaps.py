"""What goes wrong around a running VoC. `test_faults` has the kills and restarts."""

import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.installs import Install, free_port, wait_for

POISONED_WORKER = """
import datetime, os, signal
from assist import analysis
from feedback import queue
from workers.pipeline import process_batch
queue.LEASE, queue.MAX_ATTEMPTS, clean = datetime.timedelta(0), 2, analysis.clean
analysis.clean = lambda subject, text, **options: (
    os.kill(os.getpid(), signal.SIGKILL) if text == "poison" else clean(subject, text, **options)
)
while process_batch():
    pass
"""
STORE = """
from assist.intake import Incoming, record_feedback
record_feedback(Source.objects.create(name="shop"), [Incoming(text) for text in ("Late parcel", "poison", "Refund")])
"""


def statuses(api):
    return [result["status"] for result in api.get("feedback/", params={"limit": 1000}).json()["results"]]


@pytest.mark.skipif(sys.platform != "linux", reason="It sets other processes' limits.")
def test_nothing_acknowledged_is_lost_without_a_network_at_the_start_or_while_nothing_can_be_written(install):
    cache = install.folder / "hub"
    install.environment.update(HF_HUB_CACHE=str(cache), HF_ENDPOINT=f"http://127.0.0.1:{free_port()}")
    with install.serve() as server:
        api = server.client(install.run("token", "shop"))
        assert api.post("feedback/", json={"text": "Where is my order?"}).status_code == 202
        wait_for(lambda: "check the name and the network" in server.log.read_text())
        assert statuses(api) == ["pending"]

        def limit_files(size):
            for process in server.family():
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit_files(0)
        assert api.post("feedback/", json={"text": "I was charged twice"}).status_code == 503
        cache.mkdir(exist_ok=True)
        for model in Path(HF_HUB_CACHE).glob("models--*"):
            (cache / model.name).symlink_to(model)
        time.sleep(6)  # Long enough for beat and a sweep to fail too.
        limit_files(resource.RLIM_INFINITY)

        assert api.post("feedback/", json={"text": "I was charged twice"}).status_code == 202
        wait_for(lambda: statuses(api) == ["done", "done"])


def test_a_message_that_kills_its_worker_fails_alone(install):
    install.run("shell", "--command", STORE)

    endings = [install.attempt("shell", "--command", POISONED_WORKER).returncode for _ in range(3)]

    assert endings == [-9, -9, 0]
    assert [result["status"] for result in install.results("export")] == ["done", "failed", "done"]


def test_a_second_machine_shares_the_load_and_its_second_beat_does_no_harm(postgres_install):
    first = postgres_install
    first.environment["VOC_SECRET_KEY"] = "one key for both machines " * 2
    (first.folder / "second").mkdir()
    second = Install(first.folder / "second", **{n: v for n, v in first.environment.items() if n != "VOC_DATA_DIR"})
    with first.serve() as one, second.serve() as other:
        api = one.client(first.run("token", "shop"))
        wait_for(other.is_idle)
        workers = [next(p for p in server.family() if "messages" in p.cmdline()) for server in (one, other)]
        before = [worker.cpu_times().user for worker in workers]

        for _ in range(10):
            api.post("feedback/", json=[{"text": f"Where is order {n}? " * 12} for n in range(100)])
            time.sleep(0.2)

        wait_for(lambda: statuses(api) == ["done"] * 1000, pause=0.5)
        spent = [worker.cpu_times().user - start for worker, start in zip(workers, before, strict=True)]
    assert min(spent) > max(spent) / 10
    assert first.run("shell", "-v0", "-c", "print(Message.objects.exclude(attempts=1).count())") == "0"
    assert "Traceback" not in one.log.read_text() + other.log.read_text()
