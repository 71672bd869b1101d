"""Results for people: one plain-data summary, rendered to the terminal, JSON and HTML."""

import lazy_loader

# So that `kernelclust.plots` resolves, while the command line starts without Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plots"])
