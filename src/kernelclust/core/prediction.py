"""What a fitted method keeps in order to label new rows."""

from typing import Protocol

from kernelclust.core.arrays import Floats, Ints, Matrix


class Predictor(Protocol):
    """A frozen dataclass of arrays, numbers, strings and further such dataclasses.

    Being plain data, it is all that a model file has to store.
    """

    @property
    def holds_rows(self) -> bool:
        """Whether training rows can be read back from it."""

    def labels(self, X: Matrix) -> Ints:
        """The cluster of each row, or -1 for noise."""

    def memberships(self, X: Matrix) -> Floats | None:
        """Rows x clusters, or None where the method has no memberships."""
