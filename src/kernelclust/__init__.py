"""Kernel and fuzzy clustering, with a workbench that says which result to trust."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that the command
# line can answer --help without the numerical stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.2.0"
