"""Keeping a clustering, and applying it to new rows."""

from kernelclust.models.drift import Flag
from kernelclust.models.files import load, save
from kernelclust.models.model import Assignment, Model

__all__ = ["Assignment", "Flag", "Model", "load", "save"]
