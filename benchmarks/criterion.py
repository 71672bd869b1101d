"""Fit the criterion's weights, and ablate each of its terms and each of AutoCluster's candidates.

    python -m benchmarks.criterion generated [FOLDER ...] [--standardise FOLDER ...]
        [--prepare FOLDER ...] [--keep FILE]

Each source counts alike. Folders after --prepare go through TablePreparer, as in `cluster`. Every
figure is a mean adjusted Rand index, with weights that were fitted on the other four fifths of the
problems. Without k it is that of the scouts' partition, before all methods try the chosen k.
"""

import argparse
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.problems import labelled, n_classes
from kernelclust import TablePreparer
from kernelclust._criterion.criterion import LEVEL_WEIGHTS, PARTITION_WEIGHTS
from kernelclust.metrics import adjusted_rand
from kernelclust.selection._levels import Levels, Options

_FOLDS = 5
_TOLERANCE = 0.05  # a candidate this far below the best counts 1 / e as much
_RIDGE = 2e-3


class Choice(NamedTuple):
    """Rival partitions: their terms, their scores against the truth, and against each other."""

    terms: pd.DataFrame
    truth: np.ndarray
    agreement: np.ndarray

    def without(self, name):
        kept = np.flatnonzero(self.terms.index != name)
        return Choice(self.terms.iloc[kept], self.truth[kept], self.agreement[np.ix_(kept, kept)])


def _name(entry):
    estimator = entry.method.estimator
    variant = getattr(estimator, "start", None) or getattr(estimator, "n_neighbors", "")
    return f"{entry.representation}: {entry.method.name} {variant}".strip()


def observe(X, truth):
    """The choice at the true k; and the choice of k, with all scouts and without each."""
    k = n_classes(truth)
    search, sample = Levels(X, None, Options(None, None, 1, 0)).search(k)
    criterion, truth = search.criterion, truth[sample]
    kind = "wide" if X.shape[1] > 64 else "narrow"

    def choice(partitions, terms, names=None):
        scores = [adjusted_rand(truth[truth >= 0], p.labels[truth >= 0]) for p in partitions]
        pairs = [[criterion.agreement(one, other) for one in partitions] for other in partitions]
        return Choice(pd.DataFrame(terms, names), np.array(scores), np.array(pairs))

    def among_levels(scouts):
        levels = criterion.levels([each.partition for each in scouts])
        return choice([each.best for each in levels], [each.terms for each in levels])

    found = search.contest(k).candidates
    names = [f"{kind}, {_name(each.entry)}" for each in found]
    at_k = choice(
        [each.partition for each in found], [each.partition.terms for each in found], names
    )
    scouts = search.scout(range(2, len(sample) // 5 + 1))[0]
    of_k = {
        f"{kind}, {name}": among_levels([each for each in scouts if _name(each.entry) != name])
        for name in {_name(each.entry) for each in scouts}
    }
    return at_k, {None: among_levels(scouts), **of_k}


def fit(choices, shares, terms):
    """The weights that put the most vote on partitions near the best."""
    size = max(len(each.truth) for each in choices)
    values, merits = np.zeros((len(choices), size, len(terms))), np.zeros((len(choices), size))
    absent = np.full(merits.shape, -np.inf)
    for place, each in enumerate(choices):
        own, count = each.terms[terms].to_numpy(), len(each.truth)
        values[place, :count], absent[place, :count] = own - own.mean(axis=0), 0
        merits[place, :count] = np.exp((each.truth - each.truth.max()) / _TOLERANCE)
    spreads = values[absent == 0].std(axis=0)
    values, shares = values / spreads, shares / shares.sum()

    def loss(weights):
        votes = softmax(values @ weights + absent, axis=1)
        merit = (votes * merits).sum(axis=1, keepdims=True)
        slopes = shares[:, None] * votes * (merits - merit) / (merit + 0.01)
        gradient = 2 * _RIDGE * weights - np.einsum("pc,pct->t", slopes, values)
        return _RIDGE * weights @ weights - shares @ np.log(merit[:, 0] + 0.01), gradient

    return pd.Series(minimize(loss, np.zeros(len(terms)), jac=True).x / spreads, terms)


def outcome(choice, weights):
    votes = softmax(choice.terms[weights.index].to_numpy() @ weights.to_numpy())
    return choice.truth[(choice.agreement @ votes).argmax()]


def ablation(sources, choices, in_use, variants):
    """A row for the model in use, for its refit, and for the refit less each term or candidate."""
    shares = 1 / pd.Series(sources).map(pd.Series(sources).value_counts()).to_numpy()
    folds = np.random.default_rng(0).permutation(len(choices)) % _FOLDS

    def held_out(rivals, terms):
        scores = np.empty(len(rivals))
        for fold in range(_FOLDS):
            others = np.flatnonzero(folds != fold)
            weights = fit([rivals[place] for place in others], shares[others], terms)
            for place in np.flatnonzero(folds == fold):
                scores[place] = outcome(rivals[place], weights)
        return scores

    terms = list(in_use)
    rows = {
        "best, with the labels": [each.truth.max() for each in choices],
        "weights in use (not held out)": [outcome(each, pd.Series(in_use)) for each in choices],
        "all terms": held_out(choices, terms),
        **{f"less {t}": held_out(choices, [other for other in terms if other != t]) for t in terms},
        **{f"less {name}": held_out(rivals, terms) for name, rivals in sorted(variants.items())},
    }
    table = pd.DataFrame(rows).groupby(np.array(sources), sort=False).mean().T
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
    print(pd.DataFrame({"in use": in_use, "fitted": fit(choices, shares, terms)}).round(1), "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", help='or "generated"')
    parser.add_argument("--standardise", nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--prepare", nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--keep", type=Path, help="a file for the candidates, reused if it exists")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        observed = pickle.loads(options.keep.read_bytes())
    else:
        observed = [
            (
                Path(folder).name,
                *observe(TablePreparer().fit_transform(X) if how == "prepare" else X, truth),
            )
            for how in ("folders", "standardise", "prepare")
            for folder in getattr(options, how)
            for _, X, truth in labelled(folder, how == "standardise")
        ]
        if options.keep:
            options.keep.write_bytes(pickle.dumps(observed))
    sources, at_k, of_k = zip(*observed, strict=True)
    names = {name for each in at_k for name in each.terms.index}
    print("k given")
    variants = {name: [each.without(name) for each in at_k] for name in names}
    ablation(sources, at_k, PARTITION_WEIGHTS, variants)
    print("k not given")
    names = {name for each in of_k for name in each if name}
    variants = {name: [each.get(name, each[None]) for each in of_k] for name in names}
    ablation(sources, [each[None] for each in of_k], LEVEL_WEIGHTS, variants)


if __name__ == "__main__":
    main()
