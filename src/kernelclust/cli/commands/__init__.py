"""A module for each command. The function's docstring is the command's `--help`."""

from kernelclust.cli.commands.assigning import assign
from kernelclust.cli.commands.clustering import cluster
from kernelclust.cli.commands.comparing import compare, reproduce
from kernelclust.cli.commands.listing import methods

__all__ = ["assign", "cluster", "compare", "methods", "reproduce"]
