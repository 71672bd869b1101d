"""What `compare` returns."""

from dataclasses import dataclass

import pandas as pd

from kernelclust.evaluation._export import Exportable, figure, with_spread
from kernelclust.evaluation._ranks import Friedman, friedman_test, shared_ranks

TITLES = {
    "errors": "Errors",
    "accuracy": "Accuracy",
    "nmi": "NMI",
    "conditional_entropy": "H(T|Z)",
    "ari": "ARI",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Exportable):
    """The result of `compare`.

    Attributes
    ----------
    table : DataFrame
        A row for each data set and method, best first. With labels, the scores (`errors`,
        `accuracy`, `nmi`, `conditional_entropy`, `ari`, each with an `_sd`) are those of the
        setting tuned on the labels, and the `free_` columns those of the setting tuned without
        them. `best_run_ari` (or the other `score`) is that of the run in `partitions`.
        `criterion` and `silhouette` always describe the latter. `within_noise` marks the
        methods that the runs do not tell apart from the best. A method that failed has an
        `error` and no scores.
    settings : DataFrame
        A row for each setting tried. Here `criterion` compares settings of one method only.
    runs : DataFrame
        A row for each run, with its parameters (`param_*`), scores and time.
    partitions, free_partitions : DataFrame
        The best run of each method's chosen setting, as a column, indexed by data set and row
        number. Without labels the two are equal.
    score : str
        The column by which the methods are ranked.
    notes : tuple of str
        What a reader should be told, such as that a sample was used.
    """

    table: pd.DataFrame
    settings: pd.DataFrame
    runs: pd.DataFrame
    partitions: pd.DataFrame
    free_partitions: pd.DataFrame
    score: str
    notes: tuple[str, ...]

    @property
    def has_labels(self) -> bool:
        return self.score != "criterion"

    @property
    def mean_ranks(self) -> pd.DataFrame:
        """Each method's mean `rank` (and `free_rank`) over the data sets, best first."""
        columns = self.table.columns.intersection(["rank", "free_rank"])
        means = {column: shared_ranks(self.table, column).mean() for column in columns}
        return pd.DataFrame(means).sort_values("rank", kind="stable")

    @property
    def friedman(self) -> Friedman | None:
        """The test of `rank` over the data sets; None with one data set or one method."""
        return friedman_test(shared_ranks(self.table, "rank"))

    def display(self) -> pd.DataFrame:
        """The table as short cells of text. ≈ marks a rank within noise of the best."""
        table = self.table
        shown = {"Data": list(table["dataset"])} if table["dataset"].nunique() > 1 else {}
        shown |= {"Rank": self._ranks(""), "Method": list(table["method"])}
        shown["Parameters"] = self._settings("")
        if self.has_labels:
            for score, title in TITLES.items():
                shown[title] = with_spread(table, score, _digits(score))
            shown["Label-free rank"] = self._ranks("free_")
            shown["Label-free parameters"] = self._settings("free_")
            shown[f"Label-free {TITLES[self.score]}"] = with_spread(
                table, f"free_{self.score}", _digits(self.score)
            )
        else:
            shown["Criterion"] = with_spread(table, "criterion")
            shown["Silhouette"] = [figure(value) for value in table["silhouette"]]
        if (table["note"] + table["error"]).ne("").any():
            shown["Note"] = list((table["error"] + " " + table["note"]).str.strip())
        return pd.DataFrame(shown)

    def footnotes(self) -> list[str]:
        """The notes, the key to the marks and, for several data sets, the mean ranks."""
        lines = list(self.notes)
        if self.has_labels:
            lines.append(
                f"Parameters were tuned on the labels, for {TITLES[self.score]}, except in the "
                "label-free columns."
            )
        if "≈" in "".join(self.display().filter(regex="[Rr]ank").to_numpy().ravel()):
            lines.append("≈ marks a method within run-to-run noise of the best.")
        if test := self.friedman:
            ranks = ", ".join(f"{name} {r:.2f}" for name, r in self.mean_ranks["rank"].items())
            lines += [f"Mean ranks: {ranks}.", str(test)]
        return lines

    def _ranks(self, prefix: str) -> list[str]:
        pairs = zip(self.table[f"{prefix}rank"], self.table[f"{prefix}within_noise"], strict=True)
        return [figure(rank, 0) + (" ≈" if near and rank > 1 else "") for rank, near in pairs]

    def _settings(self, prefix: str) -> list[str]:
        columns = [f"{prefix}{name}" for name in ("n_clusters", "parameters", "coverage")]
        return [_setting(*row) for row in self.table[columns].itertuples(index=False)]


def _digits(score: str) -> int:
    return 1 if score == "errors" else 3


def _setting(n_clusters: int, parameters: str, coverage: float) -> str:
    if pd.isna(n_clusters):
        return ""
    noise = f"{1 - coverage:.1%} noise" if coverage < 1 else ""
    return ", ".join(filter(None, [f"k={n_clusters}", parameters, noise]))
