"""Settings to try on a data set, and their runs as a tidy table."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache
from kernelclust._utils.labels import NOISE
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._fitting import Run
from kernelclust.evaluation._problems import UNLABELLED, Problem
from kernelclust.evaluation._runner import Failure
from kernelclust.methods._fitting import Solution, fit_sample
from kernelclust.methods._grids import Params, Scales
from kernelclust.methods._method import Method, describe, seeded
from kernelclust.methods._metric import in_space, scales_in
from kernelclust.metrics import Contingency

# Our columns, with the external index in each.
SCORES = {
    "errors": "misclassifications",
    "accuracy": "accuracy",
    "nmi": "normalized_mutual_information",
    "conditional_entropy": "conditional_entropy",
    "ari": "adjusted_rand",
}
# What the central methods tell of each run. Other methods leave these as NaN.
DIAGNOSTICS = ("objective", "n_iter", "n_distinct", "flat", "decided")

_LEAST_DECIDED = 0.5  # below this share of rows, ties and not the data make the partition


@dataclass(frozen=True, eq=False)
class Setting:
    """A method at one point of its grid, with its rows and a seed for each run; never classes."""

    method: Method
    point: Params
    estimator: Any
    X: Matrix
    seeds: tuple[int, ...]
    is_default: bool = False
    # Where memberships round to a tie, the paper takes the first cluster and we the nearest.
    first_of_ties: bool = False
    error: str = ""  # why it could not be set up

    @property
    def description(self) -> str:
        return ", ".join(filter(None, ["default" * self.is_default, describe(self.point)]))

    @property
    def stacks(self) -> bool:
        """Whether the runs are single random starts on all rows, which can share each pass."""
        estimator = self.estimator
        if not isinstance(estimator, CentralClusterer) or self.method.samples(self.X.shape[0]):
            return False
        return estimator.n_init == 1 and isinstance(estimator.init, str)

    def stacked_runs(self, cache: Cache | None = None) -> list[Run]:
        estimator = copy(self.estimator)  # a clone takes as long as a small run
        estimator.random_state = self.seeds[0]
        return list(estimator.fit_runs(self.X, len(self.seeds), cache=cache))

    def solve(self, seed: int) -> Solution:
        rows = self.method.sample(self.X.shape[0], seed)
        return fit_sample(seeded(self.estimator, seed), self.X, rows)


@dataclass(frozen=True)
class Outcome:
    """The runs of a setting, or the reason why there are none."""

    labels: Ints = field(default_factory=lambda: np.empty((0, 0), int))  # runs x rows
    diagnostics: Floats = field(default_factory=lambda: np.empty((0, len(DIAGNOSTICS))))
    seconds: float = np.nan  # per run
    error: str = ""

    @property
    def best_run(self) -> int:
        """The run that restarts would keep: the one of lowest objective, or else the first."""
        objectives = self.diagnostics[:, DIAGNOSTICS.index("objective")]
        return int(np.nan_to_num(objectives, nan=np.inf).argmin())

    @property
    def best_labels(self) -> Ints:
        return np.asarray(self.labels[self.best_run], np.intp)


def plan_settings(
    problem: Problem, methods: Sequence[Method], powers: Sequence[float], seeds: tuple[int, ...]
) -> list[Setting]:
    """Each method at each point of its grid, and as `fit_method` fits it."""
    space, plan = problem.space, []
    all_rows = Scales(space.rows)
    for method in methods:
        scales = all_rows
        if space.coordinates or method.samples(len(problem.rows)):
            sample = space.subset(method.sample(len(problem.rows), seeds[0]))
            scales = scales_in(sample, method.estimator)
        own_seeds = seeds if method.is_random else seeds[:1]
        single_start = {} if method.restarts else {"n_init": 1}
        try:
            points = method.points(scales, problem.ks, powers)
            for point in points:
                estimator, X = in_space(space, method.configure(scales, {**single_start, **point}))
                plan.append(Setting(method, point, estimator, X, own_seeds))
            bare = replace(method, grid={}).points(scales, problem.ks, powers)
            for point in bare if method.with_default else []:
                estimator, X = in_space(space, method.configure(scales, point))
                values = estimator.get_params()
                in_grid = {**point, **{name: values[name] for name in method.grid}} in points
                if not (in_grid and method.restarts):
                    plan.append(Setting(method, point, estimator, X, seeds[:1], is_default=True))
        except Exception as error:  # a user's grid function may raise anything
            plan.append(Setting(method, {}, None, space.rows, (), error=Failure.of(error).reason))
    return plan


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
            "parameters": [setting.description for setting in plan],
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
