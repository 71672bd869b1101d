"""Keeping a clustering, and applying it to new rows."""

from kernelclust.model._drift import Flag
from kernelclust.model._file import load, save
from kernelclust.model._model import Assignment, Model

__all__ = ["Assignment", "Flag", "Model", "load", "save"]
