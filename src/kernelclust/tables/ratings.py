"""Answers on a rating scale, whose order would be lost in plain categories."""

from collections.abc import Sequence

import numpy as np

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
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]


def ranks_of(keys: Sequence[str]) -> list[int] | None:
    """The rank of each category, if there are three or more and all lie on one scale."""
    for steps in _STEPS:
        if all(each in steps for each in keys):
            found, ranks = np.unique([steps[each] for each in keys], return_inverse=True)
            return ranks.tolist() if len(found) > 2 else None
    return None
