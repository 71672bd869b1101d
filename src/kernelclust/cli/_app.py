"""The program: its commands, and how it ends when something goes wrong."""

import atexit
import gc
import io
import shlex
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from kernelclust import __version__
from kernelclust._utils.parameters import parameters_spelt
from kernelclust.cli._arguments import as_flag, with_option_groups, with_repeated_flags
from kernelclust.cli._output import complain
from kernelclust.cli.commands import assign, cluster, compare, methods, reproduce

_INTERRUPTED = 130

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (cluster, assign, compare, reproduce, methods):
    app.command()(with_option_groups(command))


@app.callback(invoke_without_command=True)
def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Kernel and fuzzy clustering, with a workbench that says which result to trust.

    \b
    Examples:
      kernelclust compare iris
      kernelclust cluster customers.csv --out result
      kernelclust assign result new-customers.csv --out new-labels.csv
    """
    if version or context.invoked_subcommand is None:
        typer.echo(f"kernelclust {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    if arguments is None:
        _take_over_process()
    typed = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings(), parameters_spelt(as_flag):
            warnings.showwarning = lambda message, *_, **__: complain("Warning", message)
            status = app(
                with_repeated_flags(typed),
                prog_name="kernelclust",
                standalone_mode=False,
                obj=shlex.join(["kernelclust", *typed]),
            )
    except typer.TyperException as error:
        complain("Error", f"{error.format_message()} See --help.")
        return error.exit_code
    except (ValueError, OSError, MemoryError) as error:
        complain("Error", _cause(error))
        return 1
    if status == _INTERRUPTED:
        complain("Interrupted", "no file was left half-written.")
    return int(status or 0)


def _take_over_process() -> None:
    # Most objects come from imports and never die. Searching them for cycles, as they load and
    # again at exit, would take a quarter of a small command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` tidies up too
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow encoding must not cost the result


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer columns (--columns), another --method, or --scheduler."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return str(error)
