"""`kernelclust compare` and `kernelclust reproduce`."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Context, Option

from kernelclust.cli import _options as options
from kernelclust.cli._arguments import as_flags
from kernelclust.cli._options import Names, Preparing, Reading, Repeats, Running, Scheduler, Seed
from kernelclust.cli._output import Steps, present, steps
from kernelclust.cli._resources import fits_on, workers
from kernelclust.report._folder import COMPARE_FILES, check_destination

if TYPE_CHECKING:
    from kernelclust.report._report import Report

_PROGRESS_FOLDER = ".kernelclust-progress"

Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The folder for the result. An interrupted run resumes from it."),
]


def compare(
    *,
    context: Context,
    data: Annotated[list[str], Argument(metavar="DATA...", help=options.DATA_HELP)],
    out: Out = None,
    n_clusters: Annotated[
        str | None,
        Option(
            "-k",
            metavar="K",
            help="Such as 3, 2,3,5 or 2-8. By default, the class count, or else chosen.",
        ),
    ] = None,
    methods: Annotated[
        Names, Option(metavar="NAME...", help="Methods, families, paper (default) or all.")
    ] = None,
    repeats: Repeats = 20,
    grid: Annotated[
        Names, Option(metavar="METHOD:NAME=VALUES", help="Sweep your own values; repeatable.")
    ] = None,
    distances: Annotated[
        Names, Option(metavar="NAME...", help="euclidean (default), manhattan or Minkowski powers.")
    ] = None,
    metric: Annotated[str, Option(metavar="NAME", help="As for `cluster`.")] = "auto",
    score: Annotated[
        str, Option(metavar="INDEX", help="ari, nmi, accuracy, errors or conditional_entropy.")
    ] = "ari",
    max_rows: Annotated[
        int | None, Option(min=2, metavar="N", help="Compare larger data on a sample of N rows.")
    ] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    preparing: Preparing,
    reading: Reading,
    running: Running,
) -> None:
    """Find which method suits the data.

    Sweeps each method over a grid scaled to the data and ranks the methods. With known classes
    it shows each one tuned on them and tuned without them. Several data sets get mean ranks.

    \b
    Examples:
      kernelclust compare iris
      kernelclust compare wines.csv --label variety --methods all --out comparison
      kernelclust compare customers.csv -k 2-8 --methods K-means Ward Spectral
      kernelclust compare iris glass --methods FCM-I-fs --grid FCM-I-fs:sigma=0.5,1,2
    """
    counts = None if n_clusters is None else options.cluster_counts(n_clusters, most=1_000)
    chosen, grids = options.items(methods or ["paper"]), _grids(grid or [])
    with _sweeping(out, running, data) as (progress, sweep_options):
        from kernelclust._numerics.coordinates import check_metric
        from kernelclust.evaluation import _compare as comparison
        from kernelclust.methods._registry import select_methods
        from kernelclust.pipeline._comparison_report import comparison_report
        from kernelclust.pipeline._source import open_sources

        check_metric(metric := metric.lower())
        select_methods(chosen, grids)  # a mistyped name is refused before the files are read
        with workers(running.jobs, scheduler):
            progress.announce("Reading")
            sources = open_sources(data, *options.table_options(reading, preparing), metric)
            prepared = {source.name: source.prepare(metric) for source in sources}
            problems = {name: (rows.X, rows.label) for name, rows in prepared.items()}
            with fits_on(scheduler):
                result = comparison.compare(
                    problems,
                    metric=metric,
                    methods=chosen,
                    n_clusters=counts,
                    repeats=repeats,
                    grids=grids,
                    distances=options.items(distances or ["euclidean"]),
                    score=score.lower(),
                    max_rows=max_rows or "auto",
                    random_state=seed,
                    **sweep_options,
                )
            shared = options.given(preparing) | options.given(reading)
            shared |= {"metric": metric} if metric != "auto" else {}
            flags = as_flags(shared | ({"seed": seed} if seed else {}))
            described = [source.describe() | {"flags": flags} for source in sources]
            report = comparison_report(result, problems, sources=described, rerun=context.obj)
            _save(report, out, running, progress)
    present(report.summary, running, out)
    if result.table["rank"].isna().all():
        raise ValueError(f"Every method failed. The first said: {result.table['error'].iloc[0]}")


def reproduce(
    *,
    context: Context,
    data: Annotated[
        Names, Argument(metavar="[NAME]...", help="Some of iris, breast, ecoli, glass and lung.")
    ] = None,
    out: Out = None,
    repeats: Repeats = 100,
    seed: Seed = 0,
    running: Running,
) -> None:
    """Recompute the paper's Table 1, beside its figures.

    The paper is Filippone, Masulli and Rovetta, "An Experimental Comparison of Kernel
    Clustering Methods".

    \b
    Examples:
      kernelclust reproduce
      kernelclust reproduce iris glass --out table1
    """
    with _sweeping(out, running) as (progress, sweep_options):
        from kernelclust.evaluation import _reproduce as reproduction
        from kernelclust.pipeline._reproduction_report import reproduction_report

        with workers(running.jobs):
            result = reproduction.reproduce(
                data or None, repeats=repeats, random_state=seed, **sweep_options
            )
            report = reproduction_report(result, rerun=context.obj)
            _save(report, out, running, progress)
    present(report.summary, running, out)


@contextmanager
def _sweeping(
    out: Path | None, running: Running, inputs: Sequence[str] = ()
) -> Iterator[tuple[Steps, dict[str, Any]]]:
    """Progress, and the options of a sweep that keeps finished settings until the block ends."""
    folder = None if out is None else out / _PROGRESS_FOLDER
    if out is not None:
        check_destination(out, COMPARE_FILES, force=running.force, inputs=inputs)
    with steps(running) as progress:
        yield progress, {"folder": folder, "progress": progress.count, "n_jobs": running.jobs}
    if folder is not None:
        shutil.rmtree(folder, ignore_errors=True)


def _save(report: "Report", out: Path | None, running: Running, progress: Steps) -> None:
    if out is not None:
        progress.announce("Writing the report")
        report.save(out, force=running.force)


def _grids(texts: list[str]) -> dict[str, dict[str, Any]]:
    grids: dict[str, dict[str, Any]] = {}
    for text in texts:
        target, values = options.assignment(text, "--grid")
        method, _, name = target.rpartition(":")
        if not method:
            raise BadParameter(f"{text!r} is not like FCM-I:m=1.5,2.", param_hint="--grid")
        grids.setdefault(method, {})[name] = values
    return grids
