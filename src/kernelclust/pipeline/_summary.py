"""The summary of one clustering."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.wording import listed, percent
from kernelclust.pipeline._cards import MOST_DESCRIBED, cluster_cards, most_rows, named_rows
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._commands import metric_name
from kernelclust.pipeline._profile import Profile
from kernelclust.pipeline._rules import Rules
from kernelclust.pipeline._status import row_totals, statuses
from kernelclust.pipeline._verdict import methods_paragraph, verdict
from kernelclust.report._summary import Summary, plain, repeatable, summary_of
from kernelclust.selection._auto_cluster import AutoCluster

_MOST_EXAMPLES = 5
_MOST_CANDIDATES = 8
_RESTATED = 0.9  # the share of a blind guess's errors that knowing one column removes
_AGREES = 0.3  # the adjusted Rand index from which clusters can be read as the classes
_NO_RULES: dict[str, Any] = {"fidelity": None, "n_held_out": 0, "n_leaves": 0, "leaves": []}


def summarise(
    clustering: Clustering, profile: Profile, rules: Rules | None, changes: dict[str, Any] | None
) -> Summary:
    request, checks, cards = clustering.request, clustering.checks, cluster_cards(clustering)
    candidates = getattr(clustering.fit.estimator, "candidates_", pd.DataFrame())
    rows = row_totals(clustering.counts, clustering.source.n_rows)
    summary = summary_of(
        "cluster",
        verdict=None,
        n_clusters=len(cards),
        data=clustering.source.describe(),
        method={**_method(clustering), "n_candidates": len(candidates)},
        structure={
            "has_clusters": checks.structure.has_clusters,
            "p_value": checks.structure.p_value,
            "verdict": checks.structure.verdict,
            "evidence": checks.structure.evidence,
        },
        checks={
            "n_rows": len(checks.sample),
            "n_repeats": checks.n_repeats,
            "silhouette": checks.silhouette,
            "choice": checks.choice and asdict(checks.choice),
        },
        label=None,
        clusters=cards,
        profile=profile.heat_map(),
        rules=rules.summary if rules else _NO_RULES,
        changes=changes,
        other_k=_other_k(clustering),
        candidates=candidates.head(_MOST_CANDIDATES),
        rows=rows | {"examples": _doubtful_rows(clustering) if request.show_rows else []},
        model_holds_rows=clustering.model.holds_rows,
        notes=_notes(clustering, len(cards), rows["empty"]),
        warnings=clustering.warnings,
        settings=request.settings,
        rerun=repeatable(request.rerun),
    )
    restated, restatement = _restated(clustering)
    opening, label = verdict(summary, restated), _against_label(clustering)
    findings = [restatement, changes and changes["sentence"]]
    if len(cards) > 1:
        findings += _about_label(clustering, profile, label)
    opening["reasons"] += filter(None, findings)
    return summary | {
        "verdict": opening,
        "label": plain(label),
        "methods": methods_paragraph(summary),
    }


def _method(clustering: Clustering) -> dict[str, Any]:
    request, fit = clustering.request, clustering.fit
    return {
        "name": fit.estimator.method_ if isinstance(fit.estimator, AutoCluster) else fit.method,
        "representation": getattr(fit.estimator, "representation_", None),
        "metric": None if request.metric in (None, "auto") else metric_name(request.metric),
        "parameters": fit.parameters,
        "k_given": request.k_given or request.like is not None,
        "scale": clustering.source.preparer.scale,
        "seed": request.seed,
    }


def _other_k(clustering: Clustering) -> pd.DataFrame:
    """Other numbers of clusters, with a depth only where asking for that number repeats it."""
    checks, estimator = clustering.checks, clustering.fit.estimator
    if isinstance(estimator, AutoCluster):  # its depths are those of a first, quick look
        return checks.other_k.assign(valley=None)[: None if len(estimator.alternatives_) > 1 else 0]
    repeats = clustering.request.like is None and len(checks.sample) == clustering.source.n_rows
    return checks.other_k[: None if repeats else 0]


def _against_label(clustering: Clustering) -> dict[str, Any] | None:
    label = clustering.rows.label
    if label is None or not (known := label.codes >= 0).any():
        return None
    names = ["adjusted_rand", "normalized_mutual_information", "accuracy"]
    return {
        "column": next(c.name for c in clustering.source.preparer.columns_ if c.role == "label"),
        "n_rows": known.sum(),
        **metrics.external_indexes(label.codes[known], clustering.fit.labels[known], names),
    }


def _about_label(clustering: Clustering, profile: Profile, label: Any) -> list[str | None]:
    """Agreement suits classes. An outcome can differ greatly by cluster and yet not agree."""
    if label is None:
        return []
    rates, columns, index = profile.label_sentence(), clustering.columns, label["adjusted_rand"]
    agreement = (
        f"Agreement with {label['column']}, which played no part in the clustering, is "
        f"{index:z.2f} (adjusted Rand index: 1 is perfect, 0 is chance)."
    )
    if columns.label in columns.styles:
        return [rates]
    return [rates if rates and index < _AGREES else agreement]


def _restated(clustering: Clustering) -> tuple[str | None, str | None]:
    """If a column of a few codes tells each row's cluster: its name, where no other does so too,
    and a sentence."""
    columns, sample = clustering.columns, some_rows(np.arange(len(clustering.rows.X)), 5_000)
    labels = pd.factorize(clustering.fit.labels[sample])[0]
    n_clusters, accuracies = labels.max() + 1, {}
    for name, values in columns.values[columns.used].take(sample).items():
        codes, found = pd.factorize(values, use_na_sentinel=False)
        if len(found) <= len(sample) / 10:
            counts = np.bincount(codes * n_clusters + labels, minlength=len(found) * n_clusters)
            accuracies[name] = counts.reshape(-1, n_clusters).max(axis=1).sum() / len(sample)
    blind = np.bincount(labels).max() / len(sample)
    names = [name for name, each in accuracies.items() if each - blind > _RESTATED * (1 - blind)]
    if not names or not columns.used[1:]:
        return None, None
    share = percent(min(accuracies[name] for name in names))
    if names[1:]:
        return None, (
            f"Any one of the columns {listed(names, 10)} gives the cluster of {share} of the rows."
        )
    return str(names[0]), (
        f"The clusters restate the column {names[0]}: its value alone gives the cluster of {share} "
        f"of the rows. To see what the other columns say, add {parameter('drop', names[0])}."
    )


def _doubtful_rows(clustering: Clustering) -> list[dict[Any, Any]]:
    rows = statuses(clustering.table).reset_index(drop=True)
    doubtful = pd.concat(
        rows[rows["status"] == status].nsmallest(_MOST_EXAMPLES, "confidence")
        for status in ("border", "outlying")
    )
    places = named_rows(clustering, doubtful.index.to_numpy())
    return [place | facts for place, facts in zip(places, doubtful.to_dict("records"), strict=True)]


def _notes(clustering: Clustering, n_clusters: int, n_empty: int) -> list[str]:
    notes = list(clustering.fit.notes)
    if n_empty:
        notes.append(f"Rows with no value in any used column, and so no cluster: {n_empty:,}.")
    known = clustering.rows.known_share
    if n_clusters > 1 and known is not None and (n_thin := (known < 0.5).sum()):
        among = f" among {len(known):,} sampled" * bool(clustering.source.n_elsewhere)
        notes.append(
            f"Rows with most of their values missing{among}: {n_thin:,}. Too few values are "
            "left to place such a row firmly, so its confidence is at most 0.5."
        )
    if n_clusters > 1 and len(clustering.rows.X) > (most := most_rows(clustering)):
        notes.append(f"The medians and shares of traits come from samples of up to {most:,} rows.")
    if n_clusters > MOST_DESCRIBED:
        notes.append(f"Only the {MOST_DESCRIBED} largest clusters are described.")
    if clustering.model.holds_rows:
        notes.append("The saved model holds rows of this table; share it as you would the data.")
    return notes
