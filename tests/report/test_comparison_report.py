import re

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


def test_a_comparison_in_which_every_method_failed_still_shows_why():
    failed = kernelclust.compare(["iris", "lung"], methods=[Broken()], repeats=1)
    for text in (str(failed), failed.to_markdown(), failed.to_latex()):
        assert "no luck" in text


def test_other_rows_than_were_compared_are_refused(result):
    with pytest.raises(ValueError, match="what compare was given"):
        kernelclust.comparison_report(result, BLOBS[:10])


def test_every_form_of_a_comparison_shows_the_same_cells(result):
    report = kernelclust.comparison_report(result, BLOBS, CLASSES)
    shown = result.display().loc["Tuned on the labels, as in the paper (k=2)"]
    cells = shown[shown["Method"] == "Ward"].iloc[0][
        ["#", "Method", "ARI", "Errors", "NMI", "Entropy", "Accuracy"]
    ]
    assert list(cells[:4]) == ["1", "Ward", "1.000±.00", "0.0±0.0"]
    for text in (str(result), str(report)):
        assert " ".join(cells) in " ".join(text.split())
    assert " | ".join(cells) in result.to_markdown()
    assert " & ".join(cells).replace("±", r"$\pm$") in result.to_latex()
    assert " ".join(cells) in " ".join(re.sub("<[^>]*>", " ", report.html).split())
