"""The command line. Its modules load the numerical stack only inside a command's body."""

from kernelclust.cli._app import main

__all__ = ["main"]
