"""Model files from earlier releases. `make_saved.py` says how they were made."""

from pathlib import Path

import pandas as pd
import pytest

from kernelclust import load
from kernelclust.models.files import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


def test_models_of_the_present_version_are_kept():
    assert any((SAVED / f"version-{FORMAT_VERSION}").glob("*.kcm"))


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.kcm")), ids=lambda path: path.stem)
def test_a_kept_model_gives_the_labels_that_it_gave_then(path):
    table = load(path).assign(path.with_name("new-rows.csv")).table
    expected = pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-5)
