"""Model files from earlier releases. `make_saved.py` says how they were made."""

import json
import zipfile
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

from kernelclust import load
from kernelclust.model._file import FORMAT_VERSION
from kernelclust.model._schema import STORED

SAVED = Path(__file__).parent / "saved"


def test_the_kept_models_hold_every_stored_class_with_its_present_fields():
    kept = {}

    def note(entry):
        if "fields" in entry:
            kept[entry["type"]] = set(entry["fields"])
        return entry

    for path in (SAVED / f"version-{FORMAT_VERSION}").glob("*.kcm"):
        json.loads(zipfile.Path(path, "model.json").read_bytes(), object_hook=note)
    assert kept == {
        name: {field.name for field in fields(kind) if field.init} for name, kind in STORED.items()
    }


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.kcm")), ids=lambda path: path.stem)
def test_a_kept_model_gives_the_labels_that_it_gave_then(path):
    rows = (
        path.with_suffix(".npy") if path.stem == "precomputed" else path.with_name("new-rows.csv")
    )
    table = load(path).assign(rows).table
    expected = pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-5)
