"""Any rule, with other numbers for its clusters."""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE


@dataclass(frozen=True)
class Numbered:
    """The rule's cluster i is called `numbers[i]`. An unused number has a membership of 0."""

    rule: Predictor
    numbers: Ints

    @property
    def holds_rows(self) -> bool:
        return self.rule.holds_rows

    def labels(self, X: Matrix) -> Ints:
        return np.asarray(np.append(self.numbers, NOISE)[self.rule.labels(X)])

    def memberships(self, X: Matrix) -> Floats | None:
        if (own := self.rule.memberships(X)) is None:
            return None
        memberships = np.zeros((len(own), self.numbers.max() + 1), own.dtype)
        memberships[:, self.numbers] = own
        return memberships

    def confidence(self, X: Matrix) -> Floats | None:
        return self.rule.confidence(X) if hasattr(self.rule, "confidence") else None
