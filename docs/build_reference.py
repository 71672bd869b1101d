"""Build the API reference from the docstrings: python docs/build_reference.py [FOLDER]"""

import sys
from pathlib import Path

import pdoc

import kernelclust

MODULES = ["kernelclust", "kernelclust.report.plots"]  # the first brings datasets and metrics


def show_inherited_methods() -> None:
    """pdoc hides what a class inherits from a private module, such as `fit` and `to_csv`."""
    for name in kernelclust.__all__:  # pdoc sees a lazy name only once it has loaded
        getattr(kernelclust, name)
    for public in pdoc.doc.Module.from_name("kernelclust").classes:
        public.own_members = [
            member
            for member in public.members.values()
            if member.taken_from[0].startswith("kernelclust")
        ]


if __name__ == "__main__":
    show_inherited_methods()
    pdoc.render.configure(docformat="numpy", show_source=False)
    pdoc.pdoc(*MODULES, output_directory=Path(sys.argv[1] if len(sys.argv) > 1 else "site"))
