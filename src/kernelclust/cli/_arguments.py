"""What Typer lacks: groups of options, options with several values, and flags in messages."""

import functools
import inspect
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

_LIST_FLAGS = {"--categorical", "--columns", "--distances", "--drop", "--id", "--methods", "--na"}
_LIST_FLAGS |= {"--cycle", "--order", "--use", "--weight"}
_OTHER_FLAGS = {
    "cycles": "--cycle",
    "folder": "--out",
    "grids": "--grid",
    "ids": "--id",
    "min_cluster_size": "--min-size",
    "n_clusters": "-k",
    "names": "--name",
    "n_jobs": "--jobs",
    "parameters": "--param",
    "random_state": "--seed",
    "weights": "--weight",
}


def as_flag(name: str, value: object) -> str:
    """The flag for a Python parameter: `--decimal ','` for `decimal=','`."""
    flag = _OTHER_FLAGS.get(name, f"--{'no-' * (value is False)}{name.replace('_', '-')}")
    if value is None or isinstance(value, bool):
        return flag
    needs_care = isinstance(value, str) and re.search(r"['\\]", value)
    return f"{flag} {shlex.quote(str(value)) if needs_care else repr(value)}"


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """The words of a command that give these options again."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            is_switch = isinstance(value, bool)
            words += [as_flag(name, value)] if is_switch else [as_flag(name, None), str(value)]
    return words


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each dataclass parameter spread into an option for each field."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }
    spread = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        spread += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def run(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(**{item.name: options.pop(item.name) for item in fields(group)})
        command(**options)

    by_keyword = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in spread]
    run.__dict__["__signature__"] = inspect.Signature(by_keyword)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return run


def with_repeated_flags(arguments: Sequence[str]) -> list[str]:
    """`DATA --drop a b` as `DATA --drop a --drop b`.

    Options that come before DATA take one value each, since a second could be DATA.
    """
    if len(arguments) < 2 or _is_flag(arguments[1]):
        return list(arguments)
    repeated: list[str] = []
    for word in arguments:
        if len(repeated) > 1 and repeated[-2] in _LIST_FLAGS and not _is_flag(word):
            repeated.append(repeated[-2])
        repeated.append(word)
    return repeated


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-")[:1].isalpha()
