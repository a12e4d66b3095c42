"""Holding BLAS to one thread. The matrices here are small, and on a busy machine threads mostly wait for each other."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """For a block or, as a decorator, for a function. The caller's setting comes back afterwards."""
    with _libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


@functools.cache
def _libraries(_with_scipy: bool) -> Any:
    """The loaded libraries, which are slow to find. SciPy brings a BLAS of its own, so they are found again then."""
    return ThreadpoolController()
