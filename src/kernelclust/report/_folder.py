"""Output that appears whole or not at all, and never replaces an earlier result unasked."""

import glob
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

LABELS_FILE, MODEL_FILE, RESULTS_FILE = "labels.csv", "model.kcm", "results.csv"
# summary.json arrives last and leaves first, so a folder that has it holds a whole result.
RESULT_FILES = (
    LABELS_FILE, MODEL_FILE, RESULTS_FILE, "results.md", "results.tex", "runs.csv",
    "report.html", "summary.json",
)  # fmt: skip
_RANDOM_LETTERS = 8  # in the name of a temporary folder


def check_destination(
    folder: Path, names: Sequence[str], *, force: bool, inputs: Sequence[str | Path] = ()
) -> None:
    """Raise now whatever would stop `names` from being written to `folder` after the work."""
    for path in (folder / name for name in names):
        if not path.exists():
            continue
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder; give another --out.")
        if any(Path(each).exists() and path.samefile(each) for each in inputs):
            raise FileExistsError(f"{path} is an input of this command; give another --out.")
        if not force:
            raise FileExistsError(f"{path} already exists; give another --out, or add --force.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is a file, not a folder; give another --out.")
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
            check_destination(folder, RESULT_FILES, force=force)
            if folder.exists():
                _exchange(stage, folder, aside=Path(scratch))
            else:
                stage.rename(folder)
    except OSError as error:
        if error.strerror and (error.filename is None or prefix in str(error.filename)):
            error.filename = str(folder)
        raise
    for place in (folder, folder.parent):  # what killed runs have left
        for stale in place.glob(glob.escape(prefix) + "?" * _RANDOM_LETTERS):
            shutil.rmtree(stale, ignore_errors=True)


def _exchange(stage: Path, folder: Path, aside: Path) -> None:
    """All earlier files leave before a new one comes, so not even a kill can mix two results."""
    moves = [(folder / name, aside / name) for name in reversed(RESULT_FILES)]
    moves += [(stage / name, folder / name) for name in RESULT_FILES]
    moves = [(source, target) for source, target in moves if source.exists()]
    with ExitStack() as undo:
        for source, target in moves:
            undo.callback(_move_back, source, target)
            source.replace(target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.replace(source)
