"""The cores, or the Dask cluster, that a command runs on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None, scheduler: str | None = None) -> Iterator[None]:
    """Enter it after the numerical libraries are imported: it limits those that are loaded."""
    import pyarrow
    from threadpoolctl import threadpool_limits

    from kernelclust._utils.threads import pool_limit

    with ExitStack() as stack:
        if jobs is not None:
            stack.enter_context(threadpool_limits(jobs))
            stack.enter_context(pool_limit(jobs))
            stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
            pyarrow.set_cpu_count(jobs)
        if scheduler is not None:
            try:
                from distributed import Client
            except ImportError:
                raise ValueError("--scheduler needs: pip install 'kernelclust[dask]'") from None
            stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS))
        yield


@contextmanager
def fits_on(scheduler: str | None) -> Iterator[None]:
    """Within `workers`, send the repeated fits to its Dask cluster, if it has one."""
    import joblib

    with ExitStack() as stack:
        if scheduler is not None:
            backend = stack.enter_context(joblib.parallel_config(backend="dask"))["backend"]
            # joblib would keep the tasks here if the cluster had a single thread.
            n_threads = max(2, backend.effective_n_jobs(-1))
            backend.effective_n_jobs = lambda n_jobs: n_threads
        yield
