import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from kernelclust import read_table
from kernelclust.io import _body as body
from kernelclust.io import _decoding as decoding
from kernelclust.io import _formats as sources
from kernelclust.io import _limits as limits

CLEAN = "name,mass,depth\nAnn,1234.5,1.125\nJosé,20.25,2.375\nZoë,3000,4.625\nAl,4.5,3.875\n"
EXPECTED = {
    "name": ["Ann", "José", "Zoë", "Al"],
    "mass": [1234.5, 20.25, 3000, 4.5],
    "depth": [1.125, 2.375, 4.625, 3.875],
}
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def content(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_dict("list")


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "single spaces": CLEAN.replace(",", " "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("3000", '"3,000"'),
    "thousands points": GERMAN.replace("1234", "1.234").replace("3000", "3.000"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234").replace("3000", "3\u202f000"),
    "currency": re.sub(r"(?m)^(\w+),(?=\d)", r"\1,$", CLEAN),
    "currency code": re.sub(r"(?m)^(\w+),(?=\d)", r"\1,USD ", CLEAN),
    "unit in cells": HEADER + "\n" + BODY.replace("\n", " mm\n"),
    "quoted padded": re.sub(r"([^,\n]+)", r'" \1 "', CLEAN),
    "space before quote": re.sub(r",([^,\n]+)", r', "\1"', CLEAN),
    "space after separator": CLEAN.replace(",", ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n").replace("Al", "  \nAl"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEADER + ",\n" + BODY,
    "bare separators below": CLEAN + ",,\n,,\n",
    "title": "Survey of 2024\n" + CLEAN,
    "title with a comma": "Survey, spring\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "details": "# Exported: 2024-01-01\n# Rows: 4\n" + CLEAN,
    "padded details": "Source,Survey,\nYear,2024,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "groups above names": ",Sizes,\n" + CLEAN,
    "units row": HEADER + "\n,g,mm\n" + BODY,
    "totals": CLEAN + "Total,4259.25,12\n",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("saved", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, saved):
    assert content(read(saved)) == EXPECTED


def test_the_reading_is_stated(read):
    table = read(("Survey\n" + GERMAN + "\n").encode("cp1252"))
    assert table.summary == "4 rows x 3 columns; semicolon-separated text, cp1252, decimal comma"
    assert table.notes == (
        "Skipped 1 line above the table: 'Survey'.",
        "Read as cp1252. If letters look wrong, name another with encoding=.",
        "Skipped 1 blank line.",
    )


def test_the_frame_can_be_edited(read):
    frame = read("n,x\n1,0.5\n7,1.5\n").frame
    frame.loc[0, "n"] = frame.loc[0, "x"] = 3
    assert frame.to_numpy().tolist() == [[3, 3], [7, 1.5]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_large_file_whose_first_accent_comes_late(read, monkeypatch, encoding):
    monkeypatch.setattr(sources, "_PIECE_BYTES", 1000)
    frame = read(("x,name\n" + "1.5,Al\n" * 90_000 + "2,Zoë €\n").encode(encoding)).frame
    assert frame.iloc[-1].tolist() == [2, "Zoë €"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("n_bytes", range(30, 38))
def test_the_encoding_is_judged_on_whole_characters(read, monkeypatch, encoding, n_bytes):
    monkeypatch.setattr(decoding, "_JUDGED_BYTES", n_bytes)
    frame = read(("€ in,name\n" + "1.5,Zoë\n2.25,é\n" * 9).encode(encoding)).frame
    assert (list(frame), set(frame["name"])) == (["€ in", "name"], {"Zoë", "é"})


def test_an_accent_past_the_judged_lines_is_named(read, monkeypatch):
    monkeypatch.setattr(decoding, "_JUDGED_BYTES", 10)
    with pytest.raises(ValueError, match=r"Row 2 \(line 3\) is not UTF-8.*encoding="):
        read(CLEAN.encode("cp1252"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert content(read_table("-")) == EXPECTED


def test_another_encoding_is_named_once_and_then_remembered(read):
    saved = "город,x\nМосква,1\nТверь,2\n".encode("cp1251")  # noqa: RUF001
    first = read(saved, encoding="cp1251")
    assert list(first.frame["город"]) == ["Москва", "Тверь"]
    assert content(read(saved, like=first.dialect)) == content(first)


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        (BODY, ["column 1", "column 2", "column 3"], 4),
        ("A title\n\n1.5,2\n3,4\n5,1\n", ["column 1", "column 2"], 3),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column 1", "column 2", "column 3"], 3),
        ("1,5;2,5\n3,5;4,25\n", ["column 1", "column 2"], 2),
        ("a,x\nb,x\na,y\nb,y\n", ["column 1", "column 2"], 4),
        ("size,colour\nbig,red\nsmall,red\n", ["size", "colour"], 2),
        ("0,1\n0.5,1.5\n2.5,3.5\n", ["0", "1"], 2),
        (",0,1,2\n0,5,3,8\n1,9,2,4\n2,7,7,1\n", ["unnamed 1", "0", "1", "2"], 3),
        ("land,2019,2020\nPeru,1500,1700\nChad,2500,2900\n", ["land", "2019", "2020"], 2),
        ("gene,10h,20h\na,1.5,3\nb,2.5,4\nc,7,1\n", ["gene", "10h", "20h"], 3),
        ("x,X,x\n1,2,3\n", ["x", "X", "x (2)"], 1),
        ("# a b\n1.5 2\n3 4\n", ["a", "b"], 2),
        ('"a" "b"\n"r 1" 1.5 2\n"r 2" 3 4\n', ["unnamed 1", "a", "b"], 2),
        (
            "home town   body mass\nNew York    1.5\nLa Paz      2.5\n",
            ["home town", "body mass"],
            2,
        ),
        ("body mass\n1.5\n2.5\n", ["body mass"], 2),
        ("x,tags\n1,a;b\n2,c;d\n3,a;d\n", ["x", "tags"], 3),
        ("x,y\nNA,NA\n1,2\n3,4\n", ["x", "y"], 3),
        ("x,y\nnone such,1\n1,2\n3,4\n", ["x", "y"], 3),
    ],
)
def test_the_header_is_told_from_the_data(read, text, names, n_rows):
    frame = read(text).frame
    assert (list(frame.columns), len(frame)) == (names, n_rows)


@pytest.mark.parametrize(
    ("text", "flag", "option", "values"),
    [
        ("a;b\n1,250;7\n2,500;8\n", "decimal=", {"decimal": ","}, [1.25, 2.5]),
        ("a;b\n1.250;7\n2.500;8\n", "decimal=", {"decimal": ","}, [1250, 2500]),
        ('a,b\n"1,250",7\n"2,500",8\n', "decimal=", {"decimal": "."}, [1250, 2500]),
        ("a\n1,5\n2,25\n3\n4,5\n", "decimal=", {"decimal": ","}, [1.5, 2.25, 3, 4.5]),
        ("2020,x\n1.5,a\n2.5,b\n4,c\n", "header=True", {"header": True}, [1.5, 2.5, 4]),
        ("7,x,5\n1,2,3\n4,5,6\n", "header=False", {"header": False}, [7, 1, 4]),
    ],
)
def test_an_ambiguity_names_the_parameter_that_settles_it(read, text, flag, option, values):
    with pytest.raises(ValueError, match=flag):
        read(text)
    assert list(read(text, **option).frame.iloc[:, 0]) == values


def test_a_later_file_is_read_like_the_first(read):
    first = read("size;code\n1,5;A1\n2,25;1.50\n3,5;B2\n4,5;C\n")
    later = read("size;code\n1,250;1.50\n", like=first.dialect)
    assert content(later) == {"size": [1.25], "code": ["1.50"]}


def test_missing_values_and_rows_without_values_keep_their_place(read):
    table = read("a,b\n1,NA\n,\n?,-999.0\n 4 , n/a\n#DIV/0!,5\nNA,NA\n", na=[-999])
    assert content(table) == {
        "a": [1, None, None, 4, None, None],
        "b": [None, None, None, None, 5, None],
    }


def test_brackets_and_signs_make_negative_numbers(read):
    table = read('a,b\n"($1,200.50)",\N{MINUS SIGN}2\n$3,+4\n$5-,6.5-\n')
    assert content(table) == {"a": [-1200.5, 3, -5], "b": [-2, 4, -6.5]}


def test_ids_keep_every_digit(read):
    table = read("zip,card\n00501,9007199254740993\n10001,9007199254740995\n")
    assert content(table) == {
        "zip": ["00501", "10001"],
        "card": ["9007199254740993", "9007199254740995"],
    }


def test_ids_that_look_like_numbers_stay_as_written(read):
    table = read("flat,section\n101A,1.1\n102A,1.10\n", text=["Section"])
    assert content(table) == {"flat": ["101A", "102A"], "section": ["1.1", "1.10"]}


def test_a_quoted_cell_may_span_lines(read):
    table = read('x,note\n1,"one,\ntwo"\n2,"say ""hi"""\n3,5" nail\n')
    assert content(table) == {"x": [1, 2, 3], "note": ["one,\ntwo", 'say "hi"', '5" nail']}
    assert table.notes == ()


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN + "\nBo,1\nCy,2,3\n", r"Row 5 \(line 7\) has 2 cells, not 3.* column 'depth'"),
        (CLEAN + "Bo,1,2,9\n", r"Row 5 \(line 6\) has 4 cells, not 3: '9' follows.* 'depth'"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", r"Row 1 \(line 2\) has 2 cells"),
        ("a,b\n5,2,3\n4,5,6\n7,1,9\n", r"Row 1 \(line 2\) has 3 cells"),
        ("1,2\n3,4,5\n6,7,8\n", r"Row 1 \(line 1\) has 2 cells"),
        ('x,note\n1,a\n2,"b\n3,c\n4,d\n', r"Row 2 \(line 3\) has a quote that is not closed"),
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER, "no rows"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip file is damaged"),
        (CLEAN.encode("utf-16-be")[:-1], "encoding="),
        (bytes(range(256)) * 4, "encoding="),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_the_fault(read, saved, message):
    with pytest.raises(ValueError, match=message):
        read(saved)


@pytest.mark.parametrize(
    "option", [{"encoding": "klingon"}, {"encoding": "ascii"}, {"sep": "ab"}, {"decimal": ";"}]
)
def test_a_wrong_option_is_named(read, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}="):
        read(CLEAN, **option)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_ROWS", 3, "4 rows"), ("MAX_COLUMNS", 2, "3 columns"), ("MAX_BYTES", 20, "size")],
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match=message):
        read(CLEAN)


def test_a_gzip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 10_000)
    with pytest.raises(ValueError, match="unpacked size"):
        read(gzip.compress(b"1,2\n" * 500_000))


def test_transposing_makes_ids_of_the_header(read):
    genes = pd.DataFrame(
        np.random.default_rng(0).normal(size=(500, 12)),
        index=pd.Index([f"g{number}" for number in range(500)], name="gene"),
        columns=[f"s{number}" for number in range(12)],
    )
    assert read(genes.to_csv()).summary.startswith("500 rows x 13 columns")
    table = read(genes.to_csv(), transpose=True)
    assert table.summary.startswith("12 rows x 501 columns")
    assert table.frame.set_index("id").to_dict() == genes.T.to_dict()


def test_a_long_file_is_judged_by_all_its_cells(read, monkeypatch):
    monkeypatch.setattr(body, "_BLOCK_BYTES", 50_000)
    monkeypatch.setattr(body, "_PIECE_BYTES", 50_000)
    rows = "1,7,1.250\n" * 30_000
    frame = read(f"a,b,c\n{rows}2.5, 8 ,0.5\n").frame
    assert frame.to_numpy().tolist() == [[1, 7, 1.25]] * 30_000 + [[2.5, 8, 0.5]]


@pytest.mark.parametrize("first", ["plain", '5" nail'])
@pytest.mark.parametrize("note", ["a, b", "one\n2,two\n3,three\n", "one\ntwo"])
@pytest.mark.parametrize("size", [1000, 1003, 1007, 1013])
def test_quoted_text_is_read_in_pieces_and_no_cell_is_cut(read, monkeypatch, first, note, size):
    cuts, find_cuts = [], body.Body._cuts
    monkeypatch.setattr(body, "_BLOCK_BYTES", size)
    monkeypatch.setattr(body, "_PIECE_BYTES", size)
    monkeypatch.setattr(body.Body, "_cuts", lambda *a: cuts.append(find_cuts(*a)) or cuts[-1])
    table = read(f"x,note\n1,{first}\n" + f'1,"{note}"\n' * 1000)
    assert content(table) == {"x": [1] * 1001, "note": [first, *[note.strip()] * 1000]}
    assert table.notes == ()
    if (first, note) == ("plain", "a, b"):
        assert len(cuts[0]) > 5


@pytest.mark.parametrize(
    ("late", "expected"), [("2.5", 2.5), ("9007199254740993", "9007199254740993"), ("007", "007")]
)
def test_a_column_that_starts_with_zeros_is_judged_by_all_its_cells(tmp_path, late, expected):
    path = tmp_path / "table.csv"
    path.write_text("size,spend,visits,other\n" + "1.5,0,3,0\n" * 50 + f"1.5,0.75,4,{late}\n")
    frame = read_table(path).frame
    assert frame.iloc[-1].tolist() == [1.5, 0.75, 4, expected]
    assert frame["visits"].dtype == "int64"
