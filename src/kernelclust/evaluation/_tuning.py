"""Each method's best setting on one data set, chosen with the labels and without them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kernelclust._criterion.criterion import Scores, scorer
from kernelclust._utils.arrays import Ints
from kernelclust.evaluation._comparison import Comparison
from kernelclust.evaluation._fuzzy_indexes import FUZZY_INDEXES, fuzzy_indexes
from kernelclust.evaluation._problems import Problem
from kernelclust.evaluation._ranks import ranking
from kernelclust.evaluation._settings import SCORES, Outcome, Setting, run_table, summarise_runs
from kernelclust.methods._method import Method
from kernelclust.metrics import INDEXES, internal_indexes

Scorer: TypeAlias = Callable[[Sequence[Ints]], Scores]

_SILHOUETTE_ROWS = 5000


def tune(
    problem: Problem, plan: Sequence[Setting], outcomes: Sequence[Outcome], score: str
) -> Comparison:
    """Choose each method's setting and rank the methods. `score` is used only with labels."""
    runs = run_table(problem, plan, outcomes)
    settings = summarise_runs(runs)
    usable, score_of = _usable(settings), scorer(problem.X)
    settings["criterion"] = _criterion_within_methods(score_of, usable, outcomes)
    free = _best(settings.loc[usable.index], "criterion", higher_is_better=True)
    verdicts = _verdicts_between_methods(problem, score_of, free, outcomes)
    fuzzy = [fuzzy_indexes(plan[n], outcomes[n], _SILHOUETTE_ROWS) for n in free["setting"]]
    verdicts = verdicts.join(pd.DataFrame(fuzzy, free.index, FUZZY_INDEXES, float))
    free = free.drop(columns="criterion").join(verdicts)

    if problem.truth is None:
        best, columns = free, _ranked(free, "criterion", higher_is_better=True)
    else:
        higher_is_better = INDEXES[SCORES[score]].higher_is_better
        best = _best(usable, score, higher_is_better)
        by_run = runs.set_index(["setting", "run"])[score]
        for chosen in (best, free):
            kept = [by_run[n, outcomes[n].best_run] for n in chosen["setting"]]
            chosen[f"best_run_{score}"] = np.array(kept, dtype=float)
        columns = pd.concat(
            [
                _ranked(best, score, higher_is_better),
                _ranked(free, score, higher_is_better).add_prefix("free_"),
            ],
            axis=1,
        )
    own: dict[Method, list[Any]] = {}
    for setting, row in zip(plan, settings.itertuples(), strict=True):
        own.setdefault(setting.method, []).append(row)
    about = pd.DataFrame([_about(method, problem, rows) for method, rows in own.items()])
    table = about.join(pd.concat([columns, verdicts, best["seconds"]], axis=1), on="method")
    table = table[[*table.columns.drop(["note", "error"]), "note", "error"]]
    for mark in table.columns.intersection(["within_noise", "free_within_noise"]):
        table[mark] = table[mark].astype("boolean").fillna(False).astype(bool)
    return Comparison(
        table.sort_values("rank", kind="stable"),
        settings.assign(fuzziness=_fuzziness_levels(settings)).reset_index(),
        runs,
        _partitions(problem, best, outcomes),
        _partitions(problem, free, outcomes),
        "criterion" if problem.truth is None else score,
        problem.notes,
    )


def _usable(settings: pd.DataFrame) -> pd.DataFrame:
    """The settings that ran, without collapsed ones unless a method has no others."""
    ran = settings[settings["error"] == ""]
    return ran[~ran["collapsed"] | ran.groupby("method")["collapsed"].transform("all")]


def _criterion_within_methods(
    score_of: Scorer, settings: pd.DataFrame, outcomes: Sequence[Outcome]
) -> "pd.Series[float]":
    """Each method is judged alone, so that its tuning does not depend on its rivals."""
    scores = dict.fromkeys(settings.index, 0.0)
    for numbers in settings.groupby("method").groups.values():
        if len(numbers) > 1:
            verdict = score_of([outcomes[number].best_labels for number in numbers])
            scores.update(zip(numbers, verdict.scores, strict=True))
    return pd.Series(scores, dtype=float)


def _best(settings: pd.DataFrame, column: str, higher_is_better: bool) -> pd.DataFrame:
    ordered = settings.sort_values(column, ascending=not higher_is_better, kind="stable")
    return ordered.drop_duplicates("method").sort_index().reset_index().set_index("method")


def _verdicts_between_methods(
    problem: Problem, score_of: Scorer, chosen: pd.DataFrame, outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """The criterion over the runs of each chosen setting, and its best run's silhouette."""
    columns = ["criterion", "criterion_sd", "silhouette"]
    if chosen.empty:
        return pd.DataFrame(columns=columns, index=chosen.index, dtype=float)
    own = [outcomes[number] for number in chosen["setting"]]
    # The criterion counts agreement, so a method with one run is repeated to match the others.
    n_runs = int(chosen["n_runs"].max())
    pool = [o.labels[run % len(o.labels)].astype(np.intp) for o in own for run in range(n_runs)]
    scores = score_of(pool).scores.reshape(len(own), n_runs)
    indexes = internal_indexes(
        problem.X, [o.best_labels for o in own], ["silhouette"], sample_size=_SILHOUETTE_ROWS
    )
    values = [
        scores.mean(axis=1),
        scores.std(axis=1, ddof=min(1, n_runs - 1)),
        [index["silhouette"] for index in indexes],
    ]
    return pd.DataFrame(dict(zip(columns, values, strict=True)), chosen.index, dtype=float)


def _ranked(chosen: pd.DataFrame, score: str, higher_is_better: bool) -> pd.DataFrame:
    means = chosen[score] if higher_is_better else -chosen[score]
    scores = [column for column in chosen if str(column).removesuffix("_sd") in SCORES]
    scores += chosen.filter(like="best_run_").columns.tolist()
    described = chosen[["parameters", "n_clusters", "coverage", *scores]]
    return ranking(means, chosen[f"{score}_sd"], chosen["n_runs"]).join(described)


def _about(method: Method, problem: Problem, settings: list[Any]) -> dict[str, str]:
    """A method's row of the table, apart from its scores, from its rows of the settings."""
    ran, errors = [s for s in settings if not s.error], [s.error for s in settings if s.error]
    notes = [method.sample_note(len(problem.rows))] if method.samples(len(problem.rows)) else []
    if ran and errors:
        notes.append(f"{len(errors)} of {len(settings)} settings failed: {errors[0]}")
    if ran and all(s.collapsed for s in ran):
        notes.append("Every setting collapsed: centres coincide, or memberships are flat or tied.")
    elif ran and all(pd.notna(s.k) and s.k != s.n_clusters for s in ran):
        notes.append("No setting gave the number of clusters that was asked for.")
    return {
        "dataset": problem.name,
        "method": method.name,
        "family": method.family,
        "tuned_on": "criterion" if problem.truth is None else "labels",
        "note": " ".join(notes),
        "error": "" if ran else errors[0],
    }


def _fuzziness_levels(settings: pd.DataFrame) -> "pd.Series[int]":
    """The place of m or lam among its values at the same width, from 1: a heat map's axis."""
    axes = settings.reindex(columns=["param_sigma", "param_m", "param_lam"])
    sigma, m, lam = (pd.to_numeric(axes[column], errors="coerce") for column in axes)
    levels = m.fillna(lam).groupby([settings["method"], sigma], dropna=False).rank(method="dense")
    return levels.astype("Int64")


def _partitions(
    problem: Problem, chosen: pd.DataFrame, outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    labels = {name: outcomes[n].best_labels for name, n in chosen["setting"].items()}
    return pd.DataFrame(labels, problem.index)
