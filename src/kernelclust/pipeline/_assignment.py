"""The summary of `assign`."""

from dataclasses import asdict

from kernelclust.model._model import Assignment, Model
from kernelclust.pipeline._status import count_statuses, row_totals
from kernelclust.report._summary import Summary, summary_of


def summarise_assignment(model: Model, assignment: Assignment) -> Summary:
    counts = count_statuses(assignment.table)
    sizes, source = counts.sum(axis="columns"), assignment.source
    return summary_of(
        "assign",
        reading=source.summary if source else "",
        notes=source.notes if source else (),
        rows=row_totals(counts, len(assignment.table)),
        clusters=counts.assign(size=sizes, share=sizes / sizes.sum()).reset_index(),
        checked={"columns": model.recipe is not None, "rows": model.extent is not None},
        flags=list(map(asdict, assignment.flags)),
    )
