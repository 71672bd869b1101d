"""Warnings that callers may want to filter, and catching warnings in one thread only.

`warnings.catch_warnings` swaps filters that all threads share, so two threads that overlap leave
each other's filters in force. Here one filter serves all, and asks the current context.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class CollapseWarning(UserWarning):
    """A fit ended with fewer real clusters than were asked for."""


# For each open block, innermost first: the categories that it catches, and what it has caught.
_blocks: ContextVar[tuple[tuple[Any, dict[str, Any]], ...]] = ContextVar("blocks", default=())


class _CaughtHere(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return category is cls or any(issubclass(category, kinds) for kinds, _ in _blocks.get())


class _Caught(Warning, metaclass=_CaughtHere):
    """Counts as a base of each category that an open block of this thread catches."""


class _Guard:
    """When the last of any overlapping users leaves, the filters are as the first found them.

    That also undoes the races of libraries that call `catch_warnings` in our threads.
    """

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.next_show = warnings.showwarning

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.filters: Any = warnings.filters
                self.entries = list(self.filters)
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.filters[:] = self.entries
                warnings.filters = self.filters
                if warnings.showwarning is _show:
                    warnings.showwarning = self.next_show


kept_filters = _Guard()


def _show(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
    for kinds, caught in _blocks.get():
        if issubclass(category, kinds):
            caught[str(message)] = category
            return
    kept_filters.next_show(message, category, *place, **options)


@contextmanager
def _catching(*categories: type[Warning]) -> Iterator[dict[str, type[Warning]]]:
    caught: dict[str, type[Warning]] = {}
    with kept_filters:
        with kept_filters.lock:
            # Moving a filter that already leads would leave other threads a moment without it.
            leads = any(entry[2] is _Caught for entry in warnings.filters[:1])
            warnings.simplefilter("always", _Caught, append=leads)
            if warnings.showwarning is not _show:
                kept_filters.next_show, warnings.showwarning = warnings.showwarning, _show
        token = _blocks.set(((categories, caught), *_blocks.get()))
        try:
            yield caught
        finally:
            _blocks.reset(token)


@contextmanager
def ignored_warnings(*categories: type[Warning]) -> Iterator[None]:
    """Drop these warnings, by default all, in this thread and its `parallel_map` tasks."""
    with _catching(*categories or [Warning]):
        yield


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """The texts of the block's user warnings, once it has ended. They are then issued too."""
    texts: list[str] = []
    with _catching(UserWarning) as caught:
        yield texts
    texts.extend(caught)
    for text, category in caught.items():
        warnings.warn(text, category, stacklevel=4)
