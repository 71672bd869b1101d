"""Finding methods by name, by family, or from a user's estimators."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from sklearn.utils import get_tags

from kernelclust._utils.parameters import parameter
from kernelclust.methods._catalogue import METHODS, PAPER_METHODS
from kernelclust.methods._grids import Params
from kernelclust.methods._method import Method


def _key(name: str) -> str:
    """A name without its case and punctuation, so that `kmeans` is `K-means`."""
    return "".join(filter(str.isalnum, name)).lower()


_BY_NAME = {_key(method.name): method for method in METHODS}


def register(method: Method) -> None:
    """Add a method that is built on the others, and so cannot stand in the catalogue."""
    _BY_NAME[_key(method.name)] = method


def all_methods() -> list[Method]:
    return list(_BY_NAME.values())


def find_method(method: Any) -> Method:
    """The `Method` for a name in any case, for an estimator, or for `(estimator, grid)`."""
    if isinstance(method, Method):
        return method
    if _has_grid(method):
        return find_method(method[0]).with_grid(method[1])
    if not isinstance(method, str):
        return Method(type(method).__name__, method)
    if _key(method) in _BY_NAME:
        return _BY_NAME[_key(method)]
    near = [_BY_NAME[key].name for key in get_close_matches(_key(method), _BY_NAME)]
    hint = f"Did you mean {' or '.join(near)}?" if near else f"There are {_names(all_methods())}."
    raise ValueError(f"No method is named {method!r}. {hint}")


def select_methods(
    methods: Any, own_grids: Mapping[str, Params] | None = None, *, of_pairs: bool = False
) -> list[Method]:
    """The methods meant by `compare`'s `methods`, with the user's grids, checked."""
    if isinstance(methods, Mapping):
        chosen = [replace(find_method(item), name=str(name)) for name, item in methods.items()]
    else:
        is_one = isinstance(methods, str) or _has_grid(methods) or not isinstance(methods, Iterable)
        items = [methods] if is_one else methods
        chosen = _named_apart(dict.fromkeys(m for item in items for m in _expand(item)))
    if not chosen:
        raise ValueError("methods is empty: name at least one method.")
    for name, grid in (own_grids or {}).items():
        if _key(name) not in (_key(method.name) for method in chosen):
            raise ValueError(f"There is a grid for {name!r}, but the methods are {_names(chosen)}.")
        if not isinstance(grid, Mapping):
            raise ValueError(f"The grid of {name} must map each parameter's name to its values.")
        chosen = [m.with_grid(grid) if _key(m.name) == _key(name) else m for m in chosen]
    for method in chosen:
        method.check()
        if not of_pairs and get_tags(method.estimator).input_tags.pairwise:
            raise ValueError(
                f"{method.name} takes a precomputed matrix; a comparison needs rows, "
                f"or else {parameter('metric', 'precomputed')}."
            )
    return chosen


def _has_grid(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping)


def _expand(item: Any) -> Iterable[Method]:
    name = _key(item) if isinstance(item, str) else None
    if name == "paper":
        return PAPER_METHODS
    group = [method for method in all_methods() if name in ("all", _key(method.family))]
    return group or [find_method(item)]


def _named_apart(methods: Iterable[Method]) -> list[Method]:
    seen: Counter[str] = Counter()
    named = []
    for method in methods:
        seen[method.name] += 1
        count = seen[method.name]
        named.append(method if count == 1 else replace(method, name=f"{method.name} ({count})"))
    return named


def _names(methods: Iterable[Method]) -> str:
    return ", ".join(method.name for method in methods)
