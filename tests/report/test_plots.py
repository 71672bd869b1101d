import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.metrics import silhouette_samples

from kernelclust import SupportVectorClustering, plots
from kernelclust._utils.labels import numbered_like
from kernelclust.report._projection import project, project_bulk
from tests.inputs import BLOBS, WIDE_BLOBS, groups, normal

HALVES = groups(2, 40)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="svg")  # whatever a test drew must also render


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_two_columns_are_mapped_as_they_are_under_their_own_names(ax):
    plots.cluster_map(pd.DataFrame(BLOBS, columns=["$ a \\b $", "_"]), HALVES, ax=ax)
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), BLOBS)
    assert ax.get_xlabel() == "$ a \\b $"
    assert texts(ax.texts) == ["0", "1"]


def test_a_wide_map_does_not_depend_on_the_labels(ax):
    plots.cluster_map(WIDE_BLOBS, groups(3, 30), ax=ax)
    plots.cluster_map(WIDE_BLOBS, ["a", "b"] * 45, ax=ax)
    np.testing.assert_array_equal(*(points.get_offsets() for points in ax.collections))


def test_a_large_map_is_sampled_but_keeps_a_rare_cluster(ax):
    plots.cluster_map(normal(100_000, 1), np.arange(100_000) // 99_998, ax=ax)
    assert len(ax.collections[0].get_offsets()) < 5_100
    assert texts(ax.texts) == ["0", "1"]


def test_a_far_row_does_not_shrink_the_reports_map_to_a_dot():
    view = project_bulk(np.r_[BLOBS, [[1e6, 1e6]]])
    np.testing.assert_allclose(view.points[:-1], BLOBS)
    assert 13 < view.points[-1, 0] < 30
    assert view.caption.endswith("nearer than they are: 1.")


def test_the_silhouette_plot_draws_each_rows_value(ax):
    plots.silhouette(BLOBS, HALVES, ax=ax)
    expected = silhouette_samples(BLOBS, HALVES).reshape(2, 40)
    for patch, values in zip(ax.patches, expected, strict=True):
        np.testing.assert_allclose(patch.get_data().values, np.sort(values)[::-1])


def test_the_consensus_matrix_is_sorted_into_blocks(ax):
    labels = np.array([1, 0, 1, 0])
    plots.consensus_matrix(labels[:, None] == labels, labels, ax=ax)
    np.testing.assert_array_equal(ax.images[0].get_array(), np.kron(np.eye(2), np.ones((2, 2))))
    with pytest.raises(ValueError, match="square"):
        plots.consensus_matrix(np.eye(3), labels, ax=ax)


def test_each_contour_encloses_one_blob(ax):
    model = SupportVectorClustering(sigma=2.5).fit(BLOBS)
    plots.svc_contours(model, BLOBS, ax=ax)
    outline = ax.collections[2].get_paths()[0]
    assert len(outline.to_polygons()) == 2
    assert list(outline.contains_points([[0, 0], [5, 5], [10, 10]])) == [True, False, True]
    with pytest.raises(ValueError, match="two columns"):
        plots.svc_contours(model, WIDE_BLOBS, ax=ax)


def test_a_heat_map_shows_the_best_score_of_each_cell(ax):
    settings = pd.DataFrame(
        {"param_sigma": [1, 1, 2, 2, 2], "fuzziness": [1, 2, 1, 2, 2], "ari": [1, 2, 3, 4, 5]}
    )
    plots.score_heatmap(settings, ax=ax)
    assert texts(ax.texts) == ["2.00", "5.00", "1.00", "3.00"]


def test_partitions_that_agree_stand_together(ax):
    plots.agreement_matrix({"a": HALVES, "odd": [0, 1] * 40, "b": 1 - HALVES}, ax=ax)
    assert texts(ax.get_yticklabels())[1] != "odd"
    assert texts(ax.texts).count("1.00") == 5


def test_matching_clusters_get_one_colour():
    renumbered = numbered_like(np.array([0, 0, 0, 1, 1, 1]), np.array([2, 2, 0, 1, 1, -1]))
    assert list(renumbered) == [0, 0, 2, 1, 1, -1]


def test_sparse_rows_get_the_same_view_as_dense_ones():
    rows = np.maximum(WIDE_BLOBS, 0)
    ours, plain = project(sparse.csr_array(rows)), project(rows)
    np.testing.assert_allclose(ours.points[:, 0], plain.points[:, 0], atol=1e-6)
    assert ours.axes[0] == plain.axes[0]
    assert not project(sparse.csr_array(np.ones((9, 5)))).points.any()
