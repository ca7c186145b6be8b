"""A PostgreSQL and a Redis of our own on loopback, which can be killed and started again."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks.installs import free_port, wait_for

DEBIAN_PROGRAMS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))


def program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join([*map(str, DEBIAN_PROGRAMS), os.environ["PATH"]]))


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Services:
    def __init__(self, folder: Path) -> None:
        self._folder, self._running = folder, dict[str, psutil.Popen]()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        postgres_port, redis_port = free_port(), free_port()
        self.settings = {
            "DATABASE_URL": f"postgres://voc@127.0.0.1:{postgres_port}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
        }
        self._commands = {
            "postgres": f"-D data -p {postgres_port} -h 127.0.0.1 -k {folder}",
            "redis-server": f"--bind 127.0.0.1 --port {redis_port}",
        }
        self._start("initdb", "-D data -U voc --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync").wait()

    def restart(self, name: str) -> None:
        """As after a power cut."""
        self.kill(name)

        def is_up() -> bool:  # PostgreSQL gives up while the last one's processes still hold its memory.
            if name not in self._running or self._running[name].poll() is not None:
                self._running[name] = self._start(name, self._commands[name])
            return name != "postgres" or self._answers()

        wait_for(is_up, pause=0.2)

    def kill(self, name: str) -> None:
        if process := self._running.pop(name, None):
            kill([process, *process.children()])
            process.wait()

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self.settings["DATABASE_URL"]):
            return True
        return False

    def _start(self, name: str, arguments: str) -> psutil.Popen:
        command, quiet = [program(name) or name, *arguments.split()], subprocess.DEVNULL
        return psutil.Popen(command, cwd=self._folder, user=self._user, stdout=quiet, stderr=quiet)


@contextmanager
def own_services() -> Iterator[Services]:
    with tempfile.TemporaryDirectory() as folder:
        services = Services(Path(folder))
        try:
            services.restart("postgres")
            services.restart("redis-server")
            yield services
        finally:
            services.kill("postgres")
            services.kill("redis-server")
