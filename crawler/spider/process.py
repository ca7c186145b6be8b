"""Run a crawl in a child process, because Scrapy's reactor starts only once in each."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Mapping
from pathlib import Path

from crawler.spider import limits
from crawler.spider.events import Event, Finished, KnownPage, dump_known, load_event

IMPORT_ROOT = Path(__file__).resolve().parents[2]


def crawl_site(url: str, known: Mapping[str, KnownPage]) -> Generator[Event, None, None]:
    """Yield the events of one crawl as they happen, `Finished` last. Closing the iterator ends the crawl."""
    with start_child(url, known) as child:
        assert child.stdout is not None
        out_of_time = threading.Event()

        def stop() -> None:
            out_of_time.set()
            child.kill()

        timer = threading.Timer(limits.MAX_CRAWL_SECONDS, stop)
        timer.daemon = True
        timer.start()
        try:
            for line in child.stdout:
                if not line.endswith(b"\n"):
                    break  # The child died in the middle of an event.
                event = load_event(line)
                yield event
                if isinstance(event, Finished):
                    return
        finally:
            timer.cancel()
            child.kill()
    if out_of_time.is_set():
        yield Finished(False, f"The crawl reached its time limit of {limits.MAX_CRAWL_SECONDS // 60} minutes.")
    else:
        yield Finished(False, "The spider stopped unexpectedly; the log has the cause.")


def start_child(url: str, known: Mapping[str, KnownPage]) -> subprocess.Popen[bytes]:
    # -P keeps the working directory off the import path; IMPORT_ROOT makes a clone work without installing it.
    import_path = os.pathsep.join(filter(None, [str(IMPORT_ROOT), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryFile("w+", encoding="utf-8") as orders:
        print(" ".join(url.split()), file=orders)
        for address, page in known.items():
            print(dump_known(address, page), file=orders)
        orders.seek(0)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "crawler.spider"],
            stdin=orders,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": import_path, "PYTHONIOENCODING": "utf-8"},
        )
