"""Work that several fits on the same rows, perhaps in several threads, do only once."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

Cache: TypeAlias = dict[Any, Any]
Value = TypeVar("Value")


def shared(cache: Cache | None, key: Hashable, build: Callable[[], Value]) -> Value:
    if cache is None:
        return build()
    lock, built = cache.setdefault(key, (threading.Lock(), []))
    with lock:
        if not built:
            built.append(build())
    value: Value = built[0]
    return value


def once(method: Callable[[Any], Value]) -> cached_property[Value]:
    """`cached_property` for an object with a `cache`. Python 3.11's locks all objects at once."""
    getter = property(lambda self: shared(self.cache, method.__name__, lambda: method(self)))
    return cast(cached_property[Value], getter)
