"""Work that several fits on the same rows, perhaps in several threads, do only once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias, TypeVar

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
