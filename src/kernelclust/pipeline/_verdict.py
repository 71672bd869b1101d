"""The sentences that open and close the report of a clustering."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from kernelclust import __version__
from kernelclust._utils.wording import listed, percent, settings
from kernelclust.io._spelling import counted
from kernelclust.report._summary import Summary

# The usual reading of the mean Jaccard score (Hennig 2007).
_STABLE, _DOUBTFUL = 0.75, 0.6
_NEARLY_ALL = 0.95
_FEW_ROWS = 30
_ROLE_WORDS = {"number": "numeric", "category": "categorical"}


def steadiness(jaccard: float | None) -> str:
    if jaccard is None:
        return "untested"
    return "stable" if jaccard >= _STABLE else "doubtful" if jaccard >= _DOUBTFUL else "unstable"


def verdict(summary: Summary) -> dict[str, Any]:
    """A `level` (good, mixed or none), a `headline` and the `reasons` for it."""
    cards, has_clusters = summary["clusters"], summary["structure"]["has_clusters"]
    shaky = [card["cluster"] for card in cards if card["steadiness"] != "stable"]
    if not has_clusters:
        level, headline = "none", "No evidence of clusters"
        reasons = ["The rows look like one group: no gap between them is deeper than chance makes."]
        if (n_rows := summary["rows"]["clustered"]) < _FEW_ROWS:
            reasons = [f"In only {n_rows} rows, even real groups are hard to tell from chance."]
        if len(cards) > 1:
            reasons.append(
                f"The rows were still cut into {len(cards)} groups, which may be handy slices but "
                "should not be read as natural kinds."
            )
    elif len(cards) < 2:
        level, headline = "mixed", "The method did not split the rows"
        reasons = ["The data do show gaps, so another method or number of clusters may find them."]
    elif (largest := max(card["share"] for card in cards)) > _NEARLY_ALL:
        level, headline = "mixed", "Nearly all rows fall in one cluster"
        reasons = [
            f"It holds {percent(largest)} of them. The others are rare groups or stray rows; if "
            "you expected more, try another method or number of clusters.",
            _stability(cards, shaky),
        ]
    elif not summary["checks"]["n_repeats"]:
        level, headline = "mixed", f"{len(cards)} clusters, of unknown stability"
        reasons = ["The data show gaps, but too few rows differ to test the clusters on a part."]
    else:
        level = "mixed" if shaky else "good"
        headline = _headline(len(cards), len(shaky))
        reasons = ["The data show real gaps between groups of rows.", _stability(cards, shaky)]
    if summary["warnings"] and level == "good":
        level, headline = "mixed", f"{len(cards)} clusters, from a fit that gave a warning"
    if has_clusters and len(cards) > 1:
        reasons.append(_statuses(summary["rows"]))
    if label := summary["label"]:
        reasons.append(
            f"Agreement with {label['column']}, which played no part in the clustering, is "
            f"{label['adjusted_rand']:.2f} (adjusted Rand index: 1 is perfect, 0 is chance)."
        )
    return {"level": level, "headline": headline, "reasons": reasons}


def _headline(n_clusters: int, n_shaky: int) -> str:
    if not n_shaky:
        return f"{n_clusters} stable clusters"
    if n_shaky == n_clusters:
        return f"{n_clusters} clusters, none of them stable"
    return f"{n_clusters} clusters, {n_clusters - n_shaky} of them stable"


def _stability(cards: Sequence[object], shaky: Sequence[int]) -> str:
    again = "when random parts of the table are clustered afresh"
    if not shaky:
        return f"Every cluster comes back {again}."
    if len(shaky) == len(cards):
        return f"No cluster comes back reliably {again}."
    which = f"Cluster {shaky[0]} does" if len(shaky) == 1 else f"Clusters {listed(shaky)} do"
    return f"{which} not come back reliably {again}."


def _statuses(rows: dict[str, Any]) -> str:
    doubts = []
    if rows["border"]:
        doubts.append(f"{rows['border']:,} {'lies' if rows['border'] == 1 else 'lie'} on a border")
    if rows["outlying"]:
        verb = "is" if rows["outlying"] == 1 else "are"
        doubts.append(f"{rows['outlying']:,} {verb} unlike any cluster")
    core = percent(rows["core"] / rows["clustered"])
    return f"{core} of the rows sit firmly in their cluster{'; ' * bool(doubts)}{listed(doubts)}."


def methods_paragraph(summary: Summary) -> str:
    """What was done, in the form that a paper's methods section takes."""
    method, checks = summary["method"], summary["checks"]
    roles = Counter(column["role"] for column in summary["data"]["columns"] if column["used"])
    kinds = listed(
        [counted(count, f"{_ROLE_WORDS.get(role, role)} column") for role, count in roles.items()]
    )
    parameters = f" ({settings(method['parameters'])})" if method["parameters"] else ""
    sentences = [
        f"{counted(summary['rows']['clustered'], 'row')} were clustered on {kinds} (scaling: "
        f"{method['scale']}) with kernelclust {__version__} and random seed {method['seed']}.",
        f"AutoCluster chose {method['name']} from {counted(method['n_candidates'], 'candidate')}, "
        "without labels."
        if summary["candidates"]
        else f"The method was {method['name']}{parameters}.",
        f"The number of clusters was {'given' if method['k_given'] else 'chosen from the data'}.",
        "The presence of clusters was tested against unimodal reference data, without using the "
        f"clusters (p = {summary['structure']['p_value']:.2g}).",
    ]
    if checks["n_repeats"]:
        sentences.append(
            "Stability is the mean Jaccard similarity of a cluster to its best match in "
            f"{checks['n_repeats']} refits, each on a random 80% of {checks['n_rows']:,} rows; "
            f"a cluster counts as stable from {_STABLE} and as unstable below {_DOUBTFUL}."
        )
    return " ".join(sentences)
