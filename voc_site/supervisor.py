"""Run the web server, the workers and beat as one program."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from core.errors import Refusal

logger = logging.getLogger(__name__)

WEB_THREADS = 8
OUTBOX_THREADS = 4
JOB_PROCESSES = 2  # So that an import need not wait for a long crawl.
JOB_NICENESS = 10  # Live messages and pages get the processor first.
STOP_SECONDS = 4  # Work that takes longer to stop is cut off, and taken up again when its lease ends.
CHECK_SECONDS = 1
PR_SET_PDEATHSIG = 1


class Service:
    def __init__(self, name: str, command: str, *, niceness: int = 0) -> None:
        self.name = name
        self._command = [sys.executable, "-P", "-m", *command.split()]
        self._niceness = niceness
        self._family: list[psutil.Process] = []

    def start(self) -> None:
        self._process = psutil.Popen(
            self._command,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            preexec_fn=partial(_become_child, self._niceness),
        )

    def is_running(self) -> bool:
        """Also notes its children, which can no longer be found once it has died."""
        if self._process.poll() is not None:
            return False
        with suppress(psutil.NoSuchProcess):
            self._family = [self._process, *self._process.children(recursive=True)]
        return True

    def ask_to_stop(self) -> None:
        if self.is_running():
            self._process.terminate()

    def end(self, patience: float) -> None:
        for survivor in psutil.wait_procs(self._family, timeout=patience)[1]:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()


def web_command(host: str, port: int, module: str = "voc_site.wsgi") -> str:
    server = f"granian --interface wsgi --blocking-threads {WEB_THREADS} --no-ws --log-level error"
    return f"{server} --host {host} --port {port} {module}:application"


def services(host: str, port: int) -> list[Service]:
    celery = "celery --quiet --app voc_site"
    worker = f"{celery} worker --without-gossip --without-mingle --without-heartbeat"
    return [
        Service("web", web_command(host, port)),
        # One process keeps the models loaded, and may use CUDA since it never forks.
        Service("messages", f"{worker} --queues messages --pool solo"),
        # A new process for each turn, so that the memory of a training goes back to the system.
        Service("jobs", f"{worker} --queues jobs -c {JOB_PROCESSES} --max-tasks-per-child 1", niceness=JOB_NICENESS),
        # It loads no model and mostly waits for answers, so threads keep one slow destination from delaying the rest.
        Service("outbox", f"{worker} --queues outbox --pool threads -c {OUTBOX_THREADS}"),
        Service("beat", f"{celery} beat"),
    ]


def check_address(host: str, port: int) -> str:
    """Return the host's IP address, having made sure that the port is free there."""
    if port == 0:
        raise Refusal("--port must be from 1 to 65535.")
    try:
        family, *_ = min(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port} ({error}); choose another --host or --port.") from error


def supervise(host: str, port: int, *, on_ready: Callable[[], None]) -> None:
    """Start everything, start again whatever dies, and stop it all on Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    running = services(host, port)
    for service in running:
        service.start()
    try:
        while not is_listening(host, port):
            if stopping.wait(0.05):
                return
            if not running[0].is_running():
                raise Refusal("The web server did not start; its error is above.")
        on_ready()
        while not stopping.wait(CHECK_SECONDS):
            for service in running:
                if not service.is_running() and not stopping.is_set():
                    # Unlike `print`, it does not fail when the log's disk is full.
                    logger.warning("The %s process stopped; starting it again.", service.name)
                    service.end(patience=0)
                    service.start()
    finally:
        for service in running:
            service.ask_to_stop()
        for service in running:
            service.end(patience=STOP_SECONDS)


def run_command(*arguments: str) -> bool:
    """Run one of our commands in a process of its own, so that this one stays small."""
    command = [sys.executable, "-P", "-m", "voc_site", *arguments]
    return subprocess.call(command, env=_environment(), stdout=subprocess.DEVNULL, preexec_fn=_become_child) == 0


def _become_child(niceness: int = 0) -> None:
    os.nice(niceness)
    if sys.platform == "linux":  # Even a `serve` that is killed outright leaves nothing behind.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _environment() -> dict[str, str]:
    code = str(Path(__file__).parent.parent)
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [code, os.environ.get("PYTHONPATH")])),
        "MALLOC_ARENA_MAX": "2",  # Or each thread keeps the memory that its largest page once took.
        "CELERY_SKIP_CHECKS": "1",  # They would import every page into every worker.
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser privileges",  # `serve` says it once.
    }


def is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
