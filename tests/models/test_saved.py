"""Model files from earlier releases. `make_saved.py` says how they were made."""

import json
import zipfile
from dataclasses import fields, make_dataclass
from pathlib import Path

import pandas as pd
import pytest

from kernelclust import load, save
from kernelclust.model import _encoding as encoding
from kernelclust.model._schema import RECORDS, Stored, all_records, migrate

SAVED = Path(__file__).parent / "saved"
KEPT = sorted(SAVED.glob("*/*.kcm"))


@pytest.mark.parametrize("name", RECORDS)
def test_a_stored_class_has_the_fields_that_the_schema_gives_it(name):
    stored = RECORDS[name]
    in_class = [field.name for field in fields(stored.cls) if field.init]
    assert sorted(stored.attributes.values()) == sorted(in_class)


def test_the_kept_models_hold_every_record_of_the_schema():
    kept = set()
    for path in KEPT:
        manifest = json.loads(zipfile.Path(path, "model.json").read_bytes())
        model = migrate(manifest["model"], manifest["format_version"])
        json.loads(json.dumps(model), object_hook=lambda entry: kept.add(entry.get("type")))
    assert RECORDS.keys() <= kept - {None} <= all_records().keys()


def test_renaming_a_class_and_its_attribute_leaves_the_file_as_it_was(monkeypatch):
    written = {"type": "bezdek", "fields": {"m": 2.5}}
    renamed = make_dataclass("Bezdek", [("exponent", float)])
    monkeypatch.setitem(RECORDS, "bezdek", Stored(renamed, m="exponent"))
    assert encoding.decode(written, None) == renamed(exponent=2.5)
    assert encoding.encode(renamed(exponent=2.5), [], "parts") == written


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kept_model_gives_what_it_gave_then_also_when_saved_again(path, tmp_path):
    matrix = path.with_suffix(".npy")
    rows = matrix if matrix.exists() else path.with_name("new-rows.csv")
    expected = pd.read_csv(path.with_suffix(".csv"))
    save(load(path), tmp_path / "again.kcm")
    for file in (path, tmp_path / "again.kcm"):
        table = load(file).assign(rows).table
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-5)
