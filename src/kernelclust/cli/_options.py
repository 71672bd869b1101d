"""The options that several commands share, and the parsing of their values."""

import ast
import csv
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import BadParameter, Option

Names = list[str] | None
DATA_HELP = "A table file, - for standard input, or iris, breast, ecoli, glass or lung."

Seed = Annotated[int, Option(min=0, metavar="S", help="The same seed gives the same result.")]
Repeats = Annotated[int, Option(min=1, metavar="N", help="Runs of each random method.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of text.")]


@dataclass(frozen=True)
class Preparing:
    label: Annotated[
        str | None, Option(metavar="COL", help="Known classes, to score against; not clustered.")
    ] = None
    ids: Annotated[
        Names, Option("--id", metavar="COL...", help="Copy these to the labels; not clustered.")
    ] = None
    columns: Annotated[Names, Option(metavar="COL...", help="Cluster on these only.")] = None
    use: Annotated[
        Names, Option(metavar="COL...", help="Cluster on these too, whatever they look like.")
    ] = None
    drop: Annotated[Names, Option(metavar="COL...", help="Leave these out.")] = None
    categorical: Annotated[
        Names, Option(metavar="COL...", help="Treat these as categories, even if numbers.")
    ] = None
    order: Annotated[
        Names, Option(metavar="COL=A,B,C", help="A column's categories, from low to high.")
    ] = None
    cycles: Annotated[
        Names, Option("--cycle", metavar="COL=PERIOD", help="A column whose ends meet.")
    ] = None
    weights: Annotated[
        Names, Option("--weight", metavar="COL=W", help="Make a column count W times as much.")
    ] = None
    scale: Annotated[
        str | None,
        Option(metavar="HOW", help="auto (default), standard, robust, range, rows or none."),
    ] = None


@dataclass(frozen=True)
class Reading:
    na: Annotated[
        Names, Option(metavar="VALUE...", help="Further marks of a missing value, such as -999.")
    ] = None
    transpose: Annotated[
        bool | None, Option("--transpose", help="Swap the file's rows and columns.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    use_rep: Annotated[
        str | None, Option(metavar="KEY", help="For .h5ad: X, or a key of obsm or obsp.")
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names.")
    ] = None
    sep: Annotated[
        str | None, Option(metavar="CHAR", help="The separator: a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, Option(metavar="CHAR", help="The decimal mark.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or cp1252.")
    ] = None


@dataclass(frozen=True)
class Running:
    force: Annotated[bool, Option("--force", help="Replace an earlier result.")] = False
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Cores to use. By default, all.")
    ] = None
    as_json: AsJson = False
    quiet: Annotated[
        bool, Option("--quiet", "-q", help="No progress; with --out, no summary either.")
    ] = False


def given(group: Preparing | Reading) -> dict[str, Any]:
    """The options of `group` that the user set."""
    return {name: value for name, value in asdict(group).items() if value not in (None, [])}


def table_options(reading: Reading, preparing: Preparing) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of `read_table` and of `TablePreparer`. Both need `na`."""
    keywords = given(preparing) | ({"na": reading.na} if reading.na else {})
    for name, flag in (("order", "--order"), ("cycles", "--cycle"), ("weights", "--weight")):
        if name in keywords:
            keywords[name] = dict(_column_value(text, flag) for text in keywords[name])
    return given(reading), keywords


def _column_value(text: str, flag: str) -> tuple[str, Any]:
    """ "spend=2", or for an order "size=S,M,L", where a category with a comma needs quotes."""
    name, _, value = text.partition("=") if flag == "--order" else text.rpartition("=")
    if not name or not value:
        raise BadParameter(f"{text!r} is not of the form COL=VALUE.", param_hint=flag)
    return name, next(csv.reader([value])) if flag == "--order" else _literal(value)


def items(values: Iterable[str]) -> list[str]:
    """`["a,b", "c"]` as `["a", "b", "c"]`."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def cluster_counts(text: str, most: int) -> list[int]:
    """The numbers meant by "3", "2,3,5", "2-8" or "2..8", with up to `most` in a range."""
    counts: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})(?:(?:-|\.\.|:)(\d{1,9}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise BadParameter(f"{text!r} is not like 3, 2,3,5 or 2-8.", param_hint="-k")
        if len(span) > most:
            raise BadParameter(
                f"{part.strip()} spans {len(span):,} numbers of clusters; the limit is {most:,}.",
                param_hint="-k",
            )
        counts += span
    return counts


def assignment(text: str, flag: str) -> tuple[str, list[Any]]:
    """The name and values of "sigma=0.5,1"."""
    name, _, values = text.partition("=")
    if not name.strip() or not items([values]):
        raise BadParameter(f"{text!r} is not of the form NAME=VALUE.", param_hint=flag)
    return name.strip(), [_literal(value) for value in items([values])]


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
