"""For each method of a comparison, what it is and the `cluster` command that fits it."""

import ast
import shlex
from contextlib import suppress
from typing import Any

from kernelclust._numerics.coordinates import MetricLike
from kernelclust._utils.text_table import Record
from kernelclust.methods._registry import find_method


def metric_name(metric: MetricLike) -> str:
    return metric if isinstance(metric, str) else getattr(metric, "__name__", "your function")


def metric_argument(metric: MetricLike) -> str:
    """The metric as a Python call names it. A function that has no name stands as `metric`."""
    name = metric_name(metric)
    if isinstance(metric, str):
        return f"metric={name!r}"
    return f"metric={name if name.isidentifier() else 'metric'}"


def cluster_commands(dataset: Record, metric: MetricLike) -> list[dict[str, str]]:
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
        command = _call(dataset, method.name, k, parameters, metric)
        commands.append({"method": method.name, "summary": method.summary, "command": command})
    return commands


def _call(
    dataset: Record, method: str, k: Any, parameters: dict[str, Any], metric: MetricLike
) -> str:
    """A command for a table that the command line read, and else a Python call."""
    if (flags := (dataset["data"] or {}).get("flags")) is None:
        settings = f", parameters={parameters}" * bool(parameters)
        settings += f", {metric_argument(metric)}" * (metric != "auto")
        return f"kernelclust.cluster(X, {k}, method={method!r}{settings}, scale='none')"
    data = dataset["data"]["path"] or dataset["name"]
    words = ["kernelclust", "cluster", data, *["-k", str(k)] * bool(k), "--method", method]
    for name, value in parameters.items():
        words += ["--param", f"{name}={value}"]
    folder = f"{dataset['name'].rpartition('/')[2].partition('.')[0]}-{method}".lower()
    return shlex.join([*words, *flags, "--out", folder])


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text
