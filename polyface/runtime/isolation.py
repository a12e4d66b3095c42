"""Long library calls in a child process, where the deadline and Ctrl-C can stop them.

cdd and FLINT hold the interpreter until they finish. The child is a plain `subprocess`, because the workers of a
process pool may not start `multiprocessing` children.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, TypeVar

from polyface import limits
from polyface.errors import LimitError

Result = TypeVar("Result")

_in_a_child = ContextVar("polyface.in_a_child", default=False)
_POLL_SECONDS = 0.1
_START = "import sys; sys.path[:] = sys.argv[1:]; from polyface.runtime.isolation import _serve; _serve()"


def run_in_child(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call an importable function in a child process, under the size limits in force. Starting one takes 0.1 s."""
    if _in_a_child.get():
        return function(*arguments)  # this process can be killed already, and a grandchild would outlive it
    with tempfile.TemporaryFile() as request:
        pickle.dump((function, arguments, asdict(limits.current())), request)
        request.seek(0)
        with subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path], stdin=request, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as child:
            try:
                reply, complaint = _wait_for(child)
            finally:
                child.kill()
                child.wait()
    if child.returncode:
        last_words = complaint.decode(errors="replace").strip()[-200:]
        raise LimitError(f"The computation died with status {child.returncode}; is memory short? {last_words}")
    succeeded, outcome = pickle.loads(reply)
    if not succeeded:
        raise outcome
    return outcome


def _wait_for(child: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
    while True:
        try:
            return child.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            limits.checkpoint()


def _serve() -> None:
    _in_a_child.set(True)
    # C libraries print to standard output, so the reply gets the pipe to itself.
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)
        function, arguments, sizes = pickle.load(sys.stdin.buffer)
        try:
            with limits.limited(**sizes):
                outcome = True, function(*arguments)
        except Exception as error:
            outcome = False, error
        pickle.dump(outcome, reply)
