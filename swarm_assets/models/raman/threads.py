"""Keeping linear algebra to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy and SciPy each have a pool, and in a fit that alternates they wait on each other."""
    # Only a library that is loaded can be limited.
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1, "blas"):
        yield
