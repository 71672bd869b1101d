"""Plots as images that a page can hold in itself."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kernelclust._warnings import ignored_warnings

_DRAWING = threading.Lock()  # Matplotlib's settings are shared by all threads
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, so any script shows
    "svg.hashsalt": "kernelclust",  # the same plot gives the same bytes
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
}


@dataclass
class Picture:
    """An image and its title."""

    title: str
    url: str = ""

    @contextmanager
    def drawing(self, size: tuple[float, float], margins: tuple[float, float]) -> Iterator[Axes]:
        """Axes to draw the image on. `size` and the left and bottom `margins` are in inches.

        Fixed margins spare the trial drawing that an automatic layout needs.
        """
        # Matplotlib warns of glyphs that its fonts lack, but the browser draws the text.
        with _DRAWING, ignored_warnings(UserWarning), matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(_STYLE)
            figure = Figure(figsize=size)
            (width, height), (left, bottom) = size, margins
            corner = left / width, bottom / height
            extent = 1 - (left + 0.14) / width, 1 - (bottom + 0.08) / height
            yield figure.add_axes((*corner, *extent))
            image = io.BytesIO()
            figure.savefig(image, format="svg", dpi=200, metadata={"Date": None})
        self.url = "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
