"""Build the API reference from the docstrings: python docs/build_reference.py [FOLDER]"""

import sys
from pathlib import Path

import pdoc

MODULES = ["kernelclust", "kernelclust.report.plots"]  # the first brings datasets and metrics

if __name__ == "__main__":
    pdoc.render.configure(docformat="numpy", show_source=False)
    pdoc.pdoc(*MODULES, output_directory=Path(sys.argv[1] if len(sys.argv) > 1 else "site"))
