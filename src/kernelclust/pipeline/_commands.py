"""For each method of a comparison, what it is and the `cluster` command that fits it."""

import ast
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kernelclust._utils.text_table import Record
from kernelclust.methods._registry import find_method

_SWEEP_FLAGS = {
    *("-k", "--methods", "--repeats", "--grid", "--distances", "--score", "--max-rows"),
    *("--out", "--scheduler", "--force", "--json", "--quiet", "-q"),
}


def cluster_commands(dataset: Record, rerun: str) -> list[dict[str, str]]:
    """Best first, each at the setting that it was given without labels."""
    prefix = "free_" if "free_rank" in dataset["methods"][0] else ""
    rows = [row for row in dataset["methods"] if not row["error"]]
    commands = []
    for row in sorted(rows, key=lambda row: row[f"{prefix}rank"]):
        try:
            method = find_method(row["method"])
        except ValueError:  # the user's own estimator has no name to call it by
            continue
        pairs = (each.partition("=") for each in row[f"{prefix}parameters"].split(", "))
        parameters = {name: _literal(value) for name, _, value in pairs if value}
        if (power := parameters.pop("minkowski_p", None)) and method.distance:
            parameters |= method.distance(power)
        if not all(isinstance(value, str | int | float | None) for value in parameters.values()):
            continue
        k = row[f"{prefix}n_clusters"] if method.k_parameter else None
        command = _call(dataset, method.name, k, parameters, rerun)
        commands.append({"method": method.name, "summary": method.summary, "command": command})
    return commands


def _call(dataset: Record, method: str, k: Any, parameters: dict[str, Any], rerun: str) -> str:
    if not (dataset["data"] and rerun.startswith("kernelclust compare ")):
        settings = f", parameters={parameters}" * bool(parameters)
        return f"kernelclust.cluster(X, {k}, method={method!r}{settings}, scale='none')"
    data = dataset["data"]["path"] or dataset["name"]
    words = ["kernelclust", "cluster", data, *["-k", str(k)] * bool(k), "--method", method]
    for name, value in parameters.items():
        words += ["--param", f"{name}={value}"]
    folder = f"{dataset['name'].rpartition('/')[2].partition('.')[0]}-{method}".lower()
    return shlex.join([*words, *_table_flags(rerun, data), "--out", folder])


def _table_flags(rerun: str, data: str) -> Iterator[str]:
    """The words of a `compare` command that say how to read and prepare its tables."""
    wanted = False
    for word in shlex.split(rerun)[2:]:
        if word.startswith("-") and word.lstrip("-")[:1].isalpha():
            flag = word.partition("=")[0] if word.startswith("--") else word[:2]
            wanted = flag not in _SWEEP_FLAGS
        if wanted and word != data:
            yield word


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text
