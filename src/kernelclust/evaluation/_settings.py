"""Settings to try on a data set, and their runs as a tidy table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Ints
from kernelclust._utils.labels import NOISE
from kernelclust.evaluation._cells import DIAGNOSTICS, Cell, Outcome
from kernelclust.evaluation._problems import UNLABELLED, Problem
from kernelclust.methods._grids import Params, Scales
from kernelclust.methods._method import Method, describe
from kernelclust.metrics import Contingency

# Our columns, with the external index in each.
SCORES = {
    "errors": "misclassifications",
    "accuracy": "accuracy",
    "nmi": "normalized_mutual_information",
    "conditional_entropy": "conditional_entropy",
    "ari": "adjusted_rand",
}

_LEAST_DECIDED = 0.5  # below this share of rows, ties and not the data make the partition


@dataclass(frozen=True, eq=False)
class Setting:
    """A method at one point of its grid: the cell to run, or why it could not be set up."""

    method: Method
    point: Params
    work: Cell | Outcome

    def outcome(self, outcomes: dict[Cell, Outcome]) -> Outcome:
        return outcomes[self.work] if isinstance(self.work, Cell) else self.work


def plan_settings(
    problem: Problem, methods: Sequence[Method], powers: Sequence[float], seeds: tuple[int, ...]
) -> list[Setting]:
    """Each method at each point of its grid."""
    all_rows, plan = Scales(problem.X), []
    for method in methods:
        sampled = method.samples(problem.X.shape[0])
        scales = Scales(method.sample(problem.X, seeds[0])) if sampled else all_rows
        own_seeds = seeds if method.is_random else seeds[:1]
        single_start = {} if method.restarts else {"n_init": 1}
        try:
            for point in method.points(scales, problem.ks, powers):
                estimator = method.configure(scales, {**single_start, **point})
                cell = Cell(estimator, problem.X, own_seeds, method.max_rows if sampled else None)
                plan.append(Setting(method, point, cell))
        except Exception as error:  # a user's grid function may raise anything
            plan.append(Setting(method, {}, Outcome.failure(error)))
    return plan


def cells_of(plan: Sequence[Setting]) -> list[Cell]:
    return [setting.work for setting in plan if isinstance(setting.work, Cell)]


def run_table(
    problem: Problem, plan: Sequence[Setting], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """A row for each run; a failed setting has one row, with its reason and no scores."""
    settings = pd.DataFrame(
        {
            "dataset": problem.name,
            "method": [setting.method.name for setting in plan],
            "setting": range(len(plan)),
            "k": [setting.point.get("n_clusters") for setting in plan],
            "parameters": [describe(setting.point) for setting in plan],
        }
    )
    points = pd.DataFrame([dict(setting.point) for setting in plan])
    points = points.drop(columns="n_clusters", errors="ignore").add_prefix("param_")
    numbers = [(n, run) for n, o in enumerate(outcomes) for run in range(len(o.labels))]
    runs = pd.concat(
        [
            pd.DataFrame(numbers, columns=["setting", "run"], dtype=int),
            _measures(problem.truth, [labels for o in outcomes for labels in o.labels]),
            pd.DataFrame(np.concatenate([o.diagnostics for o in outcomes]), columns=DIAGNOSTICS),
        ],
        axis=1,
    )
    table = settings.join(points).merge(runs, how="left", on="setting")
    ends = pd.DataFrame([(o.seconds, o.error) for o in outcomes], columns=["seconds", "error"])
    table = table.join(ends, on="setting")
    coinciding = table["n_distinct"] < table["k"].astype(float)
    flat = table.pop("flat") == 1
    tied = (table.pop("decided") < _LEAST_DECIDED) & ~coinciding  # ties with no other cause
    table = table.assign(flat=flat, tied=tied, collapsed=flat | tied | coinciding)
    for count in ("k", "run", "n_clusters", "n_iter", "n_distinct"):
        table[count] = table[count].astype("Int64")
    return table


def summarise_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting, with the mean and the standard deviation of each score."""
    groups = runs.groupby("setting")
    constants = runs.columns[: list(runs.columns).index("run")]
    settings = runs.drop_duplicates("setting")[[*constants, "seconds", "error"]]
    settings = settings.set_index("setting")
    settings["n_runs"] = groups["run"].count()
    counts = ["n_clusters", "n_distinct"]
    settings[counts] = groups[counts].quantile(0.5, interpolation="higher")
    settings["coverage"] = groups["coverage"].mean()
    for score in runs.columns.intersection(list(SCORES)):
        settings[score] = groups[score].mean()
        settings[f"{score}_sd"] = groups[score].std().mask(settings["n_runs"] == 1, 0.0)
    for flag in ("flat", "tied", "collapsed"):
        settings[flag] = groups[flag].mean() > 0.5
    return settings


def _measures(truth: Ints | None, partitions: Sequence[Ints]) -> pd.DataFrame:
    """The size and the scores of each partition. Most runs repeat one that is already known."""
    distinct = {labels.tobytes(): labels for labels in partitions}
    measures = {
        key: [labels.max() + 1, np.mean(labels != NOISE)] for key, labels in distinct.items()
    }
    columns = ["n_clusters", "coverage"]
    if truth is not None:
        columns += SCORES
        scored = truth != UNLABELLED
        for key, labels in distinct.items():
            table = Contingency.of(truth[scored], labels[scored])
            measures[key] += [getattr(table, index) for index in SCORES.values()]
    values = [measures[labels.tobytes()] for labels in partitions]
    return pd.DataFrame(np.reshape(values, (-1, len(columns))), columns=columns)
