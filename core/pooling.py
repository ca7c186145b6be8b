"""Let threads share one piece of work: those that arrive while it is being done are served together next."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Pool(Generic[Item, Answer]):
    """Nobody waits for company: a thread that comes alone does its own work at once."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Answer]]) -> None:
        self._work = work
        self._turn = threading.Condition()
        self._waiting: list[tuple[Item, Future[Answer]]] = []
        self._is_busy = False

    def do(self, item: Item) -> Answer:
        answer: Future[Answer] = Future()
        with self._turn:
            self._waiting.append((item, answer))
            self._turn.wait_for(lambda: answer.done() or not self._is_busy)
            if answer.done():
                return answer.result()
            taken, self._waiting, self._is_busy = self._waiting, [], True
        try:
            for (_, theirs), result in zip(taken, self._work([item for item, _ in taken]), strict=True):
                theirs.set_result(result)
        except BaseException as error:
            for _, theirs in taken:
                theirs.set_exception(error)
        with self._turn:
            self._is_busy = False
            self._turn.notify_all()
        return answer.result()
