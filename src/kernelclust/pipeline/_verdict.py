"""The sentences that open and close the report of a clustering."""

from collections import Counter
from typing import Any

from kernelclust import __version__
from kernelclust._utils.wording import listed, percent, printable, settings
from kernelclust.io._spelling import counted
from kernelclust.report._summary import Summary
from kernelclust.report._tables import DOUBTFUL, STABLE, measured, parted

_NEARLY_ALL = 0.95
_MOST_LISTED = 12
_RETURNS = 2 / 3  # the share of repeats from which the whole choice counts as coming back
_TABLE_SENTENCES = {
    "evidence of clusters": "The table holds groups: its density dips between them, more deeply "
    "than chance would make it",
    "classes": "The table holds groups: its values go together in a way that no sliding scale "
    "explains",
    "borderline": "The evidence that the table holds groups is borderline",
    "too few rows to tell": "The table has too few rows to tell groups from chance",
    "no evidence of clusters": "The table shows no more structure than one group can by chance",
}
UNSURE_HEADLINES = {
    "borderline": "Borderline evidence of clusters",
    "too few rows to tell": "Too few rows to tell clusters from chance",
    "no evidence of clusters": "No evidence of clusters",
}
_ROLE_WORDS = {"number": "numeric", "category": "categorical"}


def steadiness(jaccard: float | None) -> str:
    if jaccard is None:
        return "untested"
    return "stable" if jaccard >= STABLE else "doubtful" if jaccard >= DOUBTFUL else "unstable"


def verdict(summary: Summary, restated: str | None) -> dict[str, Any]:
    """A `level` (good, mixed or none), a `headline` and the `reasons` for it.

    `restated` names the one column that is enough to tell each row's cluster, if there is one.
    """
    cards, structure = summary["clusters"], summary["structure"]
    level, headline = _headline(summary)
    if restated and structure["verdict"] in UNSURE_HEADLINES:
        headline += f"; the split restates the column {printable(restated)}"
    elif restated:
        level = "mixed"
        headline = f"{len(cards)} clusters that restate the column {printable(restated)}"
    if summary["warnings"] and level == "good":
        level, headline = "mixed", f"{len(cards)} clusters, from a fit that gave a warning"
    reasons = [table_sentence(structure)]
    if len(cards) < 2:
        if structure["has_clusters"]:
            reasons.append("Another method or number of clusters may find the groups.")
        return {"level": level, "headline": headline, "reasons": reasons}
    if (largest := max(card["share"] for card in cards)) > _NEARLY_ALL:
        reasons.append(
            f"One cluster holds {percent(largest)} of the rows. The others are rare groups or "
            "stray rows; if you expected more, try another method or number of clusters."
        )
    reasons += [_separation(summary), _stability(summary)]
    if summary["checks"]["choice"]:
        reasons.append(_choice(summary))
    return {"level": level, "headline": headline, "reasons": [*reasons, _statuses(summary["rows"])]}


def table_sentence(structure: dict[str, Any]) -> str:
    """What the structure test says. It does not depend on the clusters."""
    found, p_value = structure["verdict"], structure["p_value"]
    by_classes = found not in UNSURE_HEADLINES and structure["evidence"] == "classes"
    figure = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    return f"{_TABLE_SENTENCES['classes' if by_classes else found]} ({figure})."


def _headline(summary: Summary) -> tuple[str, str]:
    cards, k = summary["clusters"], len(summary["clusters"])
    n_stable = sum(card["steadiness"] == "stable" for card in cards) * (k > 1)
    n_separated = sum(card["separated"] for card in cards)
    if headline := UNSURE_HEADLINES.get(found := summary["structure"]["verdict"]):
        if n_stable == k > 1:
            return (
                "mixed",
                f"{headline}{';' if found == 'borderline' else ', but'} {k} reproducible segments",
            )
        return "none" if found == "no evidence of clusters" else "mixed", headline
    if k < 2:
        return "mixed", "The method did not split the rows"
    if max(card["share"] for card in cards) > _NEARLY_ALL:
        return "mixed", "Nearly all rows fall in one cluster"
    if not summary["checks"]["n_repeats"]:
        return "mixed", f"{k} clusters, of unknown stability"
    if n_stable < k:
        return "mixed", f"{k} clusters, {n_stable or 'none'} of them stable"
    headline = f"{k} stable clusters" if n_separated else f"{k} reproducible segments"
    if 0 < n_separated < k:
        headline += f", {n_separated} of them separated"
    if doubt := _doubt(summary):
        return "mixed", f"{headline}; {doubt} is in doubt"
    return "good" if n_separated == k else "mixed", headline


def _doubt(summary: Summary) -> str | None:
    """The part of the choice that does not come back."""
    if not (choice := summary["checks"]["choice"]):
        return None
    counts = choice["n_clusters"]
    if counts.count(summary["n_clusters"]) < _RETURNS * len(counts):
        return "the number of clusters"
    return "the choice of method" if choice["n_same"] < _RETURNS * len(counts) else None


def _separation(summary: Summary) -> str:
    cards, by_classes = summary["clusters"], summary["structure"]["evidence"] == "classes"
    joined = [card["cluster"] for card in cards if not card["separated"]]
    if not joined:
        return f"Every cluster is separated: {parted(summary)} every other."
    if len(joined) < len(cards):
        which = _which(joined, "is", "are")
        return (
            f"{which} not separated. Each of the rest is separated: {parted(summary)} every other."
        )
    lack = "each runs into another" if by_classes else "no clear dip lies between each and the next"
    return (
        f"No cluster is separated: {lack}. Read them as segments, which can be useful though "
        "their borders could lie elsewhere."
    )


def _stability(summary: Summary) -> str:
    if not summary["checks"]["n_repeats"]:
        return "Stability was not tested: the method could not be fitted to parts of the table."
    shaky = [card["cluster"] for card in summary["clusters"] if card["steadiness"] != "stable"]
    again = (
        "in refits to random parts of the table, which keep the method and its settings, such as "
        "the number of clusters"
    )
    if not shaky:
        return f"Every cluster comes back {again}."
    if len(shaky) == summary["n_clusters"]:
        return f"No cluster comes back reliably {again}."
    return f"{_which(shaky, 'does', 'do')} not come back reliably {again}."


def _which(clusters: list[int], singular: str, plural: str) -> str:
    if clusters[1:]:
        return f"Clusters {listed(clusters, _MOST_LISTED)} {plural}"
    return f"Cluster {clusters[0]} {singular}"


def _choice(summary: Summary) -> str:
    choice, doubt = summary["checks"]["choice"], _doubt(summary)
    n_same, n_tries = choice["n_same"], len(choice["n_clusters"])
    opening = "The whole choice comes back" if n_same == n_tries else "The choice mostly comes back"
    if doubt:
        opening = f"{doubt.capitalize()} is in doubt"
    chosen = ["the method"] * bool(summary["candidates"])
    chosen += ["the number of clusters"] * (not summary["method"]["k_given"])
    others = sorted({*choice["n_clusters"]} - {summary["n_clusters"]})
    return (
        f"{opening}: choosing {listed(chosen)} afresh on {choice['n_rows']:,} random rows gave "
        f"much the same clusters in {n_same} of {n_tries} tries"
        + (f"; it also gave {listed(others)} clusters." if others else ".")
    )


def _statuses(rows: dict[str, Any]) -> str:
    doubts = []
    if rows["border"]:
        doubts.append(f"{rows['border']:,} {'lies' if rows['border'] == 1 else 'lie'} on a border")
    if rows["outlying"]:
        verb = "is" if rows["outlying"] == 1 else "are"
        doubts.append(f"{rows['outlying']:,} {verb} unlike any cluster")
    core = percent(rows["core"] / rows["clustered"])
    return (
        f"{core} of the rows sit firmly in their cluster, with a chance of at least 2 in 3 of "
        f"belonging to it{'; ' * bool(doubts)}{listed(doubts)}."
    )


def methods_paragraph(summary: Summary) -> str:
    """What was done, in the form that a paper's methods section takes."""
    method, checks = summary["method"], summary["checks"]
    roles = Counter(column["role"] for column in summary["data"]["columns"] if column["used"])
    kinds = listed(
        [counted(count, f"{_ROLE_WORDS.get(role, role)} column") for role, count in roles.items()]
    )
    parameters = f" ({settings(method['parameters'])})" if method["parameters"] else ""
    k_origin = "given" if method["k_given"] else "chosen from the data"
    sentences = [
        f"{counted(summary['rows']['clustered'], 'row')} were clustered on {kinds} (scaling: "
        f"{method['scale']}) with kernelclust {__version__} and random seed {method['seed']}.",
        f"AutoCluster chose {method['name']} from {counted(method['n_candidates'], 'candidate')}, "
        "without labels."
        if summary["candidates"]
        else f"The method was {method['name']}{parameters}.",
        "The clusters were matched to those of an earlier result."
        if summary["changes"]
        else f"The number of clusters was {k_origin}.",
        "The presence of clusters was tested against simulated tables of one group, without using "
        f"the clusters (p = {summary['structure']['p_value']:.2g}, the chance that one group shows "
        "as much structure).",
        "A row's confidence is the posterior probability of its cluster, with each cluster "
        "modelled as a mixture of Gaussians.",
    ]
    if checks["n_repeats"]:
        sentences.append(
            "Stability is the mean Jaccard similarity of a cluster to its best match in "
            f"{checks['n_repeats']} refits, each on a random 80% of {checks['n_rows']:,} rows; "
            f"a cluster counts as stable from {STABLE} and as unstable below {DOUBTFUL}."
        )
    return " ".join(sentences) + measured(summary)
