"""`kernelclust cluster`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from kernelclust.cli import _options as options
from kernelclust.cli._options import Names, Preparing, Reading, Running, Scheduler, Seed
from kernelclust.cli._output import present, steps
from kernelclust.cli._resources import workers
from kernelclust.report._folder import CLUSTER_FILES, check_destination


def cluster(
    *,
    context: Context,
    data: Annotated[str, Argument(metavar="DATA", help=options.DATA_HELP)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the result.")],
    n_clusters: Annotated[
        str | None,
        Option("-k", metavar="K", help="The number of clusters, or a range such as 3-8."),
    ] = None,
    min_size: Annotated[
        int | None, Option(min=1, metavar="N", help="The fewest rows in a cluster.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="euclidean, cosine, correlation, manhattan or jaccard; for a square matrix, "
            "precomputed (distances) or similarity.",
        ),
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="One of `kernelclust methods`; auto by default.")
    ] = None,
    param: Annotated[
        Names, Option(metavar="NAME=VALUE", help="Set a parameter of the method; repeatable.")
    ] = None,
    like: Annotated[
        Path | None,
        Option(metavar="DIR", help="Carry on this earlier result's clusters, numbers and names."),
    ] = None,
    name: Annotated[
        Names, Option(metavar="NUMBER=NAME", help="Name a cluster; repeatable.")
    ] = None,
    show_rows: Annotated[
        bool, Option("--show-rows", help="Let the report hold ids and single rows.")
    ] = False,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    preparing: Preparing,
    reading: Reading,
    running: Running,
) -> None:
    """Find the clusters in a table, and explain them.

    Writes labels.csv, profile.csv, rules.sql, report.html, summary.json and the model that
    `assign` uses.

    \b
    Examples:
      kernelclust cluster customers.csv --out result
      kernelclust cluster survey.xlsx -k 4 --drop comment --na -999 --out result
      kernelclust cluster next-month.csv --like result --name 0=Regulars --out result-2
      kernelclust cluster iris -k 3 --method FCM-I-fs --param sigma=0.6 --out result
      kernelclust cluster parquet-folder -k 8 --scheduler tcp://HOST:8786 --out result
    """
    parameters = dict(options.assignment(text, "--param") for text in param or ())
    if any(len(values) > 1 for values in parameters.values()):
        raise BadParameter(
            "Give one value each; `compare --grid` tries several.", None, None, "--param"
        )
    if min_size is not None:
        parameters["min_cluster_size"] = [min_size]
    counts = None if n_clusters is None else _counts(n_clusters)
    names = dict(map(_number_and_name, name or ()))
    check_destination(out, CLUSTER_FILES, force=running.force, inputs=[data])
    with steps(running) as progress:
        from kernelclust.pipeline._cluster import segment
        from kernelclust.pipeline._request import Request

        reading_options, preparing_options = options.table_options(reading, preparing)
        request = Request(
            data=data,
            reading=reading_options,
            preparing=preparing_options,
            metric=metric and metric.lower(),
            method=method,
            parameters={name: values[0] for name, values in parameters.items()},
            n_clusters=counts,
            seed=seed,
            rerun=context.obj,
            on_dask=scheduler is not None,
            like=like,
            names=names,
            show_rows=show_rows,
        )
        with workers(running.jobs, scheduler):
            result = segment(request, progress.announce)
            progress.announce("Writing the report")
            result.save(out, force=running.force)
    present(result.summary, running, out)


def _counts(text: str) -> int | range:
    counts = options.cluster_counts(text, most=5_000)
    span = range(counts[0], counts[-1] + 1)
    if counts != list(span) or counts[0] < 1:
        raise BadParameter(f"{text!r} is not like 4 or 3-8.", param_hint="-k")
    return span if counts[1:] else counts[0]


def _number_and_name(text: str) -> tuple[int, str]:
    number, _, name = (part.strip() for part in text.partition("="))
    if not (number.isdecimal() and name):
        raise BadParameter(f"{text!r} is not like 0=Regulars.", param_hint="--name")
    return int(number), name
