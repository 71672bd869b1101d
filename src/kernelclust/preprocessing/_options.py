"""The user's choices, checked and sorted by column."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

from kernelclust._utils.parameters import parameter
from kernelclust.io._spelling import as_words, key, listed, quoted, tidy
from kernelclust.preprocessing._codings import SCALES

# The parameters that name a column, each with the value that it gives to that column.
Choices: TypeAlias = dict[str, Any]

LEAVING_OUT = {"label", "ids", "drop"}
_KINDS = {"categorical", "order", "cycles"}
_WITH_VALUES = {"weights": 2, "cycles": 24, "order": ["S", "M", "L"]}  # with an example of each


@dataclass(frozen=True)
class Options:
    choices: dict[str, Choices]  # by column
    scale: str
    na: tuple[str, ...]
    only_listed: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Any], names: list[str]) -> "Options":
        """From the parameters of a `TablePreparer`, for a table with these columns."""
        if (scale := parameters["scale"]) not in SCALES:
            raise ValueError(
                f"{parameter('scale')} must be one of {listed(list(SCALES), 6)}; got {scale!r}."
            )
        known = {key(name): name for name in reversed(names)}
        choices: dict[str, Choices] = {name: {} for name in names}
        for choice in sorted(parameters.keys() - {"scale", "na"}):
            for given, value in _values(choice, parameters[choice]).items():
                # Names may be joined by commas, unless a column's own name holds them.
                for word in [given] if key(given) in known else given.split(","):
                    name = tidy(word) if tidy(word) in choices else _column(choice, word, known)
                    choices[name][choice] = value
        for name, chosen in choices.items():
            if len(clash := set(chosen) if LEAVING_OUT & set(chosen) else _KINDS & set(chosen)) > 1:
                both = " and ".join(map(parameter, sorted(clash)))
                raise ValueError(f"Column {quoted(name)} is named by {both}.")
        only_listed = any("columns" in each for each in choices.values())
        return cls(choices, scale, as_words(parameters["na"]), only_listed)


def _values(choice: str, given: Any) -> dict[str, Any]:
    if choice not in _WITH_VALUES or given is None:
        return dict.fromkeys(as_words(given))
    if not isinstance(given, Mapping):
        example = {"column": _WITH_VALUES[choice]}
        raise ValueError(f"{parameter(choice)} must be a mapping such as {example}.")
    if choice == "order":
        return {str(name): as_words(steps) for name, steps in given.items()}
    for name, value in given.items():
        if not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise ValueError(
                f"{parameter(choice)} needs a positive number for {name!r}; got {value!r}."
            )
    return {str(name): float(value) for name, value in given.items()}


def _column(choice: str, word: str, known: dict[str, str]) -> str:
    if key(word) in known:
        return known[key(word)]
    close = [known[each] for each in difflib.get_close_matches(key(word), known, 1)]
    names = list(reversed(known.values()))
    hint = f"Did you mean {listed(close)}?" if close else f"There are {listed(names, 20)}."
    raise ValueError(f"{parameter(choice, word)}: there is no such column. {hint}")
