"""When two spellings mean the same: names, categories and the words for a missing value."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = Any  # an Arrow array of text, with nulls for missing values
TEXT = pa.large_string()  # as pandas holds it

MISSING = (
    *("", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>"),
    *("NaN", "nan", "NAN", "NULL", "null", "Null", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# Among words these may be categories.
MISSING_AMONG_NUMBERS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "None", "none")

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """The text as it should be shown: composed accents, single spaces, no control codes."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=2**16)
def key(text: str) -> str:
    """Equal for spellings that differ only in case, spacing, letter width or a last full stop."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


def as_words(given: object) -> tuple[str, ...]:
    """An option that takes none, one or several values, as text."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values: Any = given if several else [] if given is None else [given]
    return tuple(str(value).strip() for value in values)


def missing_spellings(words: Iterable[str] = ()) -> list[str]:
    return [
        *MISSING,
        *(case(word) for word in words for case in (str, str.lower, str.upper, str.title)),
    ]


def blank_out(cells: Cells, na_values: Sequence[str]) -> Cells:
    """The cells without padding, and null where they spell a missing value."""
    cells = pc.utf8_trim_whitespace(cells)
    is_missing = pc.is_in(cells, pa.array(na_values, cells.type))
    return pc.if_else(is_missing, None, cells) if pc.any(is_missing).as_py() else cells


def numbered_names(n_columns: int) -> list[str]:
    """The names of the columns of a table that has no header."""
    return [f"column {number}" for number in range(1, n_columns + 1)]


def unique_names(names: Iterable[object]) -> list[str]:
    """Tidy names that all differ: a blank is "unnamed 3", a second "x" is "x (2)"."""
    taken: dict[str, int] = {}
    for position, given in enumerate(names, 1):
        name = base = tidy(str(given)) or f"unnamed {position}"
        while name in taken:
            taken[base] += 1
            name = f"{base} ({taken[base]})"
        taken[name] = 1
    return list(taken)


def match_names(wanted: Iterable[str], found: Iterable[str]) -> dict[str, str]:
    """For each wanted name that is there, the found one: as it is spelt, or else by its `key`."""
    wanted, left = list(wanted), dict.fromkeys(found)
    keys = set(map(key, wanted))

    def uncounted(name: str) -> str:  # a model of version 1 knows `t` and `T` as "t" and "T (2)"
        base = re.sub(r" \(\d+\)$", "", name)
        return base if key(base) in keys else name

    matched: dict[str, str] = {}
    for of_wanted, of_found in ((tidy, str), (uncounted, str), (key, key)):
        known = {of_found(name): name for name in reversed(left)}
        for name in wanted:
            if name not in matched and of_wanted(name) in known:
                matched[name] = known.pop(of_wanted(name))
                del left[matched[name]]
        if len(matched) == len(wanted):
            break
    return matched


def quoted(text: str) -> str:
    """A user's text, short enough and safe for a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], at_most: int = 5) -> str:
    shown = ", ".join(map(quoted, texts[:at_most]))
    return shown if len(texts) <= at_most else f"{shown} and {len(texts) - at_most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shape(n_rows: int, n_columns: int) -> str:
    return f"{counted(n_rows, 'row')} x {counted(n_columns, 'column')}"
