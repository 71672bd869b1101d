"""Table 1 of Filippone, Masulli and Rovetta, recomputed at the paper's own parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.checks import check_number
from kernelclust._utils.sampling import Seed, draw_seeds
from kernelclust._utils.text_table import TextTable
from kernelclust.datasets import NAMES
from kernelclust.evaluation._export import Exportable
from kernelclust.evaluation._problems import Problem, make_problem, named_data
from kernelclust.evaluation._runner import Progress, check_workers
from kernelclust.evaluation._score_tables import VERDICT_KEY, by_dataset, reproduced
from kernelclust.evaluation._settings import SCORES, Outcome, Setting, run_table, summarise_runs
from kernelclust.evaluation._sweep import Folder, sweep
from kernelclust.methods._grids import Scales
from kernelclust.methods._registry import find_method

_ENTROPY_TOLERANCE = 0.002
_PLAIN_ITERATION = {"n_init": 1, "accelerate": False, "tol": 1e-6, "max_iter": 10_000}
_COMPARED = ("errors", "nmi", "conditional_entropy")


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Exportable):
    """The result of `reproduce`.

    Attributes
    ----------
    table : DataFrame
        A row for each data set and method: the paper's figures (`paper_*`), our means, our
        median run (`median_*`), the `verdict`, the `flags` and the `reason` where one is known.
    runs : DataFrame
        A row for each run.
    partitions : DataFrame
        The median run of each method, as a column, indexed by data set and row number.
    notes : tuple of str
    """

    table: pd.DataFrame
    runs: pd.DataFrame
    partitions: pd.DataFrame
    notes: tuple[str, ...]

    def _layout(self) -> tuple[list[TextTable], list[str]]:
        tables = [reproduced(dataset) for dataset in by_dataset(self.table, "flags", "reason")]
        return tables, [*VERDICT_KEY, *self.notes]


def reproduce(
    datasets: str | Iterable[str] | None = None,
    *,
    repeats: int = 100,
    folder: Folder = None,
    progress: Progress = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> Reproduction:
    """Recompute the paper's Table 1, and judge each row against the published figures.

    Parameters
    ----------
    datasets : str or iterable of str, optional
        Names of bundled data sets. By default, all five.
    repeats : int, default=100
        Runs of each random method. The paper made 20; with more, no verdict hangs on the seed.
    folder, progress, n_jobs, random_state
        As in `compare`.

    Returns
    -------
    Reproduction
    """
    check_number("repeats", repeats, at_least=1, whole=True)
    check_workers(n_jobs)
    names = [datasets] if isinstance(datasets, str) else list(datasets or NAMES)
    seeds, published = draw_seeds(random_state, repeats), published_table()
    problems = [
        make_problem(name, X, y, (), None, seeds[0])
        for name, (X, y) in named_data(names, None).items()
    ]
    plans = [
        [_setting(problem, row, seeds) for _, row in published.loc[[problem.name]].iterrows()]
        for problem in problems
    ]
    outcomes = sweep(plans, folder=folder, progress=progress, n_jobs=n_jobs)
    parts = map(_results, problems, plans, outcomes)
    ours, runs, partitions = (pd.concat(frames) for frames in zip(*parts, strict=True))
    table = _judged(ours, published)
    counts = ", ".join(f"{n} {name}" for name, n in table["verdict"].value_counts().items())
    notes = (f"{len(table)} rows, {repeats} runs of each random method: {counts}.",)
    return Reproduction(table, runs.reset_index(drop=True), partitions, notes)


def published_table() -> pd.DataFrame:
    """The paper's parameters and figures, indexed by data set."""
    with files("kernelclust.evaluation").joinpath("published.csv").open() as file:
        return pd.read_csv(file, index_col="dataset")


def verdict(row: Mapping[str, Any]) -> str:
    """How a row of the table agrees with the paper."""
    if row["error"]:
        return "failed"
    differences = {
        score: abs(row[f"median_{score}"] - row[f"paper_{score}"]) for score in _COMPARED
    }
    if differences.pop("errors") == 0 and max(differences.values()) <= _ENTROPY_TOLERANCE:
        return "exact"
    if row["flat"] or row["tied"]:
        return "degenerate"
    # The start excuses a difference only as far as both the paper's runs and ours depend on it.
    spread = min(row["paper_errors_sd"], row["errors_sd"])
    near = abs(row["errors"] - row["paper_errors"]) <= max(2 * spread, 2)
    return "close" if near else "differs"


def _setting(problem: Problem, row: "pd.Series[Any]", seeds: tuple[int, ...]) -> Setting:
    method = find_method(row["method"])
    given = {name: row[name] for name in ("sigma", "m", "lam") if pd.notna(row[name])}
    point = {"n_clusters": row["k"], **given}
    estimator = method.configure(Scales(problem.X), point | _protocol(method.name))
    own_seeds = seeds if method.is_random else seeds[:1]
    return Setting(method, point, estimator, problem.X, own_seeds, first_of_ties=True)


def _protocol(method: str) -> dict[str, Any]:
    """The paper's starts and stopping rule, in place of this package's defaults."""
    if method == "SVC":
        return {"n_clusters": None}
    if method == "K-means":
        return {"init": "random", "n_init": 1, "tol": 0}
    if method.endswith("-fs"):
        return {**_PLAIN_ITERATION, "init": "random-memberships", "rank": None}
    return {**_PLAIN_ITERATION, "init": "random-rows"}


def _results(
    problem: Problem, plan: list[Setting], outcomes: list[Outcome]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """One data set's settings with their median runs, its runs, and the median partitions."""
    runs = run_table(problem, plan, outcomes)
    ordered = runs[runs["error"] == ""].sort_values(["setting", "errors", "nmi"], kind="stable")
    groups = ordered.groupby("setting")
    medians = ordered[groups.cumcount() == groups["run"].transform("size") // 2]
    medians = medians.set_index("setting")
    partitions = {
        plan[setting].method.name: outcomes[setting].labels[run].astype(np.intp)
        for setting, run in zip(medians.index, medians["run"], strict=True)
    }
    settings = summarise_runs(runs).join(medians[list(_COMPARED)].add_prefix("median_"))
    return settings, runs, pd.DataFrame(partitions, problem.index)


def _judged(ours: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    figures = published.set_index("method", append=True)[[*_COMPARED, "errors_sd"]]
    table = ours.join(figures.add_prefix("paper_"), on=["dataset", "method"])
    rows: list[dict[Any, Any]] = table.to_dict("records")
    for row in rows:
        row["verdict"] = verdict(row)
        row |= {"flags": _flags(row), "reason": _reason(row), "distinct_centres": row["n_distinct"]}
    columns = ["dataset", "method", "k", "parameters"]
    columns += ["paper_errors", "paper_errors_sd", "paper_nmi", "paper_conditional_entropy"]
    columns += [f"{score}{suffix}" for score in SCORES for suffix in ("", "_sd")]
    columns += [f"median_{score}" for score in _COMPARED]
    columns += ["n_clusters", "distinct_centres", "verdict", "flags", "reason"]
    return pd.DataFrame(rows, columns=columns).astype({"distinct_centres": "Int64"})


def _flags(row: Mapping[str, Any]) -> str:
    flags = []
    if pd.notna(row["n_distinct"]) and row["n_distinct"] < row["k"]:
        flags.append(f"centres coincide ({row['n_distinct']} of {row['k']} distinct)")
    if row["flat"]:
        flags.append("flat memberships")
    if row["tied"]:
        flags.append("tied memberships")
    if row["method"] == "SVC" and not row["error"] and row["n_clusters"] != row["k"]:
        flags.append(f"{row['n_clusters']} clusters, not {row['k']}")
    return "; ".join(flags)


def _reason(row: Mapping[str, Any]) -> str:
    match row["verdict"]:
        case "failed":
            return str(row["error"])
        case "degenerate" if row["tied"]:
            return "The kernel is all but the identity, so nearly every row is a tie."
        case "degenerate":
            return "Every membership converges to 1/k, so the labels are rounding noise."
        case "exact" if row["flat"]:
            return "It matches only because the paper stops before the memberships are all 1/k."
        case "differs" if row["dataset"] == "ecoli":
            return "No Ecoli row of the paper can be had from the UCI file."
        case "differs" if row["errors"] < row["paper_errors"]:
            return "Fewer errors than in the paper; the cause is unknown."
        case "differs":
            return "More errors than in the paper; the cause is unknown."
        case "close" if row["errors_sd"] > 0:
            return "The result depends on the random start."
    return ""
