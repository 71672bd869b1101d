"""Clusters of things that are not rows: DNA reads of unequal length, compared by a kernel.

The reads are simulated, as damaged pieces of four genes. The picture goes to `string-clusters.png`.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from kernelclust import KernelFuzzyCMeans, metrics

rng = np.random.default_rng(0)
genes = rng.choice(list("ACGT"), (4, 150))


def read_of(gene):
    piece = gene[rng.integers(40) : rng.integers(110, 150)]
    errors = rng.choice(list("ACGT"), len(piece))
    return "".join(np.where(rng.random(len(piece)) < 0.1, errors, piece))


def spectrum_kernel(some, others):
    """For two lists of strings, the cosine between their counts of five-letter words."""
    words = HashingVectorizer(analyzer="char", ngram_range=(5, 5), alternate_sign=False)
    return words.transform(some) @ words.transform(others).T


source = rng.integers(4, size=600)
reads = [read_of(genes[gene]) for gene in source]
model = KernelFuzzyCMeans(4, kernel=spectrum_kernel, random_state=0).fit(reads)
print(f"{metrics.accuracy(source, model.labels_):.0%} of the reads are with their gene.")

chimera = "".join([*genes[0, :75], *genes[1, 75:]])
print("Memberships of a read joined from two genes:", model.predict_proba([chimera])[0].round(2))

in_order = [reads[read] for read in np.argsort(model.labels_)]
figure, axes = plt.subplots(layout="constrained")
figure.colorbar(axes.imshow(spectrum_kernel(in_order, in_order).toarray(), cmap="Blues"))
axes.set_title("The kernel between reads, sorted by cluster")
figure.savefig("string-clusters.png", dpi=150)
