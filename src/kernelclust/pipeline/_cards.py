"""A card for each cluster: its size, what sets it apart, its typical rows and its stability."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from kernelclust._utils.arrays import Floats, Ints, dense
from kernelclust._utils.labels import NOISE, indicators
from kernelclust._utils.sampling import generator, sample_indices, stratified_sample
from kernelclust._utils.wording import listed
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._columns import FEWEST_ROWS
from kernelclust.pipeline._traits import Trait, traits
from kernelclust.pipeline._verdict import steadiness

MOST_DESCRIBED = 100  # the largest clusters; smaller ones get a size and a stability only
_MOST_CELLS = 400_000  # of a cluster, and of the other rows, to take medians and shares from
_MOST_TEXTS = 20_000
_TYPICAL_ROWS = 3
_MOST_IDS = 2
_MOST_PHRASES = 3
_MOST_WORDS = 6
_LEAST_WORD_CONTRAST = 0.05


def cluster_cards(clustering: Clustering) -> list[dict[str, Any]]:
    counts, jaccard = clustering.counts, clustering.checks.jaccard
    sizes, names = counts.sum(axis="columns"), dict(enumerate(clustering.model.names))
    total, sizes = sizes.sum(), sizes.drop(NOISE, errors="ignore")
    described = portraits(clustering, clustering.fit.labels, sizes.nlargest(MOST_DESCRIBED).index)
    return [
        {
            "cluster": cluster,
            "name": names.get(cluster, ""),
            "size": size,
            "share": size / total,
            "stability": jaccard.get(cluster),
            "steadiness": steadiness(jaccard.get(cluster)),
            "separated": clustering.checks.separated.get(cluster, False),
            **counts.loc[cluster].to_dict(),
            **(described.get(cluster) or _portrait("")),
        }
        for cluster, size in zip(sizes.index.tolist(), sizes.tolist(), strict=True)
    ]


def most_rows(clustering: Clustering) -> int:
    """Past this many rows, a card's figures come from a sample."""
    return max(_MOST_CELLS // max(1, len(clustering.columns.used)), 500)


def named_rows(clustering: Clustering, chosen: Ints) -> list[dict[str, Any]]:
    """Each chosen row's place in the input, counted from 1, and its ids."""
    rows = clustering.rows
    return [
        {
            "row": clustering.source.row_number(place),
            "ids": rows.ids.iloc[place, :_MOST_IDS].to_dict(),
        }
        for place in np.flatnonzero(rows.kept)[chosen]
    ]


def portraits(
    clustering: Clustering, labels: Ints, clusters: Iterable[int]
) -> dict[int, dict[str, Any]]:
    """The `description` of each of `clusters`, and the `traits` and `words` behind it."""
    columns, show_rows = clustering.columns, clustering.request.show_rows
    most, rng = most_rows(clustering), generator(0)
    sample = stratified_sample(labels, 10 * most)
    values = columns.values[columns.used].iloc[sample].copy()  # the copy makes one quick block
    words, n_missing = _telling_words(clustering, labels), values.isna().to_numpy().sum(axis=1)

    def drawn(among: Any) -> Ints:
        places = np.flatnonzero(among)
        return places[sample_indices(len(places), most, rng)]

    found, members = {}, {}
    for cluster in clusters:
        inside = labels[sample] == cluster
        if not inside.any():  # on a Dask cluster, the rows in hand may lack it
            continue
        if inside.sum() < FEWEST_ROWS and not show_rows:
            found[cluster] = _portrait("too few rows to describe without showing them")
            continue
        if 0 < (~inside).sum() < FEWEST_ROWS and not show_rows:
            found[cluster] = _portrait("all rows but one or two")
            continue
        own = members[cluster] = drawn(inside)
        marks = traits(values.iloc[own], values.iloc[drawn(~inside)], columns.styles)
        phrases = list(map(_phrase, _leading(marks)))
        if telling := words.get(cluster, []):
            phrases.insert(0, "words such as " + ", ".join(f"“{each}”" for each in telling[:4]))
        plain = "all rows" if inside.all() else "no single number, category or word sets it apart"
        found[cluster] = _portrait(listed(phrases) or plain, traits=marks, words=telling)
        if columns.label and columns.label not in columns.styles:
            counts = columns.values[columns.label][labels == cluster].value_counts().head(3)
            found[cluster]["classes"] = counts[counts >= FEWEST_ROWS].to_dict()
        if show_rows:
            typical = sample[own[_typical(clustering.rows.X[sample[own]], n_missing[own])]]
            found[cluster]["typical_rows"] = list(_shown(clustering, typical, marks))

    # Clusters with the same phrases are told apart by what differs between them alone.
    keys = {
        cluster: frozenset(trait["phrase"] for trait in _leading(found[cluster]["traits"]))
        for cluster in members
    }
    uses = Counter(keys.values())
    for cluster, key in keys.items():
        if key and uses[key] > 1 and not found[cluster]["words"]:
            twins = [other for other in keys if other != cluster and keys[other] == key]
            theirs = np.concatenate([members[twin] for twin in twins])
            if marks := traits(values.iloc[members[cluster]], values.iloc[theirs], columns.styles):
                which = f"cluster{'s' * bool(twins[1:])} {listed(sorted(twins))}"
                found[cluster]["description"] += f"; beside {which}, {_phrase(marks[0])}"
    return found


def _portrait(description: str, **known: Any) -> dict[str, Any]:
    blank: dict[str, Any] = {"traits": [], "words": [], "typical_rows": [], "classes": {}}
    return {"description": description} | blank | known


def _leading(marks: list[Trait]) -> list[Trait]:
    """The traits worth a place in a description."""
    return [each for each in marks[:_MOST_PHRASES] if 3 * each["contrast"] > marks[0]["contrast"]]


def _phrase(trait: Trait) -> str:
    has_figure = trait.get("is_range") or trait.get("share") in (0, 1)
    return str(trait["phrase"]) if has_figure else f"{trait['phrase']} ({trait['value']})"


def _telling_words(clustering: Clustering, labels: Ints) -> dict[int, list[str]]:
    """For each cluster, the words that a far larger share of its texts hold than of the others."""
    source, sample = clustering.source, stratified_sample(labels, _MOST_TEXTS)
    names = [each.name for each in source.preparer.columns_ if each.used and each.role == "text"]
    codes, clusters = pd.factorize(labels[sample])
    if not names or len(clusters) < 2:
        return {}
    cells = source.frame[names].iloc[np.flatnonzero(clustering.rows.kept)[sample]]
    counter = CountVectorizer(binary=True, min_df=FEWEST_ROWS, max_features=20_000)
    try:
        has = counter.fit_transform(map(" ".join, cells.astype("string").fillna("").to_numpy()))
    except ValueError:  # no word recurs
        return {}
    counts, sizes = dense(indicators(codes) @ has), np.bincount(codes)[:, None]
    ours, theirs = counts / sizes, (counts.sum(axis=0) - counts) / (len(codes) - sizes)
    telling = (counts >= FEWEST_ROWS) & (ours > 2 * theirs + _LEAST_WORD_CONTRAST)
    # The log ratio keeps back words that are common everywhere, such as "why".
    scores = telling * (ours - theirs) * np.log((ours + 0.01) / (theirs + 0.01))
    vocabulary = counter.get_feature_names_out()
    return {
        cluster: [
            vocabulary[at] for at in np.argsort(-line, kind="stable")[:_MOST_WORDS] if line[at] > 0
        ]
        for cluster, line in zip(clusters.tolist(), scores, strict=True)
    }


def _typical(points: Floats, n_missing: Ints) -> Ints:
    """The rows nearest to the mean. An imputed, middling value makes no row typical."""
    distances = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    return np.lexsort((distances, n_missing))[:_TYPICAL_ROWS]


def _shown(clustering: Clustering, chosen: Ints, marks: list[Trait]) -> Iterator[dict[str, Any]]:
    """The chosen rows, with their cells in the columns that set their cluster apart."""
    source = clustering.source
    used = [column.name for column in source.preparer.columns_ if column.used]
    names = ([trait["column"] for trait in marks] or used)[:_MOST_PHRASES]
    cells = source.frame[names].iloc[np.flatnonzero(clustering.rows.kept)[chosen]]
    for row, record in zip(named_rows(clustering, chosen), cells.to_dict("records"), strict=True):
        yield row | {"values": record}
