"""Work on all the local cores. The kernels hold no interpreter lock, so threads will do, and they share scores."""

import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from polyface import limits
from polyface.runtime.compiled import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, executor: Executor | None = None
) -> list[Result]:
    """Each item's result, in order, from local threads or from an executor, under the limits in force."""
    if executor is not None:
        from polyface.runtime.executors import completed

        found = {at: result for (at, _), result in completed(executor, lambda one: function(one[1]), enumerate(items))}
        return [found[at] for at in range(len(items))]
    if len(items) < 2 or thread_count() == 1:
        return [function(item) for item in limits.track(items, description)]
    pool = ThreadPoolExecutor(thread_count())
    try:
        futures = [pool.submit(contextvars.copy_context().run, function, item) for item in items]
        return [future.result() for future in limits.track(futures, description)]
    finally:
        pool.shutdown(cancel_futures=True)
