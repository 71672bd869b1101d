"""The summary of `assign`."""

from kernelclust.model._model import Assignment
from kernelclust.pipeline._status import count_statuses, row_totals
from kernelclust.report._summary import Summary, summary_of


def summarise_assignment(assignment: Assignment) -> Summary:
    counts = count_statuses(assignment.table)
    sizes, source = counts.sum(axis="columns"), assignment.source
    return summary_of(
        "assign",
        reading=source.summary if source else "",
        notes=source.notes if source else (),
        rows=row_totals(counts, len(assignment.table)),
        clusters=counts.assign(size=sizes, share=sizes / sizes.sum()).reset_index(),
        flags=[
            {"column": flag.column, "kind": flag.kind, "message": flag.message}
            for flag in assignment.flags
        ],
    )
