"""Reading ahead and writing behind on a second thread, a few items at most, so that memory stays bounded."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], depth: int = 1) -> Iterator[Item]:
    """``items``, none of which may be ``None``, with the next ``depth`` fetched while this one is used."""
    with ThreadPoolExecutor(1) as worker:
        pending = deque(worker.submit(next, items, None) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(worker.submit(next, items, None))
            yield item


@contextmanager
def writing_behind(write: Callable[[Item], None]) -> Iterator[Callable[[Item], None]]:
    """Yield a ``write`` that returns at once. Its errors surface at the next call or at the end."""
    pending: list[Future[None]] = []

    def finish() -> None:
        while pending:
            pending.pop().result()

    def start(item: Item) -> None:
        finish()
        pending.append(worker.submit(write, item))

    with ThreadPoolExecutor(1) as worker:
        yield start
        finish()
