"""VoC as its users run it: commands in processes of their own, and `serve`. The tests use it too."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil

MANAGE = Path(__file__).parent.parent / "manage.py"
T = TypeVar("T")


@dataclass
class Server:
    port: int
    password: str | None
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self, token: str) -> httpx.Client:
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def family(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def is_idle(self) -> bool:
        """For two seconds, it uses less than a tenth of a core."""
        with suppress(psutil.NoSuchProcess):
            before = {process: sum(process.cpu_times()[:2]) for process in self.family()}
            time.sleep(2)
            return sum(sum(process.cpu_times()[:2]) - before.get(process, 0) for process in self.family()) < 0.2
        return False


class Install:
    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder = folder
        self.data_dir = folder / "voc-data"
        foreign = ("VOC_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.environment.update({"VOC_DATA_DIR": str(self.data_dir), **settings})

    @classmethod
    def copied(cls, data_dir: Path, folder: Path) -> "Install":
        install = cls(folder)
        shutil.copytree(data_dir, install.data_dir)
        return install

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess[bytes]:
        command = [sys.executable, str(MANAGE), *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, check=False)

    def run(self, *arguments: object) -> str:
        finished = self.attempt(*arguments)
        if finished.returncode:
            raise RuntimeError(finished.stderr.decode())
        return finished.stdout.decode().strip()

    def summary(self, *arguments: object) -> dict[str, Any]:
        return dict(json.loads(self.run(*arguments, "--json")))

    def results(self, *arguments: object) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(*arguments).splitlines()]

    @contextmanager
    def running(self, *arguments: object) -> Iterator[subprocess.Popen[bytes]]:
        """A command in the background, until the block ends."""
        command, quiet = [sys.executable, str(MANAGE), *map(str, arguments)], subprocess.DEVNULL
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=quiet, stderr=quiet) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def serve(self) -> Iterator[Server]:
        port, log = free_port(), self.folder / "serve.log"
        command = [sys.executable, str(MANAGE), "serve", "--port", str(port)]
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=output, stderr=output)
        try:
            wait_for(lambda: "password" in log.read_text() or process.poll() is not None, seconds=300)
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            password = re.search(r"Password: (\S+)", log.read_text())
            yield Server(port, password[1] if password else None, process, log)
        finally:
            process.terminate()
            process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T | None], *, seconds: float = 90, pause: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of waiting {seconds} seconds.")
        time.sleep(pause)
    return outcome
