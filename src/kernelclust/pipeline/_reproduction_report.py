"""The report of `reproduce`."""

from functools import partial
from typing import Any

from kernelclust import datasets
from kernelclust.evaluation._compare import compare
from kernelclust.evaluation._reproduce import Reproduction
from kernelclust.evaluation._score_tables import by_dataset
from kernelclust.pipeline._comparison_report import exports
from kernelclust.report._report import Report
from kernelclust.report._summary import repeatable, summary_of

_SWEPT_METHODS = ("FCM-I-fs", "FCM-II-fs", "FCM-I-km", "FCM-II-km")
_SWEEP_REPEATS = 2


def reproduction_report(result: Reproduction, *, rerun: str = "") -> Report:
    """The report that `kernelclust reproduce` gives, from the result of `reproduce`.

    The paper gives one setting per method, so the page runs a small sweep for its heat maps.

    Parameters
    ----------
    result : Reproduction
    rerun : str, optional
        The command that gives this result again.
    """
    counts = result.table["verdict"].value_counts()
    agreed = counts.get("exact", 0) + counts.get("close", 0)
    flagged = (result.table["flags"] != "").sum()
    summary = summary_of(
        "reproduce",
        verdict={
            "level": "good" if agreed == counts.sum() else "mixed",
            "headline": f"{agreed} of {counts.sum()} published results reproduce",
            "reasons": [
                *result.notes,
                f"Rows marked * for a caution, such as centres that coincide: {flagged}.",
            ],
        },
        counts=counts.to_dict(),
        datasets=[
            dataset | {"credit": datasets.credit(dataset["name"])}
            for dataset in by_dataset(result.table, "flags", "reason")
        ],
        rerun=repeatable(rerun),
    )
    return Report(summary, partial(_draw, result), exports(result))


def _draw(result: Reproduction) -> dict[str, Any]:
    from kernelclust.report._galleries import gallery  # Matplotlib is slow to load

    names = list(result.table["dataset"].unique())
    swept = compare(names, methods=_SWEPT_METHODS, repeats=_SWEEP_REPEATS)
    return {name: gallery(name, *datasets.load(name), result, swept) for name in names}
