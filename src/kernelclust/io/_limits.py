"""The sizes past which a table is refused."""

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
MAX_DENSE_CELLS = 200_000_000  # of a sparse matrix
MAX_BYTES = 4 * 2**30
# Real tables shrink by a factor of 3 to 30, so only a small file may grow by more than this.
MAX_GROWTH = 200
SMALL_BYTES = 256 * 2**20


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(f"The table has {n_rows:,} rows; the limit is {MAX_ROWS:,}.")
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def unpacked_limit(packed_bytes: int) -> int:
    """The most bytes that so many compressed ones may grow to."""
    return min(MAX_BYTES, max(SMALL_BYTES, MAX_GROWTH * packed_bytes))


def check_size(n_bytes: int, packed_bytes: int = MAX_BYTES) -> None:
    limit = unpacked_limit(packed_bytes)
    if n_bytes > limit:
        raise ValueError(
            f"The table is past the limit of {limit / 2**20:,.0f} MiB for its unpacked size. "
            "Save larger data as a Parquet folder and cluster it on a Dask cluster."
        )
