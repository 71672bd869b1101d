"""The model file: a zip archive of `model.json` and .npy arrays."""

import json
import os
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import kernelclust
from kernelclust._utils.arrays import Floats
from kernelclust._utils.files import replacing
from kernelclust.io._formats import ZIP_FAULTS, first_line, parse_npy
from kernelclust.io._limits import MAX_BYTES, unpacked_limit
from kernelclust.model._encoding import Refusal, decode, encode
from kernelclust.model._model import Model
from kernelclust.model._schema import FORMAT_VERSION, migrate

FORMAT = "kernelclust model"
MAX_JSON_BYTES = 128 * 2**20
_MANIFEST = "model.json"
# What goes wrong where a file's parts do not fit together.
_MISFITS = (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError)


def save(model: Any, path: str | os.PathLike[str], *, data: Any = None) -> Model:
    """Save a model in a file that holds no code. The file appears only when it is complete.

    Parameters
    ----------
    model : Model, fitted estimator, or fitted pipeline of a TablePreparer and an estimator
    path : str or path
    data : frame or array, optional
        An estimator's or pipeline's training rows. They are not stored, but let the model mark
        new rows that are unlike any cluster.

    Returns
    -------
    Model
        What was saved. Its `holds_rows` says whether training rows can be read back from it.

    Raises
    ------
    ValueError
        If the model holds a callable, such as a kernel.
    """
    saved = model if isinstance(model, Model) else Model.of(model, data)
    arrays: list[Floats] = []
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"kernelclust {kernelclust.__version__}",
        "holds_training_rows": bool(saved.holds_rows),
        "model": encode(saved, arrays, "parts"),
    }
    text = json.dumps(manifest, allow_nan=False).encode()
    if len(text) > MAX_JSON_BYTES or len(text) + sum(a.nbytes + 256 for a in arrays) > MAX_BYTES:
        raise ValueError(f"The model is past the limit of {MAX_BYTES // 2**30} GiB for its file.")
    # A bare ZipInfo has a fixed date, so that the same model always gives the same bytes.
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return saved


def load(path: str | os.PathLike[str]) -> Model:
    """Load a model that `save` or `kernelclust cluster` wrote. Loading runs no code from the file.

    Raises
    ------
    ValueError
        If the file is no model, is damaged or too large, comes from a newer release, or uses a
        rule or geometry of your own that has not been imported.
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive, os.fstat(file.fileno()).st_size)
        except Refusal as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except (*ZIP_FAULTS, *_MISFITS) as error:
            raise ValueError(
                f"{path} is damaged, or is not a kernelclust model: {first_line(error)}"
            ) from None


def _read_model(archive: zipfile.ZipFile, packed_bytes: int) -> Model:
    limit = unpacked_limit(packed_bytes)
    too_large = sum(member.file_size for member in archive.infolist()) > limit
    if too_large or archive.getinfo(_MANIFEST).file_size > MAX_JSON_BYTES:
        raise Refusal("unpacks to more than the limit for a model file.")
    manifest = json.loads(archive.read(_MANIFEST))
    version = manifest["format_version"]
    if manifest["format"] != FORMAT or type(version) is not int or version < 1:
        raise ValueError("it states no known format")
    if version > FORMAT_VERSION:
        raise Refusal(
            f"has format version {version}, from a newer release; this one reads versions up to "
            f"{FORMAT_VERSION}. Upgrade kernelclust to use it."
        )
    array = cache(lambda number: parse_npy(archive.read(f"{number}.npy")))
    model = decode(migrate(manifest["model"], version), array)
    if not isinstance(model, Model):
        raise ValueError("it holds no model")
    model.check()
    return model
