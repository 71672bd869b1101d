"""A fixture for tests that save results but never look at the pictures, which take most time."""

import pytest

from kernelclust.report import _galleries as galleries
from kernelclust.report.plots._pictures import Picture


@pytest.fixture(autouse=True)
def blank_pictures(monkeypatch):
    for name in ("map_picture", "silhouette_picture"):
        monkeypatch.setattr(galleries, name, lambda *_: Picture("blank"))
