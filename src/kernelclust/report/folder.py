"""Output that appears whole or not at all, and never replaces an earlier result unasked."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

LABELS_FILE, MODEL_FILE, RESULTS_FILE = "labels.csv", "model.kcm", "results.csv"
RESULT_FILES = (
    LABELS_FILE, MODEL_FILE, RESULTS_FILE, "results.md", "results.tex", "runs.csv",
    "report.html", "summary.json",
)  # fmt: skip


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
def staged(folder: Path, names: Sequence[str], *, force: bool) -> Iterator[Path]:
    """A hidden folder to write in, whose files move to `folder` if the block ends well.

    `names` are all the files that a result can have. With `force` the earlier ones go, even
    those that this result lacks, so that two results never mix. Other files are left alone.
    """
    check_destination(folder, names, force=force)
    is_new = not folder.exists()
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder.parent if is_new else folder))
    try:
        stage = scratch / "result"  # unlike `scratch`, it gets the user's usual permissions
        stage.mkdir()
        yield stage
        check_destination(folder, names, force=force)
        if not folder.exists():
            stage.rename(folder)
            return
        for name in names:
            if (stage / name).exists():
                (stage / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
