"""What `compare` returns."""

from dataclasses import asdict, dataclass, replace

import pandas as pd

from kernelclust._numerics.coordinates import MetricLike
from kernelclust._utils.text_table import TextTable
from kernelclust.evaluation._export import Exportable
from kernelclust.evaluation._ranks import Friedman, friedman_test, shared_ranks
from kernelclust.evaluation._score_tables import by_dataset, legend, mean_ranks, rankings, records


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
        `criterion`, `silhouette` and, for fuzzy methods, `partition_coefficient`,
        `partition_entropy`, `xie_beni` and `fuzzy_silhouette` always describe the setting tuned
        without labels. `within_noise` marks the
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
    metric : str or callable
        As it was given.
    """

    table: pd.DataFrame
    settings: pd.DataFrame
    runs: pd.DataFrame
    partitions: pd.DataFrame
    free_partitions: pd.DataFrame
    score: str
    notes: tuple[str, ...]
    metric: MetricLike = "auto"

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

    def _layout(self) -> tuple[list[TextTable], list[str]]:
        datasets = by_dataset(self.table, "error", "note")
        tables = [
            replace(table, title=f"{dataset['name']}: {table.title}") if datasets[1:] else table
            for dataset in datasets
            for table in rankings(dataset, self.score)
        ]
        if datasets[1:] and (ranks := records(self.mean_ranks.reset_index())):
            test = self.friedman
            tables.append(mean_ranks(ranks, asdict(test) if test else None))
        return tables, [legend(self.score), *self.notes]
