"""Time an iteration of fuzzy-c-means, which needs NumPy 1 and so an environment of its own."""

import sys
import time

import numpy as np
from fcmeans import FCM

X, n_clusters, m = np.load(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


def seconds(n_iter):
    start = time.perf_counter()
    FCM(n_clusters=n_clusters, m=m, max_iter=n_iter, error=1e-9, random_state=0).fit(X)
    return time.perf_counter() - start


seconds(1)
short, long = (min(seconds(n_iter) for _ in range(2)) for n_iter in (2, 8))
print((long - short) / 6)
