"""A pool of local processes that leaves none behind."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from polyface.errors import LimitError
from polyface.runtime.children import Child, ChildDiedError, packed

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
_ATTEMPTS = 2


class ProcessPool(Executor):
    """Up to `size` workers, started as they are needed. A task whose worker dies is tried once more."""

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)  # each waits on a worker of its own
        self._workers: dict[int, Child] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def submit(self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any) -> Future[Result]:
        return self._threads.submit(self._run, packed(partial(function, *arguments, **keywords)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers: after their tasks if `wait`, and otherwise at once."""
        self._threads.shutdown(wait, cancel_futures=cancel_futures or not wait)
        with self._lock:
            self._stopped = True
            workers, self._workers = list(self._workers.values()), {}
        with ExitStack() as ending:
            for worker in workers:
                ending.push(worker).kill()
            self._threads.shutdown()

    def _run(self, call: bytes) -> Any:
        for _ in range(_ATTEMPTS):
            worker = self._own_worker()
            try:
                return worker.run(call)
            except ChildDiedError:
                with self._lock:
                    if self._workers.pop(threading.get_ident(), None):
                        worker.__exit__()
        raise LimitError(f"A task's worker died twice, last with status {worker.returncode}; is memory short?")

    def _own_worker(self) -> Child:
        with self._lock:
            if self._stopped:
                raise CancelledError
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = Child(_ONE_THREAD | os.environ)
            return self._workers[threading.get_ident()]
