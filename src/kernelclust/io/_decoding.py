"""From bytes in any encoding to bytes in UTF-8."""

import codecs

import charset_normalizer

from kernelclust._utils.parameters import parameter
from kernelclust.io._formats import Bytes

_JUDGED_BYTES = 2**24


def find_encoding(data: Bytes, legacy: str) -> str:
    """The first of UTF-8, UTF-16 and `legacy` that fits the opening lines."""
    end = data.find(b"\n", _JUDGED_BYTES)
    opening = data[: end + end % 2 if end > 0 else None]  # whole characters, in UTF-16 too
    found = charset_normalizer.from_bytes(
        opening,
        cp_isolation=["utf_8", "utf_16", legacy],
        steps=1,
        chunk_size=0,  # no scoring as prose, which a table's symbols would mislead
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise ValueError(
            f"The file is not text in UTF-8, UTF-16 or {legacy}, nor a workbook, Parquet or "
            f".npy file. If it is text, name its encoding with {parameter('encoding')}."
        )
    return codecs.lookup(found.encoding).name


def as_utf8(data: Bytes, encoding: str) -> Bytes:
    """The text without a byte-order mark."""
    try:
        text = data if encoding == "utf-8" else str(data, encoding).encode()
    except LookupError:
        raise ValueError(f"{parameter('encoding', encoding)} is not a known encoding.") from None
    except UnicodeError as error:
        raise ValueError(
            f"The file is not {encoding} text ({error}). Check {parameter('encoding')}."
        ) from None
    return text[3:] if text[:3] == codecs.BOM_UTF8 else text
