import warnings

import pytest

from kernelclust._utils import threads


@pytest.fixture(autouse=True)
def blas_threads_as_before():
    """scikit-learn's own limits are not safe beside other threads. A count that one test left at 1
    would make unrelated ones fail, so it is put back, and the warning names the test."""
    before = threads._thread_counts("blas")
    yield
    if threads._thread_counts("blas") != before:
        threads._set_blas_threads(before)
        warnings.warn("This test changed the number of BLAS threads.", stacklevel=1)
