import csv
import gzip
import io
from itertools import chain

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

WORDS = st.sampled_from(
    ["north", "São Paulo", "Müller, Zoë", 'the "best"', "a;b", "x|y", "=A1", "café €", "µg"]
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-5000, 5000).map(
    lambda thousandths: thousandths / 1000
)


@st.composite
def tables(draw):
    """Columns by name. The first has no gaps, and its 0.5 shows the decimal mark."""
    n_rows = draw(st.integers(2, 12))

    def column(cells):
        return st.lists(cells, min_size=n_rows, max_size=n_rows)

    first = [0.5, *draw(column(NUMBERS))[1:]]
    others = st.lists(column(NUMBERS | st.none()) | column(WORDS), min_size=1, max_size=4)
    return dict(zip(["size", "Höhe (m)", "b", "c d", "e"], [first, *draw(others)], strict=False))


def written(table, sep, decimal, quoting, line_end, title):
    def cell(value):
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return value or "NA"

    text = io.StringIO()
    text.write(title.replace("\n", line_end))
    rows = chain([table], zip(*table.values(), strict=True))
    writer = csv.writer(text, delimiter=sep, quoting=quoting, lineterminator=line_end)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue()


@settings(
    max_examples=120,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    table=tables(),
    sep=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Survey\n", "Survey\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_table_in_any_dialect_reads_back_equal(
    read, table, sep, decimal, quoting, line_end, title, encoding, pack
):
    text = written(table, sep, decimal, quoting, line_end, title)
    frame = read(pack(text.encode(encoding))).frame
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == table
