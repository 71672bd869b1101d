"""Deciding each column's role, from its content and the user's options."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kernelclust._utils.parameters import parameter
from kernelclust.io._frames import INDEX_COLUMNS, is_numeric
from kernelclust.io._ids import is_counter, is_named_as_code, words_of
from kernelclust.preprocessing._codings import Column
from kernelclust.preprocessing._cycles import period_of
from kernelclust.preprocessing._missing_codes import missing_codes
from kernelclust.preprocessing._options import LEAVING_OUT, Choices, Options
from kernelclust.preprocessing._places import find_places
from kernelclust.preprocessing._roles import TWO_VALUES, Role, forced_role, holds_numbers, recognise
from kernelclust.preprocessing._shared_scale import MANY_COLUMNS, SharedScale, shared_scale
from kernelclust.preprocessing._values import Values

_USED = ("number", "category", "vector")
_FEW_COLUMNS = 2  # beside more, text is taken for a remark


def choose(
    frame: pd.DataFrame, options: Options
) -> tuple[list[Column], dict[str, Values], SharedScale]:
    """The columns with their roles, their cells, and the scale that some share.

    The action of a column that is to be used is still empty.
    """
    choices = options.choices
    for name in choices.keys() & frame.attrs.get(INDEX_COLUMNS, ()):
        choices[name] = choices[name] or {"ids": None}
    found = {str(name): Values(str(name), column, options.na) for name, column in frame.items()}
    all_missing = np.ones(len(frame), bool)
    for name, values in found.items():
        if all_missing.any() and not choices[name].keys() & {"drop", "label"}:
            all_missing &= values.missing
    n_rows = len(frame) - int(all_missing.sum())

    unasked = [
        name
        for name, given in choices.items()
        if given.keys() <= {"columns", "weights"} and (given or not options.only_listed)
    ]
    codes = {
        name: missing_codes(np.asarray(found[name].numbers))
        for name in unasked
        if options.scale != "none" and holds_numbers(found[name]) and not _names_rows(found[name])
    }
    for name in filter(codes.get, codes):
        found[name] = found[name].without(codes[name])

    # Among very many like columns, one that looks like an id or a category does so by chance.
    plain = [found[name] for name in codes if is_numeric(found[name].column)]
    shared = _shared(plain if len(plain) >= MANY_COLUMNS else [], options)
    columns = {
        name: Column(name, "number", "", 0)
        if name in shared.names
        else _chosen(values, choices[name], options, n_rows)
        for name, values in found.items()
    }
    if options.scale == "auto":
        numbers = [found[name] for name in unasked if _is_used_as(columns[name], "number")]
        for longitude, latitude in find_places(numbers).items():
            columns[longitude] = replace(columns[longitude], role="longitude", partner=latitude)
            columns[latitude] = replace(columns[latitude], role="latitude", partner=longitude)
    numbers = [found[name] for name, each in columns.items() if _is_used_as(each, "number")]
    if not shared.names:
        shared = _shared(numbers, options)
    if options.scale == "rows" and len(numbers) < 3:
        raise ValueError(f"{parameter('scale', 'rows')} needs three or more columns of numbers.")
    if sum(not each.action for each in columns.values()) <= _FEW_COLUMNS:
        for name in (name for name in unasked if columns[name].role == "text"):
            columns[name] = replace(columns[name], action="")
    chosen = [replace(each, missing_codes=codes.get(name, ())) for name, each in columns.items()]
    return chosen, found, shared


def _is_used_as(column: Column, role: Role) -> bool:
    return column.role == role and not column.action


def _names_rows(values: Values) -> bool:
    assert values.numbers is not None
    return is_named_as_code(words_of(values.name)) or is_counter(values.numbers[:1000])


def _shared(columns: list[Values], options: Options) -> SharedScale:
    return shared_scale(columns) if options.scale == "auto" else SharedScale()


def _chosen(values: Values, choices: Choices, options: Options, n_rows: int) -> Column:
    def column(role: Role, action: str = "") -> Column:
        return Column(values.name, role, action, int(values.missing.sum()))

    if left_out := LEAVING_OUT & choices.keys():
        return {
            "label": column("label", "held out, to compare the clusters with"),
            "ids": column("id", "copied to the output, not clustered"),
            "drop": column("dropped", "left out, as asked"),
        }[left_out.pop()]
    if values.missing.all():
        return column("empty", "no values: left out")
    if choices.keys() & {"categorical", "order"}:
        return column("category")
    role, reason = recognise(values, n_rows)
    way_back = f" ({parameter('use', values.name)} adds it)"
    if options.only_listed and not choices and role != "id":
        return column("dropped", f"left out: not among {parameter('columns')}")
    may_cycle = values.holds_times or (options.scale == "auto" and "use" not in choices)
    if "cycles" in choices or (
        may_cycle
        and (choices or not (options.only_listed or role in ("constant", "empty")))
        and period_of(values)
    ):
        return column("cycle")
    if choices.keys() & {"columns", "use"} or (choices and role not in _USED):
        return column(forced_role(values, role))
    if role == "id":
        return column(role, f"{reason}: copied to the output, not clustered{way_back}")
    if reason == TWO_VALUES and options.scale in ("none", "rows"):
        return column("number")
    if role in _USED:
        return column(role)
    usable = role != "constant" and (role != "date" or bool(values.date_format))
    return column(role, f"{reason}: left out{way_back * usable}")
