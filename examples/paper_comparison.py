"""Compare the paper's eight methods on Iris, for a paper of your own.

The report, the table as CSV, Markdown and LaTeX, and the figure `example.png` go to the folder
`comparison`.
"""

import matplotlib.pyplot as plt
from sklearn.decomposition import PCA

import kernelclust
from kernelclust import KernelFuzzyCMeans, SupportVectorClustering, datasets, plots

result = kernelclust.compare("iris", methods="paper", repeats=20)
report = kernelclust.comparison_report(result, "iris")
print(report)
report.save("comparison", force=True)

X, species = datasets.load("iris")
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 3.9), layout="constrained")

fuzzy = KernelFuzzyCMeans(3, sigma=0.6, m=1.2, random_state=0).fit(X)  # the paper's setting
plots.cluster_map(X, fuzzy.labels_, confidence=fuzzy.memberships_.max(axis=1), ax=left)
left.set_title("Kernel fuzzy c-means: paler is less sure", loc="left")

plane = PCA(2).fit_transform(X)
spheres = SupportVectorClustering(n_clusters=3, nu=0.5).fit(plane)
plots.svc_contours(spheres, plane, ax=middle)
middle.set(xlabel="Principal component 1", ylabel="Component 2")
middle.set_title("Support vector clustering", loc="left")

plots.score_heatmap(result.settings.query("method == 'FCM-I-fs'"), "ari", ax=right)
right.set_title("Match to the species (ARI) by kernel width", loc="left")

figure.savefig("comparison/example.png", dpi=130)
