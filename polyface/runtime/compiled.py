"""What the compiled kernels share. Importing this imports numba, so do it only when a kernel is needed."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable

from polyface.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_kept_alive: list[Any] = []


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


@functools.cache
def entry_point(function: Callable[..., int]) -> int:
    """Compile a function of 64-bit integers by itself, and return the address that `call` takes.

    A subroutine is optimised again inside each of its callers, which for a large one costs seconds. This is not.
    """
    arguments = (numba.int64,) * function.__code__.co_argcount
    compiled = CFunc(function, (arguments, numba.int64), locals={}, options={"error_model": "numpy", "_nrt": False})
    with contextlib.suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    compiled.compile()
    _kept_alive.append(compiled)
    return compiled.address


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """Call an `entry_point` with a tuple of integers."""

    def build(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        word = ir.IntType(64)
        function = builder.inttoptr(given[0], ir.FunctionType(word, [word] * len(arguments)).as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, given[1]))

    return numba.int64(numba.int64, numba.types.UniTuple(numba.int64, len(arguments))), build


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS if that is set."""
    return numba.config.NUMBA_NUM_THREADS


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any) -> Any:
    """Ask the processor to fetch the start of a matrix's row, which will soon be needed."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, given[0])
        offset = builder.mul(given[1], builder.extract_value(array.strides, 0))
        address = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, keep near, and as data

    return numba.void(matrix, numba.int64), build
