"""What the compiled kernels share. Importing this imports numba, so do it only when a kernel is needed."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import intrinsic, register_jitable

from polyface.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the interpreter lock, and keep the code on disk if some folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return compiled


def subroutine(function: Function) -> Function:
    """A function that only kernels call. With no entry from Python, it compiles in a fraction of the time."""
    return register_jitable(error_model="numpy")(function)


def in_place(function: Function) -> Function:
    """A subroutine that makes no arrays. It counts no references either, so it compiles and runs faster."""
    return register_jitable(error_model="numpy", _nrt=False)(function)


def inlined(function: Function) -> Function:
    """An `in_place` subroutine so short that a call would cost more than its work."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS if that is set."""
    return numba.config.NUMBA_NUM_THREADS


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])
