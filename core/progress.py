"""How far slow work has come, for whoever is watching: a terminal, a job's row, or nobody."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Stage:
    name: str
    total: int | None
    done: int = 0

    @property
    def percent(self) -> int | None:
        return min(100, 100 * self.done // self.total) if self.total else None


Watcher = Callable[[Stage], None]
_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def begin(name: str, total: int | None = None) -> Callable[[int], None]:
    """Announce a stage, and return the function that counts its finished items."""
    stage = Stage(name, total)

    def advance(count: int) -> None:
        stage.done += count
        for watcher in _watchers.get():
            watcher(stage)

    if total != 0:
        advance(0)
    return advance
