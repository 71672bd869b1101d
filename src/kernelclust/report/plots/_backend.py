"""Import Matplotlib even if MPLBACKEND names a backend that is not installed.

A notebook exports its own backend to every program that it starts, and Matplotlib refuses to load
with an unknown one. Reports need none, so the variable is applied only if it is valid.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
