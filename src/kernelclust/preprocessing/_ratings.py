"""Answers on a rating scale, whose order would be lost in plain categories."""

import re
from collections.abc import Sequence

import numpy as np

from kernelclust._utils.arrays import Floats

# Each scale runs from low to high. A slash joins wordings of one step.
_SCALES = (
    "never, almost never/very rarely, rarely/seldom, occasionally, sometimes, often/frequently, "
    "very often/usually/most of the time, almost always, always",
    "never, yearly, monthly, weekly, daily",
    "terrible/very poor/very bad, poor/bad, below average, fair/average/ok/neutral, "
    "above average, good, very good, excellent",
    "none, very low, low/mild, medium/moderate, high/severe, very high",
)
# Words of degree, which may stand before any quality, as in "slightly inaccurate".
_DEGREES = (
    "not at all/not, not very/not so/not too, slightly/a little/mildly, somewhat, "
    "moderately/fairly, , quite/mostly/quite a bit, very/strongly/a lot/very much, "
    "extremely/completely/totally"
)
_NEGATIONS = ("dis", "un", "in", "im", "ir")
_OPPOSITES = {"negative": "positive", "difficult": "easy", "false": "true", "oppose": "support"}
_MIDDLE = re.compile("neutral|undecided|neither.*")
_NO_ANSWER = re.compile(
    "don'?tknow|donotknow|notsure|unsure|noopinion|noanswer|notapplicable|refused|prefernotto.*"
)
_NUMBERING = re.compile(r"^\d+\s*[-=:.)]?\s*(?=[^\W\d])|\s*\(\d+\)$")
_BAND = re.compile(
    r"(?P<below><=?|under|lessthan)?(?P<above>>=?|over|morethan)?[$€£]?(?P<start>\d[\d,]*)k?"
    r"(?P<end>(?:-|\u2013|to)[$€£]?\d[\d,]*k?|\+|or(?:more|older|over|less))?(?:years)?"
)


def ranks_of(keys: Sequence[str]) -> Floats | None:
    """Each category's rank, NaN for no answer, if they are three or more steps of one scale."""
    texts = [_joined(each.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")) for each in keys]
    words = [_NUMBERING.sub("", each) for each in texts]
    for cells, find in ((texts, _bands), (words, _listed), (words, _by_degree)):
        steps = find({cell for cell in cells if not _NO_ANSWER.fullmatch(cell)})
        if len(found := sorted(set(steps.values()))) > 2:
            return np.array([found.index(steps[c]) if c in steps else np.nan for c in cells])
    return None


def _joined(text: str) -> str:
    return re.sub(r"[\s_]", "", text)


def _steps(scale: str) -> dict[str, float]:
    wordings = enumerate(_joined(scale).split(","))
    return {word: step for step, words in wordings for word in words.split("/")}


def _listed(answers: set[str]) -> dict[str, float]:
    for steps in map(_steps, _SCALES):
        if answers <= steps.keys():
            return {answer: steps[answer] for answer in answers}
    return {}


def _by_degree(answers: set[str]) -> dict[str, float]:
    """Degrees of one quality, and perhaps of its opposite."""
    degrees = _steps(_DEGREES)
    parts = {}
    for answer in answers:
        if not _MIDDLE.fullmatch(answer):
            degree = max(filter(answer.startswith, degrees), key=len)
            parts[answer] = degrees[degree], answer.removeprefix(degree)
    qualities = {quality for _, quality in parts.values()}
    opposites = {start + quality for start in _NEGATIONS for quality in qualities if quality}
    opposites |= {word for word, opposite in _OPPOSITES.items() if opposite in qualities}
    if len(qualities - opposites - {""}) > 1:
        return {}
    middle = 0 if qualities & opposites else degrees["somewhat"] - 0.5
    signed = {a: -step if quality in opposites else step for a, (step, quality) in parts.items()}
    return dict.fromkeys(answers, middle) | signed


def _bands(answers: set[str]) -> dict[str, float]:
    """Such as "under 18", "18-34" and "35+"."""
    bands = [match for answer in answers if (match := _BAND.fullmatch(answer))]
    if len(bands) < len(answers) or not any(b["below"] or b["above"] or b["end"] for b in bands):
        return {}
    return {
        band[0]: int(band["start"].replace(",", "")) * (1000 if "k" in band[0] else 1)
        + (bool(band["above"]) - bool(band["below"])) / 2
        for band in bands
    }
