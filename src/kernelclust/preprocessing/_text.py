"""Free text, by latent semantic analysis of its runs of letters.

Runs of three or four letters need no language's stems or spaces, and survive typing errors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.sampling import some_rows
from kernelclust.io._spelling import key
from kernelclust.preprocessing._points import PointCoding
from kernelclust.preprocessing._values import Levels

_RUNS = {"analyzer": "char_wb", "ngram_range": (3, 4), "strip_accents": "unicode"}
_MOST_TERMS = 10_000
_LEAST_TEXTS = 3  # with a term, so that the model holds nothing of a single text
_MOST_DIRECTIONS = 64
_RARITY = 1.5  # the power of the inverse document frequency; short texts are mostly common words
_SAMPLE_LETTERS = 2_000_000
_MOST_LETTERS = 5_000  # of one text


@dataclass(frozen=True)
class TextCoding(PointCoding):
    """The point is log-scaled counts of `terms` times `directions`, at unit length."""

    terms: tuple[str, ...]
    directions: Floats  # terms x features, with each term's weight in it

    @classmethod
    def fit(cls, texts: Levels) -> "TextCoding | None":
        """None if the texts have nothing in common."""
        mean_length = min(sum(map(len, texts.keys)) / len(texts.keys), _MOST_LETTERS)
        sample = some_rows(np.array(texts.keys, object), int(_SAMPLE_LETTERS / (mean_length + 50)))
        counter = CountVectorizer(min_df=_LEAST_TEXTS, max_features=_MOST_TERMS, **_RUNS)
        try:
            counts = _logged(counter.fit_transform(text[:_MOST_LETTERS] for text in sample))
        except ValueError:  # no term is left
            return None
        rarity = (1 + np.log(len(sample) / np.bincount(counts.indices))) ** _RARITY
        # With fewer directions than a fifth of the texts, none can be read back from them.
        rank = min(_MOST_DIRECTIONS, max(2, len(sample) // 5), len(rarity))
        directions = randomized_svd(normalize(counts.multiply(rarity)), rank, random_state=0)[2]
        weighted = (directions * rarity).T.astype(np.float32)
        coding = cls(np.zeros(rank), 1.0, tuple(counter.get_feature_names_out()), weighted)
        return coding.standardised(Levels(list(sample), np.arange(len(sample)), 0))

    @cached_property
    def _counter(self) -> Any:
        return CountVectorizer(vocabulary=self.terms, **_RUNS)

    def points(self, content: Levels) -> Floats:
        points = np.full((len(content.codes), self.n_features), np.nan)
        if (known := content.codes >= 0).any():
            distinct, places = np.unique(content.codes[known], return_inverse=True)
            counts = self._counter.transform(
                key(content.names[at])[:_MOST_LETTERS] for at in distinct
            )
            points[known] = normalize(_logged(counts) @ self.directions)[places]
        return points


def _logged(counts: Matrix) -> Matrix:
    counts = counts.astype(np.float64)
    counts.data = 1 + np.log(counts.data)
    return counts
