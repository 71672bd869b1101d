"""Answers on a rating scale, whose order would be lost in plain categories."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Each scale runs from low to high. A slash joins wordings of one step.
_TWO_SIDED = (
    "strongly {0}/very {0}/extremely {0}, {0}, somewhat {0}/slightly {0}, "
    "neutral/undecided/neither {1} nor {0}, "
    "somewhat {1}/slightly {1}, {1}, strongly {1}/very {1}/extremely {1}"
)
_SCALES = (
    _TWO_SIDED.format("disagree", "agree"),
    _TWO_SIDED.format("dissatisfied", "satisfied"),
    _TWO_SIDED.format("unlikely", "likely"),
    "never, rarely/seldom, sometimes/occasionally, often/frequently, very often/usually, always",
    "very poor, poor, fair/average, good, very good, excellent",
    "very low, low, medium/moderate, high, very high",
)
_NO_ANSWER = {"don't know", "not sure", "no opinion", "not applicable", "prefer not to say"}
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]


def ranks_of(keys: Sequence[str]) -> NDArray[np.float64] | None:
    """Each category's rank, NaN for no answer, if they are three or more steps of one scale."""
    words = [each.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for each in keys]
    answers = set(words) - _NO_ANSWER
    for steps in _STEPS:
        if answers <= steps.keys() and len(found := sorted({steps[a] for a in answers})) > 2:
            return np.array([found.index(steps[w]) if w in answers else np.nan for w in words])
    return None
