"""Catching warnings touches one thread, and leaves the filters as they were."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelclust._utils.threads import parallel_map, thread_count
from kernelclust._warnings import CollapseWarning, ignored_warnings, recorded_warnings


def warn(text, category=UserWarning):
    warnings.warn(text, category, stacklevel=1)


def test_blocks_that_overlap_in_two_threads_keep_apart(recwarn):
    before, show, meeting = list(warnings.filters), warnings.showwarning, threading.Barrier(2)

    def record():
        meeting.wait()
        with recorded_warnings() as texts:
            meeting.wait()
            meeting.wait()
            warn("recorded")
        return texts

    with ThreadPoolExecutor(2) as pool:
        with ignored_warnings():  # the first in is the first out
            other = pool.submit(record)
            meeting.wait()
            meeting.wait()
            warn("ignored")
            pool.submit(warn, "of a third thread").result()
        meeting.wait()
        assert other.result() == ["recorded"]
    assert [str(warning.message) for warning in recwarn] == ["of a third thread", "recorded"]
    assert (warnings.filters, warnings.showwarning) == (before, show)


@pytest.mark.filterwarnings("error")
def test_the_innermost_block_takes_its_own_categories_only():
    with ignored_warnings(UserWarning):
        with recorded_warnings() as texts, ignored_warnings(CollapseWarning):
            warn("ignored", CollapseWarning)
            warn("recorded")
        with pytest.raises(RuntimeWarning):
            warn("of another kind", RuntimeWarning)
    assert texts == ["recorded"]


@pytest.mark.skipif(thread_count() < 2, reason="needs two cores")
def test_tasks_share_the_block_of_their_caller():
    meeting = threading.Barrier(2, timeout=60)
    with pytest.warns(UserWarning), recorded_warnings() as texts:
        parallel_map(lambda text: (meeting.wait(), warn(text)), "ab")
    assert sorted(texts) == ["a", "b"]
