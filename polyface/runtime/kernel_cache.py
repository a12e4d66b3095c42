"""Compiled kernels on disk, each under a digest of all the code and constants that went into it.

numba's own cache watches only a kernel's file, so it runs stale code when a subroutine elsewhere changes. Its index
can also give one signature the code of another when two processes compile at once. Here there is no index.
"""

import contextlib
import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from numba.core.typing import templates

from polyface.errors import InputError
from polyface.runtime.files import written_whole
from polyface.runtime.fingerprints import UnknowableError, Verbatim, fingerprint


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's choice of a folder and its way of storing code, with one file for each kernel and signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, scipy.linalg too. Stored code needs only the allocator.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> str:
        versions = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag
        return repr((signature, codegen.magic_tuple(), versions, numba.config.BOUNDSCHECK, numba.config.OPT))


class _Files:
    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._function = function
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"

    @cached_property
    def _digest(self) -> str:
        """Worked out at the first call, when the functions further down the kernel's module exist too."""
        try:
            return fingerprint(self._function, _compiled_from, follow_polyface=True)
        except UnknowableError as reason:
            raise TypeError(f"The kernel {self._stem} cannot be cached, because {reason}.") from None

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._stem}.{self._digest}.{hashlib.sha256(key.encode()).hexdigest()[:12]}.nbc"

    def load(self, key: str) -> Any:
        try:
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))  # zlib's checksum finds any damage
        except (OSError, zlib.error):
            _tell_a_terminal()
            return None

    def save(self, key: str, compiled: Any) -> None:
        with contextlib.suppress(OSError, InputError):  # a full disk costs only the next run's time
            # The closures of one function share a stem, so another digest does not show that a file is stale.
            for stale in () if self._function.__closure__ else self._folder.glob(f"{self._stem}.*.nbc"):
                if self._digest not in stale.name:
                    stale.unlink(missing_ok=True)
            with written_whole(self._path(key)) as draft:
                draft.write_bytes(zlib.compress(serialize.dumps(compiled), 1))


@cache
def _tell_a_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("polyface is compiling its fast routines. That takes some seconds, and is done once.", file=sys.stderr)


def _compiled_from(value: Any) -> Any:
    """What numba reads when it compiles a use of this value."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        return [value.py_func, value.targetoptions, value.locals]
    if isinstance(value, numba.core.extending._Intrinsic):
        return [value._defn]
    if isinstance(value, FunctionType) and (overloads := _overloads_of(value)):
        return [value.__code__, *overloads]
    if type(value).__module__.partition(".")[0] in ("numba", "llvmlite") and not isinstance(value, type):
        return Verbatim(str(value))
    return value


def _overloads_of(function: Callable[..., Any]) -> list[Any]:
    """The implementations that `overload` or `register_jitable` has registered for a function, with their options."""
    if function.__module__.partition(".")[0] in ("numba", "numpy"):
        return []
    return [
        [template._jit_options, _implementation(template._overload_func, function)]
        for registered, kind in templates.builtin_registry.globals
        if registered is function
        for template in kind.templates
    ]


def _implementation(chooser: Callable[..., Any], function: Any) -> Any:
    if not chooser.__module__.startswith("numba"):
        return chooser
    # `register_jitable` compiles the function itself. A copy is not registered, so it is described by its code.
    return FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
