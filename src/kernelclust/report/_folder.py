"""Output that appears whole or not at all, and replaces nothing but an earlier result."""

import glob
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from kernelclust._utils.parameters import parameter

LABELS_FILE, MODEL_FILE, RESULTS_FILE = "labels.csv", "model.kcm", "results.csv"
SUMMARY_FILE = "summary.json"
RESULT_FILES = ("report.html", SUMMARY_FILE)  # those that every result has
PROFILE_FILE, RULES_FILE = "profile.csv", "rules.sql"
_PLAIN_CLUSTER_FILES = (LABELS_FILE, MODEL_FILE, *RESULT_FILES)
CLUSTER_FILES = (PROFILE_FILE, RULES_FILE, *_PLAIN_CLUSTER_FILES)
COMPARE_FILES = (RESULTS_FILE, "results.md", "results.tex", "runs.csv", *RESULT_FILES)
# What a summary's "command" stands for. A result with other files lists them under "files".
_USUAL_FILES = {"cluster": _PLAIN_CLUSTER_FILES} | dict.fromkeys(
    ["compare", "reproduce"], COMPARE_FILES
)
_RANDOM_LETTERS = 8  # in the name of a temporary folder


def own_files(folder: Path) -> list[str]:
    """The files that the result in `folder` lists as its own; none if there is no result."""
    if not (summary := _summary_in(folder)):
        return []
    names = summary.get("files", _USUAL_FILES[summary["command"]])
    return _summary_last([path for path in folder.iterdir() if path.name in names])


def check_destination(
    folder: Path, names: Sequence[str], *, force: bool, inputs: Sequence[str | Path] = ()
) -> None:
    """Raise now whatever would stop a result with these files from being written to `folder`."""
    earlier = own_files(folder)
    for name in dict.fromkeys([*names, *earlier]):
        check_file(folder / name, force=force or name not in earlier, inputs=inputs)
        if name not in earlier and (folder / name).exists():
            raise FileExistsError(
                f"{folder / name} exists and is no part of an earlier result, so it is never "
                "replaced. Move it, or write elsewhere."
            )


def check_file(path: Path, *, force: bool, inputs: Sequence[str | Path] = ()) -> None:
    """Raise now whatever would stop `path` from being written after the work."""
    for given in map(Path, filter(_is_read, inputs)):
        places = (path, *path.resolve().parents) if given.is_dir() else (path,)
        if any(place.exists() and place.samefile(given) for place in places):
            relation = "lies in the input folder" if given.is_dir() else "is the input"
            raise FileExistsError(f"{path} {relation} {given}. Write elsewhere.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Write elsewhere.")
    if path.exists() and not force:
        raise FileExistsError(
            f"{path} already exists. Write elsewhere, or add {parameter('force', True)}."
        )
    nearest = next(place for place in path.absolute().parents if place.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is a file, not a folder. Write elsewhere.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"Cannot write to {nearest}: {error.strerror}.") from error


@contextmanager
def staged(folder: Path, *, force: bool) -> Iterator[Path]:
    """A hidden folder to write in, whose files move to `folder` if the block ends well.

    With `force` an earlier result goes, even its files that this one lacks. Others stay.
    """
    check_destination(folder, RESULT_FILES, force=force)
    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".partial-{folder.resolve().name[:50]}-"
    home = folder if folder.exists() else folder.parent
    try:
        with tempfile.TemporaryDirectory(None, prefix, home, ignore_cleanup_errors=True) as scratch:
            stage = Path(scratch, "new")  # unlike `scratch`, it gets the user's usual permissions
            stage.mkdir()
            yield stage
            names = _summary_last(list(stage.iterdir()))
            source = _summary_in(stage).get("data", {}).get("path")
            check_destination(folder, names, force=force, inputs=[source] if source else [])
            if folder.exists():
                _exchange(stage, names, folder, aside=Path(scratch))
            else:
                stage.rename(folder)
    except OSError as error:
        if error.strerror and (error.filename is None or prefix in str(error.filename)):
            error.filename = str(folder)
        raise
    for place in (folder, folder.parent):  # what killed runs have left
        for stale in place.glob(glob.escape(prefix) + "?" * _RANDOM_LETTERS):
            shutil.rmtree(stale, ignore_errors=True)


def _summary_in(folder: Path) -> dict[str, Any]:
    """The summary of the result in `folder`. Another program's summary.json counts as none."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        summary: dict[str, Any] = json.loads((folder / SUMMARY_FILE).read_bytes())
        if summary["command"] in _USUAL_FILES and summary["version"]:
            return summary
    return {}


def _summary_last(paths: Sequence[Path]) -> list[str]:
    """The summary arrives last and leaves first, so a folder that has it holds a whole result."""
    return sorted((path.name for path in paths), key=lambda name: (name == SUMMARY_FILE, name))


def _is_read(given: str | Path) -> bool:
    """Whether an input is a path. A folder does not hide the bundled data set of its name."""
    from kernelclust.datasets import NAMES  # it loads NumPy, which --help does without

    return Path(given).is_file() or (Path(given).is_dir() and str(given).lower() not in NAMES)


def _exchange(stage: Path, names: Sequence[str], folder: Path, aside: Path) -> None:
    """All earlier files leave before a new one comes, so not even a kill can mix two results."""
    moves = [(folder / name, aside / name) for name in reversed(own_files(folder))]
    moves += [(stage / name, folder / name) for name in names]
    with ExitStack() as undo:
        for source, target in moves:
            undo.callback(_move_back, source, target)
            source.replace(target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.replace(source)
