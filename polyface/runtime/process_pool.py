"""A pool of local processes that leaves none behind.

The pools of `multiprocessing` and loky keep helper processes for as long as the interpreter lives, and their workers
outlive a parent that is killed. Here a worker is a plain `subprocess` with a process group of its own, so Ctrl-C
reaches only the parent and one signal ends the worker with its children; it sends itself that signal when its pipe
closes. Tasks travel by cloudpickle, so lambdas and a notebook's functions work, and a script needs no main guard.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import IO, Any, TypeVar

import cloudpickle

from polyface.errors import InputError, LimitError

Result = TypeVar("Result")

_START = "import sys; sys.path[:] = sys.argv[1:]; from polyface.runtime.process_pool import _serve; _serve()"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
_ATTEMPTS = 2


class ProcessPool(Executor):
    """Up to `size` workers, started as they are needed. A task whose worker dies is tried once more."""

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)  # each waits on a worker of its own
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def submit(self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any) -> Future[Result]:
        try:
            task = cloudpickle.dumps((function, arguments, keywords))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"The function cannot be sent to another process: {error}.") from error
        return self._threads.submit(self._run, task)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers: after their tasks if `wait`, and otherwise at once."""
        self._threads.shutdown(wait, cancel_futures=cancel_futures or not wait)
        with self._lock:
            self._stopped = True
            workers, self._workers = list(self._workers.values()), {}
        for worker in workers:
            _kill_group(worker.pid)
        self._threads.shutdown()
        for worker in workers:
            _reap(worker)

    def _run(self, task: bytes) -> Any:
        for _ in range(_ATTEMPTS):
            worker = self._own_worker()
            assert worker.stdin is not None
            assert worker.stdout is not None
            try:
                _send(task, worker.stdin)
                reply = pickle.load(worker.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self._drop_own_worker()
                continue
            succeeded, outcome = pickle.loads(reply)
            if not succeeded:
                raise outcome
            return outcome
        raise LimitError(f"A task's worker died twice, last with status {worker.returncode}; is memory short?")

    def _own_worker(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise CancelledError
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-c", _START, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=_ONE_THREAD | os.environ,
                    start_new_session=True,
                )
            return self._workers[threading.get_ident()]

    def _drop_own_worker(self) -> None:
        with self._lock:
            if worker := self._workers.pop(threading.get_ident(), None):
                _kill_group(worker.pid)
                _reap(worker)


def _send(message: bytes, pipe: IO[bytes]) -> None:
    # Pickled once more as a frame, so that a message which fails to load does not spoil the pipe.
    pickle.dump(message, pipe)
    pipe.flush()


def _kill_group(leader: int) -> None:
    # macOS answers PermissionError for a group of which only a zombie is left.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _reap(worker: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), worker:
        pass  # leaving the block closes its pipes and waits for it


def _serve() -> None:
    # A task, or a program that it runs, may read and print, so the pipes move out of its way.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    while True:
        reply = _outcome(tasks.get())
        sys.stdout.flush()
        with contextlib.suppress(BrokenPipeError):  # the parent is gone, which the listener is about to learn
            _send(reply, replies)


def _listen(requests: IO[bytes], tasks: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        _kill_group(os.getpid())


def _outcome(task: bytes) -> bytes:
    try:
        function, arguments, keywords = pickle.loads(task)
        return cloudpickle.dumps((True, function(*arguments, **keywords)))
    except BaseException as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip())
        return cloudpickle.dumps((False, error))
