"""A module for each command. The function's docstring is the command's `--help`."""

from kernelclust.cli.commands._assign import assign
from kernelclust.cli.commands._cluster import cluster
from kernelclust.cli.commands._compare import compare, reproduce
from kernelclust.cli.commands._methods import methods

__all__ = ["assign", "cluster", "compare", "methods", "reproduce"]
