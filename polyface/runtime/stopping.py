"""What a search had found when a timeout, a limit or Ctrl-C stopped it.

The exception gains a method `found_so_far`. It does its work only when it is called, so the stop itself is prompt.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from polyface.errors import DeadlineError, LimitError

Found = TypeVar("Found")
Result = TypeVar("Result")

STOPS = LimitError, DeadlineError, KeyboardInterrupt


def offer(stop: BaseException, so_far: Callable[[int | None], Any]) -> None:
    """Let a stop give what was found, or the simplest `most` of it."""
    vars(stop)["found_so_far"] = lambda most=None: so_far(most)


def offered(stop: BaseException) -> Callable[[int | None], Any] | None:
    """What gives the findings of a stopped search, if it has any."""
    return vars(stop).get("found_so_far")


def then(
    search: Callable[[], Found], finish: Callable[[Found], Result], if_stopped: Callable[[Found], Result] | None = None
) -> Result:
    """Apply `finish` to what a search finds. If it is stopped, that or else `if_stopped` applies to what it offers."""
    try:
        found = search()
    except STOPS as stop:
        if (so_far := offered(stop)) is not None:
            offer(stop, lambda most: (if_stopped or finish)(so_far(most)))
        raise
    return finish(found)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """A search inside the block is only a means, so its findings are not passed on."""
    try:
        yield
    except STOPS as stop:
        vars(stop).pop("found_so_far", None)
        raise
