import pytest
from sklearn.cluster import KMeans

import kernelclust
from tests.inputs import BLOBS, groups

CLASSES = groups(2, 40)


class Broken(KMeans):
    def fit(self, X, y=None, sample_weight=None):
        raise RuntimeError("<b>no luck</b>")


@pytest.fixture(scope="module")
def result():
    return kernelclust.compare(BLOBS, CLASSES, methods=[Broken(), "Ward", "K-means"], repeats=2)


def test_a_failed_method_shows_its_reason_and_the_rest_stand(result):
    report = kernelclust.comparison_report(result, BLOBS, CLASSES)
    assert report.summary["verdict"]["headline"] == "Ward and K-means share the lead"
    assert report.summary["datasets"][0]["methods"][-1]["ari"] is None
    assert "<b>no luck</b>" in str(report)
    assert "&lt;b&gt;no luck" in report.html


def test_other_rows_than_were_compared_are_refused(result):
    with pytest.raises(ValueError, match="what compare was given"):
        kernelclust.comparison_report(result, BLOBS[:10])
