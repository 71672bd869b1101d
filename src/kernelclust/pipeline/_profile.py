"""Every cluster against every column, in the table's own units and beside the whole table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.wording import date, percent, score
from kernelclust.pipeline._columns import FEWEST_ROWS, Columns

_MOST_CATEGORIES = 100  # of a column; the rest are pooled
_MOST_SHOWN = 80  # lines of the heat map
_MOST_SHOWN_CATEGORIES = 6
_MISSING_SHOWN = 0.02  # the share of missing values that gets a line there
_OTHER, _MISSING = "(other)", "(missing)"
_NO = ("0", "no", "false")
_KEYS = ["column", "clustered", "statistic", "category"]


class Profile:
    """A line for each statistic, with a figure for each cluster and then one for all rows."""

    def __init__(self, columns: Columns, labels: Ints, *, totals: bool, show_rows: bool) -> None:
        self._columns = columns
        self._codes, self.clusters = pd.factorize(labels, sort=True)
        self._sizes = self._sums(None)
        lines = [("", "rows", "", self._sizes, np.nan)] * totals
        lines.append(("", "share", "", self._sizes / len(labels), np.nan))
        for name, values in columns.values.items():
            describe = self._numbers if name in columns.styles else self._categories
            lines += [(str(name), *line) for line in describe(values)]
        names, statistics, categories, figures, spreads = zip(
            *(line for line in lines if totals or line[1] != "total"), strict=True
        )
        used = set(columns.used)
        keys = (names, [name in used for name in names], statistics, categories)
        self._keys = pd.DataFrame(dict(zip(_KEYS, keys, strict=True)))
        self._figures, self._spreads = np.array(figures), np.array(spreads)
        if not show_rows:
            self._figures[np.ix_(np.array(names) != "", self._sizes < FEWEST_ROWS)] = np.nan

    def frame(self) -> pd.DataFrame:
        """What profile.csv holds."""
        names = ["noise" if each == NOISE else f"cluster_{each}" for each in self.clusters]
        return self._keys.join(pd.DataFrame(self._figures, columns=[*names, "all"]))

    def heat_map(self) -> dict[str, Any]:
        """The means and shares as text: the label, and then the columns that differ most."""
        with np.errstate(divide="ignore", invalid="ignore"):
            apart = (self._figures[:, :-1] - self._figures[:, -1:]) / self._spreads[:, None]
        apart = np.nan_to_num(apart, posinf=0, neginf=0)
        lines = self._keys.assign(between=apart**2 @ self._sizes[:-1])[self._spreads > 0]
        # A line that repeats another, such as "no internet" for each add-on, is shown once.
        repeats = pd.DataFrame(self._figures[lines.index]).duplicated().to_numpy()
        lines = lines[~(repeats & lines["column"].duplicated(keep=False))]
        lines = lines.assign(
            first=(lines["column"] == self._columns.label) * 2 + ~lines["clustered"],
            between=lines.groupby("column")["between"].transform("max"),
        )
        # Left-out columns go first: that they differ is a finding, since no cluster was made so.
        lines["first"] *= (lines["first"] > 1) | (len(lines) <= _MOST_SHOWN)
        shown = lines.rename_axis("place").sort_values(
            ["first", "between", "place"], ascending=[False, False, True]
        )[:_MOST_SHOWN]
        return {
            "clusters": self.clusters,
            "scales": sorted({style.levels for style in self._columns.styles.values()} - {()}),
            "n_columns_not_shown": self._columns.values.shape[1] - shown["column"].nunique(),
            "lines": [
                {**line, "texts": self._texts(at), "deviations": apart[at].round(2)}
                for at, line in zip(shown.index, shown[_KEYS].to_dict("records"), strict=True)
            ],
        }

    def label_sentence(self) -> str | None:
        """How the label's mean, or the rate of its most telling value, differs by cluster."""
        label = self._columns.label
        lines = self._keys[(self._keys["column"] == label) & (self._spreads > 0)]
        lines = lines[lines["category"] != _MISSING]
        if lines.empty:
            return None
        at = lines.index[int(np.nan_to_num(np.ptp(self._figures[lines.index], axis=1)).argmax())]
        category = lines["category"][at]
        figures = np.where(self.clusters == NOISE, np.nan, self._figures[at, :-1])
        if np.count_nonzero(~np.isnan(figures)) < 2:
            return None
        texts, low, high = self._texts(at), np.nanargmin(figures), np.nanargmax(figures)
        return (
            f"{label} played no part in the clustering. "
            f"{f'The share of “{category}”' if category else 'Its mean'} runs from {texts[low]} in "
            f"cluster {self.clusters[low]} to {texts[high]} in cluster {self.clusters[high]}, "
            f"against {texts[-1]} in the whole table."
        )

    def _texts(self, at: int) -> list[str]:
        figures, name = self._figures[at], self._keys["column"].iat[at]
        if self._keys["statistic"].iat[at] == "share":
            return list(map(percent, figures))
        style = self._columns.styles[str(name)]
        if style.levels:
            return list(map(score, figures))
        return [style.text(each, self._spreads[at]) for each in figures]

    def _sums(self, weights: Any) -> Floats:
        sums = np.bincount(self._codes, weights, len(self.clusters))
        return np.append(sums, sums.sum()).astype(float)

    def _numbers(self, values: "pd.Series[Any]") -> Iterator[tuple[str, str, Floats, float]]:
        numbers = values.to_numpy(float)
        missing, style = np.isnan(numbers), self._columns.styles[str(values.name)]
        n_missing = self._sums(missing) if missing.any() else np.zeros_like(self._sizes)
        known, totals = self._sizes - n_missing, self._sums(np.where(missing, 0, numbers))
        statistic = {"date": f"mean, in days since {date(0)}", "rating": "mean rank"}.get(
            style.kind, "mean"
        )
        yield statistic, "", totals / np.where(known, known, np.nan), float(values.std(ddof=0))
        if style.kind == "number":
            yield "total", "", totals, np.nan
        for rank, level in enumerate(style.levels, 1):
            yield self._share(level, self._sums(numbers == rank), shown=False)
        if missing.any():
            yield self._share(_MISSING, n_missing, shown=bool(missing.mean() >= _MISSING_SHOWN))

    def _categories(self, values: "pd.Series[Any]") -> Iterator[tuple[str, str, Floats, float]]:
        codes, names = values.cat.codes.to_numpy(np.intp), values.cat.categories
        sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        common = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES])
        common = common[sizes[common] >= FEWEST_ROWS]
        places = np.append(np.full(len(names), len(common)), len(common) + 1)
        places[common] = np.arange(len(common))
        shape = (len(common) + 2, len(self.clusters))
        counts = np.bincount(places[codes] * shape[1] + self._codes, None, shape[0] * shape[1])
        counts = counts.reshape(shape)
        # Of two values, the heat map needs one: "yes", or else the rarer.
        implied = None
        if len(names) == 2 and (codes < 0).mean() < _MISSING_SHOWN:
            implied = names[0 if str(names[0]).lower() in _NO else int(sizes.argmax())]
        leading = np.argsort(-sizes, kind="stable")[:_MOST_SHOWN_CATEGORIES]
        worth_showing = set(names[leading]) if 4 * sizes[leading].sum() > sizes.sum() else set()
        worth_showing |= {_MISSING} if (codes < 0).mean() >= _MISSING_SHOWN else set()
        for name, line in zip([*names[common], _OTHER, _MISSING], counts, strict=True):
            if line.any():
                shown = name != implied and name in worth_showing
                yield self._share(str(name), np.append(line, line.sum()), shown=shown)

    def _share(self, name: str, counts: Floats, *, shown: bool) -> tuple[str, str, Floats, float]:
        shares = counts / self._sizes
        return "share", name, shares, np.sqrt(shares[-1] * (1 - shares[-1])) if shown else np.nan
