"""A summary as text for a terminal."""

from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.text import Text

from kernelclust._utils.terminal import ROOMY, bullets, table, text, write
from kernelclust._utils.wording import percent, score, settings
from kernelclust.evaluation import _score_tables as score_tables
from kernelclust.io._spelling import counted
from kernelclust.report import _tables as tables
from kernelclust.report._summary import Summary

_LEVEL_STYLES = {"good": "bold green", "mixed": "bold yellow", "none": "bold red"}

Parts = Iterator[RenderableType]


def parts(summary: Summary, roomy: bool = True) -> Parts:
    render = {"cluster": _cluster, "compare": _compare, "reproduce": _reproduce, "assign": _assign}
    return render[summary["command"]](summary, roomy)


def show(summary: Summary, console: Console) -> None:
    write(Group(*parts(summary, console.width >= ROOMY)), console)


def _cluster(summary: Summary, roomy: bool) -> Parts:
    yield from _data(summary["data"])
    yield table(tables.treatments(summary["data"]))
    yield from _verdict(summary)
    if summary["n_clusters"] > 1:
        method = summary["method"]
        how = f" ({settings(method['parameters'])})" * bool(method["parameters"])
        if summary["candidates"]:
            how = ", chosen by AutoCluster"
        yield table(tables.clusters(summary))
        yield ""
        yield text(f"Method: {method['name']}{how}.{tables.measured(summary)}")
        if (rules := summary["rules"])["n_leaves"]:
            fidelity = percent(rules["fidelity"])
            yield text(f"Rules: {rules['n_leaves']}, right for {fidelity} of held-out rows")
    if sentence := tables.runners_up(summary):
        yield text(sentence)
    elif len(summary["other_k"]) > 1:
        depths = [f"k={row['n_clusters']} {score(row['valley'])}" for row in summary["other_k"]]
        yield text(
            f"Dip in density between clusters (0 is none, 1 is empty space): {', '.join(depths)}"
        )
    if summary["changes"]:
        yield table(tables.moves(summary["changes"]))
    yield bullets(summary["notes"])


def _compare(summary: Summary, roomy: bool) -> Parts:
    for dataset in summary["datasets"]:
        if data := dataset["data"]:
            yield from _data(data)
            if not data["bundled"]:
                yield table(tables.treatments(data))
        elif len(summary["datasets"]) > 1:
            yield text(dataset["name"], "bold")
        yield from (table(each, roomy) for each in score_tables.rankings(dataset, summary["score"]))
        for best in dataset["commands"][:1]:
            yield ""
            yield text(f"To use {best['method']}: {best['command']}")
        yield ""
    yield bullets([score_tables.legend(summary["score"]), *summary["notes"]])
    if summary["mean_ranks"]:
        yield table(score_tables.mean_ranks(summary["mean_ranks"], summary["friedman"]))
    yield from _verdict(summary)


def _reproduce(summary: Summary, roomy: bool) -> Parts:
    for dataset in summary["datasets"]:
        yield table(score_tables.reproduced(dataset), roomy)
    yield ""
    yield bullets(score_tables.VERDICT_KEY)
    yield from _verdict(summary)


def _assign(summary: Summary, roomy: bool) -> Parts:
    rows = summary["rows"]
    yield text(summary["reading"] or counted(rows["total"], "row"))
    yield bullets(summary["notes"])
    yield table(tables.assigned(summary))
    yield ""
    if rows["empty"]:
        yield text(f"Rows with no values, and so no cluster: {rows['empty']:,}.")
    if summary["checked"]["rows"]:
        yield text(f"Rows unlike any cluster: {rows['outlying']:,} of {rows['total']:,}.")
    if not summary["checked"]["columns"]:
        yield text("This model has no record of its training columns, so drift was not checked.")
    elif not summary["flags"]:
        yield text("No column has drifted from the training table.", "green")


def _data(data: Summary) -> Parts:
    yield Text.assemble(text(data["name"], "bold"), ": ", text(data["reading"]))
    yield bullets(data["notes"])


def _verdict(summary: Summary) -> Parts:
    verdict = summary["verdict"]
    yield ""
    yield text(verdict["headline"], _LEVEL_STYLES[verdict["level"]])
    yield bullets(verdict["reasons"], style="")
