"""AnnData, in memory or in an .h5ad file, as a table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kernelclust._utils.parameters import parameter
from kernelclust.io._limits import MAX_DENSE_CELLS
from kernelclust.io._spelling import listed, unique_names

# The key in a frame's `attrs` for the options of `TablePreparer` that its source calls for.
PREPARING = "preparing"
_USUAL = "X_pca"


def is_anndata(data: Any) -> bool:
    return all(hasattr(type(data), name) for name in ("obs", "obsm", "obs_names"))


def anndata_frame(data: Any, use_rep: str | None = None) -> pd.DataFrame:
    """The columns of `obs`, which only describe the rows, and those of one representation."""
    key = use_rep or (_USUAL if _USUAL in data.obsm else "X")
    matrices = {**data.obsp, **data.obsm}
    if (matrix := data.X if key == "X" else matrices.get(key)) is None:
        others = listed(list(matrices)) or "no other representation"
        raise ValueError(
            f"This AnnData has no {key!r} for {parameter('use_rep')}; it has {others}."
        )
    if np.prod(matrix.shape, dtype=float) > MAX_DENSE_CELLS:
        raise ValueError(
            f"{key} has more than {MAX_DENSE_CELLS:,} cells. Reduce it, as with scanpy.pp.pca, and "
            f"name the result with {parameter('use_rep')}; or give it to AutoCluster as it is."
        )
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    values = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    values = values.reshape(len(values), -1)
    own = data.var_names if key == "X" else [f"{key} {at + 1}" for at in range(values.shape[1])]
    names = unique_names([*data.obs.columns, *own])
    frame = pd.concat([data.obs.reset_index(drop=True), pd.DataFrame(values)], axis="columns")
    frame.columns, frame.index = (
        pd.Index(names),
        data.obs_names.rename(data.obs_names.name or "obs"),
    )
    # Expression values and their embeddings share a scale, which their maker chose.
    frame.attrs = {PREPARING: {"columns": names[data.obs.shape[1] :], "scale": "none"}}
    return frame


def read_h5ad(path: Path, use_rep: str | None) -> pd.DataFrame:
    """`X` stays on disk unless it is used."""
    try:
        import anndata
    except ImportError as error:
        raise ValueError(
            'Reading .h5ad needs the package anndata: pip install "kernelclust[anndata]".'
        ) from error
    try:
        data = anndata.read_h5ad(path, backed="r")
    except Exception as error:  # anndata and h5py raise many kinds for another layout
        raise ValueError(f"This HDF5 file is damaged, or holds no AnnData: {error}") from error
    try:
        return anndata_frame(data, use_rep)
    finally:
        data.file.close()
