"""Soft clusters of a wide table: which handwritten digits lie between two groups?

The table is 1,797 images of 64 pixels (Alpaydin and Kaynak 1998; UCI, CC BY 4.0), which come
with scikit-learn. The picture goes to `soft-clusters.png`.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from kernelclust import FuzzyCMeans, metrics

X, digits = load_digits(return_X_y=True)

# The textbook m = 2 would give every image a membership of 1/10 in every cluster here.
model = FuzzyCMeans(n_clusters=10, random_state=0).fit(X)
strongest = model.memberships_.max(axis=1)
print(f"Fuzziness chosen from the data: m = {model.m_:.2f}")

is_sure = strongest > np.median(strongest)
for name, rows in {"surer": is_sure, "less sure": ~is_sure}.items():
    accuracy = metrics.accuracy(digits[rows], model.labels_[rows])
    print(f"In the {name} half, {accuracy:.0%} of images are their cluster's main digit.")

figure, axes = plt.subplots(2, 10, figsize=(10, 2.8), layout="constrained")
for cluster, (above, below) in enumerate(axes.T):
    members = np.flatnonzero(model.labels_ == cluster)
    weakest = members[strongest[members].argmin()]
    above.imshow(model.cluster_centers_[cluster].reshape(8, 8), cmap="Blues")
    below.imshow(X[weakest].reshape(8, 8), cmap="Oranges")
    below.set_xlabel(f"{strongest[weakest]:.2f}")
plt.setp(axes, xticks=[], yticks=[])
figure.suptitle("Each cluster's centre, and its most doubtful member with its membership")
figure.savefig("soft-clusters.png", dpi=150)
