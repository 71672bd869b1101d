"""A few conditions for each cluster, on the raw columns: the leaves of a small decision tree.

A larger tree is grown and then pruned exactly, which fits better than stopping early.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import generator, sample_indices, stratified_sample
from kernelclust.io._frames import is_dated, is_numeric
from kernelclust.io._numerals import declared_numbers
from kernelclust.pipeline._columns import FEWEST_ROWS
from kernelclust.pipeline._conditions import Among, Range, in_sql
from kernelclust.pipeline._source import Source
from kernelclust.preprocessing._recipe import Prepared

_MOST_LEAVES = 16  # or two for each cluster, if that is more
_GROWN = 6  # times as many leaves, before pruning
_LEAST_GAIN = 0.002  # the share of rows that a leaf must put right to be worth reading
_HELD_OUT = 0.2
_MOST_ROWS = 10_000  # to fit to, and to test on
_MOST_NUMBERS = 60  # columns
_MOST_CATEGORIES = 12  # that get a test of their own

_Split: TypeAlias = Callable[[Floats, Floats], tuple[Any, Any]]
_Conditions: TypeAlias = dict[str, Any]  # a `Range` or an `Among` for some of the columns


class Rules(NamedTuple):
    sql: str
    summary: dict[str, Any]


def _raw_columns(source: Source, rows: Prepared) -> pd.DataFrame:
    """The clustered columns that SQL can test, as a database holds them, with every spelling."""
    raw: dict[str, Any] = {}
    for column in source.preparer.recipe_.used:
        name, cells = column.name, source.frame[column.name]
        if column.role == "category":
            cells = cells[rows.kept]
            is_code = is_numeric(cells) & rows.values[name].isna().to_numpy()
            raw[name] = pd.Categorical(cells.mask(is_code) if is_code.any() else cells)
        elif column.role == "date":
            if is_dated(cells) or _all_match(cells, r"\d{4}-\d\d-\d\d"):
                raw[name] = np.floor(rows.values[name].to_numpy())
        elif is_numeric(cells) and name in rows.values:
            raw[name] = rows.values[name].to_numpy()
        elif column.role == "cycle" and _all_match(cells, r"\d\d:[\d:.]+$"):
            raw[name] = np.floor((60 * rows.values[name].to_numpy()).round(6)) / 60
    return pd.DataFrame(raw, copy=False)


def _all_match(cells: "pd.Series[Any]", pattern: str) -> bool:
    """As text, dates and times sort in their order only where written as in ISO 8601."""
    return bool(cells.dropna().astype(str).str.match(pattern).all())


def find_rules(source: Source, rows: Prepared, labels: Ints) -> Rules | None:
    """None where there is no column to test, or too few rows to hold some out."""
    table, recipe = _raw_columns(source, rows), source.preparer.recipe_
    held_out = sample_indices(
        len(labels), min(int(_HELD_OUT * len(labels)), _MOST_ROWS), generator(0)
    )
    if table.empty or not len(held_out):
        return None
    rest = np.delete(np.arange(len(labels)), held_out)
    fitted = rest[stratified_sample(labels[rest], _MOST_ROWS)]
    numbers = table.iloc[fitted].select_dtypes("number")
    if numbers.shape[1] > _MOST_NUMBERS:  # those whose means differ most by cluster are enough
        between = numbers.groupby(labels[fitted]).mean().var() / numbers.var()
        table = table.drop(columns=between.sort_values(ascending=False).index[_MOST_NUMBERS:])
    gappy, in_query = table.isna().any().to_dict(), {}
    distinct: dict[bytes, tuple[Floats, _Split]] = {}  # of columns that say the same, the first
    for column in (each for each in recipe.used if each.name in table):
        name, plain = column.name, is_numeric(source.frame[column.name])
        codes = [*column.missing_codes, *declared_numbers(recipe.na)]
        in_query[name] = in_sql(name, codes if plain and gappy[name] else ())
        kind = "date" if column.role == "date" else "number" if plain else "time"
        for feature, split in _features(
            table[name].iloc[fitted], labels[fitted], kind, gappy[name]
        ):
            distinct.setdefault(feature.tobytes(), (feature, split))
    features, splits = zip(*distinct.values(), strict=True)
    shown = sample_indices(len(labels), 10 * _MOST_ROWS, generator(0))
    some, known = table.iloc[shown], labels[shown]
    leaves = []
    for cluster, path in _leaves(np.column_stack(features), splits, labels[fitted]):
        conditions = _simplified(path, some)
        met = known[_meet(conditions, some)] == cluster
        described = {
            "cluster": cluster,
            "conditions": [each.words() for each in conditions],
            "coverage": met.sum() / max(1, np.sum(known == cluster)),
            "precision": met.sum() / max(1, len(met)),
        }
        leaves.append((described, conditions))
    leaves.sort(key=lambda leaf: (leaf[0]["cluster"], -leaf[0]["coverage"]))

    some, clusters = table.iloc[held_out], [leaf["cluster"] for leaf, _ in leaves]
    found = np.select([_meet(conditions, some) for _, conditions in leaves], clusters, NOISE - 1)
    summary = {
        "fidelity": np.mean(found == labels[held_out]),
        "n_held_out": len(held_out),
        "n_leaves": len(leaves),
        "leaves": [leaf for leaf, _ in leaves],
    }
    tests = [
        " AND ".join(each.sql(in_query[each.column]) for each in conditions) or "1 = 1"
        for _, conditions in leaves
    ]
    cases = map("  WHEN {} THEN {}".format, tests, clusters)
    return Rules("\n".join(["CASE", *cases, "END", ""]), summary)


def _meet(conditions: Iterable[Any], rows: pd.DataFrame) -> Any:
    tests = [each.holds(rows[each.column]) for each in conditions]
    return np.all([np.ones(len(rows), bool), *tests], axis=0)


def _simplified(path: _Conditions, rows: pd.DataFrame) -> list[Any]:
    """Without the conditions, and the categories, that the other conditions make needless."""
    conditions, tests = dict(path), {name: each.holds(rows[name]) for name, each in path.items()}
    for name in path:
        del tests[name]
        values = rows[name][np.all([np.ones(len(rows), bool), *tests.values()], axis=0)]
        if path[name].holds(values).all():
            del conditions[name]
        else:
            conditions[name] = path[name].shortest(values)
            tests[name] = conditions[name].holds(rows[name])
    return list(conditions.values())


def _features(
    values: "pd.Series[Any]", labels: Ints, kind: str, gappy: bool
) -> Iterator[tuple[Floats, _Split]]:
    """Ways to order the rows by a column, each with the conditions that a cut in it stands for."""
    name = str(values.name)
    if values.dtype != "category":
        ranks, distinct = pd.factorize(values, sort=True)  # the tree's float32 would merge values
        split = partial(_ranges, Range(name, kind, gappy), distinct.to_numpy())
        yield np.where(ranks < 0, np.nan, ranks), split
        return
    # The last two codes: any rare or unseen category, which is never named, and a missing value.
    counts = values.value_counts()
    common = pd.Index(list(counts.index[counts >= FEWEST_ROWS]), dtype=object)
    codes = np.where(values.isna(), len(common) + 1, common.get_indexer(values) % (len(common) + 1))
    alone = [*range(min(len(common), _MOST_CATEGORIES)), len(common) + 1]
    orders: list[Any] = [np.arange(len(common) + 2) == at for at in alone]
    shares = np.zeros((len(common) + 2, labels.max() + 2))
    np.add.at(shares, (codes, labels), 1)
    sizes = np.maximum(shares.sum(axis=1, keepdims=True), 1)
    shares = (shares - sizes * shares.sum(axis=0) / len(labels)) / sizes
    # Along the first principal direction of their clusters' shares (Coppersmith et al. 1999).
    along = shares @ np.linalg.svd(shares * np.sqrt(sizes), full_matrices=False)[2][0]
    if len(common) + gappy > 3:  # of three values, every part is one value or all but one
        orders.append(np.argsort(np.argsort(along)))
    for order in orders:
        yield order[codes].astype(float), partial(_subsets, name, gappy, common, order)


def _ranges(whole: Range, distinct: Floats, left: Floats, right: Floats) -> tuple[Range, Range]:
    """Cut at the roundest number between the two sides. Missing values go by what the tree did."""
    on_left = np.isnan(left).any() or (not np.isnan(right).any() and len(left) > len(right))
    if np.isnan(left).all() or np.isnan(right).all():
        cut = -np.inf if np.isnan(left).all() else np.inf
    else:
        low, high = distinct[int(np.nanmax(left))], distinct[int(np.nanmin(right))]
        rounded = (round(float(low / 2 + high / 2), places) for places in range(-15, 18))
        cut = next((each for each in rounded if low < each <= high), high)
        cut = high if high - low == 1 == high % 1 + 1 else cut  # "under 3" says more than 2.5
    name, kind = whole.column, whole.kind
    return (
        Range(name, kind, whole.missing and bool(on_left), high=cut),
        Range(name, kind, whole.missing and not on_left, low=cut),
    )


def _subsets(
    name: str, gappy: bool, common: "pd.Index[Any]", order: Floats, left: Floats, right: Floats
) -> tuple[Among, Among]:
    on_left = order <= left.max()
    # The side that rare categories go to can only be named by what it is not.
    named = frozenset(common[on_left[:-2] != on_left[-2]])
    first, second = (
        Among(name, gappy and bool(side[-1]), named, bool(side[-2])) for side in (on_left, ~on_left)
    )
    return first, second


def _leaves(X: Floats, splits: tuple[_Split, ...], labels: Ints) -> list[tuple[int, _Conditions]]:
    clusters = np.unique(labels)
    most = max(_MOST_LEAVES, 2 * len(clusters))
    grown = [
        DecisionTreeClassifier(
            criterion=criterion,
            max_leaf_nodes=_GROWN * most,
            max_depth=12 + len(clusters) // 4,
            min_samples_leaf=FEWEST_ROWS,
            random_state=0,
        )
        .fit(X, np.searchsorted(clusters, labels))
        .tree_
        for criterion in ("gini", "entropy")
    ]

    def cost(tree: Any, errors: int, ends: tuple[int, ...]) -> tuple[int, float]:
        """First that every cluster has a rule, however small it is."""
        n_clusters = len(set(tree.value[list(ends), 0].argmax(axis=1)))
        return -n_clusters, errors / len(labels) + _LEAST_GAIN * len(ends)

    choices = ((tree, *pruning) for tree in grown for pruning in _prunings(tree, most))
    tree, _, ends = min(choices, key=lambda choice: cost(*choice))

    def walk(node: int, rows: Ints, met: _Conditions) -> Iterator[tuple[int, _Conditions]]:
        if node in ends:
            yield int(clusters[tree.value[node].argmax()]), met
            return
        x = X[rows, tree.feature[node]]
        left = np.where(np.isnan(x), tree.missing_go_to_left[node], x <= tree.threshold[node]) > 0
        conditions = splits[tree.feature[node]](x[left], x[~left])
        children = tree.children_left[node], tree.children_right[node]
        for child, side, new in zip(children, (left, ~left), conditions, strict=True):
            merged = met[new.column] & new if new.column in met else new
            yield from walk(child, rows[side], met | {new.column: merged})

    return list(walk(0, np.arange(len(labels)), {}))


def _prunings(tree: Any, most: int, node: int = 0) -> list[tuple[int, tuple[int, ...]]]:
    """For each number of leaves that lowers the errors below `node`: the errors and the leaves."""
    n_wrong = round(tree.n_node_samples[node] * (1 - tree.value[node].max()))
    best: list[tuple[int, tuple[int, ...]]] = [(n_wrong, (node,))]
    if tree.children_left[node] >= 0:
        lefts = _prunings(tree, most, tree.children_left[node])
        rights = _prunings(tree, most, tree.children_right[node])
        joined = ((a + b, left + right) for a, left in lefts for b, right in rights)
        for errors, ends in sorted(joined, key=lambda pair: (len(pair[1]), pair[0])):
            if errors < best[-1][0] and len(ends) <= most:
                best.append((errors, ends))
    return best
