"""`kernelclust assign`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from kernelclust.cli import _options as options
from kernelclust.cli._options import Reading, Running
from kernelclust.cli._output import complain, present, steps
from kernelclust.cli._resources import workers
from kernelclust.report._folder import MODEL_FILE, check_file

_DRIFTED = 3  # the exit status


def assign(
    *,
    result: Annotated[
        Path, Argument(metavar="DIR", help="The --out folder of `cluster`, or a model file.")
    ],
    data: Annotated[str, Argument(metavar="DATA", help=options.DATA_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help="For the labels: .csv, .tsv or .parquet.")],
    with_input: Annotated[
        bool, Option("--with-input", help="Write all of DATA's columns before the results.")
    ] = False,
    fail_on_drift: Annotated[
        bool,
        Option(
            "--fail-on-drift", help="If a column gets a warning, write nothing and exit with 3."
        ),
    ] = False,
    reading: Reading,
    running: Running,
) -> None:
    """Label new rows with the clusters of an earlier result.

    The rows are read and prepared as the training rows were. Columns that have drifted, are
    missing or hold unseen categories get a warning, and rows unlike any cluster are marked.

    \b
    Example:
      kernelclust assign result new-customers.csv --out new-labels.csv
    """
    model_file = result / MODEL_FILE if result.is_dir() else result
    if not model_file.exists():
        raise ValueError(f"There is no model in {result}. `kernelclust cluster --out` writes one.")
    check_file(out, force=running.force, inputs=[data, model_file])
    with steps(running) as progress:
        from kernelclust.io._writing import writer_for
        from kernelclust.model import load
        from kernelclust.pipeline._assignment import summarise_assignment
        from kernelclust.pipeline._source import bundled_frame, is_bundled

        write = writer_for(out)
        with workers(running.jobs):
            progress.announce("Assigning")
            rows: Any = bundled_frame(data.lower()) if is_bundled(data) else data
            model = load(model_file)
            if fail_on_drift and model.recipe is None:
                raise ValueError("--fail-on-drift needs a model saved with its TablePreparer.")
            assignment = model.assign(rows, **options.given(reading))
            if not (fails := fail_on_drift and bool(assignment.flags)):
                frame = assignment.source.frame if assignment.source else rows
                out.parent.mkdir(parents=True, exist_ok=True)
                write(assignment.added_to(frame) if with_input else assignment.table, out)
    present(summarise_assignment(model, assignment), running, None if fails else out)
    for flag in assignment.flags:
        complain("Warning", flag.message)
    if fails:
        complain("Error", f"The rows differ from the training table, so {out} was not written.")
        raise Exit(_DRIFTED)
