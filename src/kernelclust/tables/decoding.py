"""From bytes in any encoding to bytes in UTF-8."""

import codecs
import math

import charset_normalizer
import numpy as np

from kernelclust.tables.sources import Bytes, blocks
from kernelclust.tables.spelling import quoted

_EXCERPT_BYTES = 2**16


def as_utf8(data: Bytes, given: str | None, usual: str | None) -> tuple[Bytes, str]:
    """The text in UTF-8, and the encoding that it had. `usual` is that of a file like this one."""
    encoding = given or _encoding_of(_excerpt(data), usual)
    try:
        encoding = codecs.lookup(encoding).name
        if encoding != "utf-8":
            data = str(data, encoding).encode()
    except LookupError:
        raise ValueError(f"--encoding {quoted(encoding)} is not a known encoding.") from None
    except UnicodeError as error:
        raise ValueError(f"The file is not {encoding} text ({error}). Check --encoding.") from None
    if data[:400].count(0) > len(data[:400]) // 3:
        raise ValueError("The file is full of zero bytes. If it is text, try --encoding utf-16-le.")
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data, encoding


def _encoding_of(excerpt: bytes, usual: str | None) -> str:
    legacy = usual if usual and not usual.startswith("utf") else "cp1252"
    # The library's measure of mess suits prose: a table's symbols would count against it.
    matches = charset_normalizer.from_bytes(
        excerpt, cp_isolation=["utf_8", "utf_16", legacy], threshold=math.inf
    )
    if not matches:
        raise ValueError(
            f"The file is not text in UTF-8, UTF-16 or {legacy}, nor a workbook, Parquet or "
            ".npy file. If it is text, name its encoding with --encoding."
        )
    # Valid UTF-8 is UTF-8, however plausible its bytes look in another encoding.
    return max(matches, key=lambda match: match.encoding == "utf_8").encoding


def _excerpt(data: Bytes) -> bytes:
    """Whole characters from the first that is not ASCII. The library is slow on a large file."""
    start = 0
    for block in blocks(data):
        if block.max() > 127:
            start += int(np.argmax(block > 127))
            break
        start += len(block)
    stop = start + _EXCERPT_BYTES
    while stop < len(data) and data[stop - 1] > 127:
        stop += 2
    return data[start:stop]
