"""Work spread over several cores."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from tassa.errors import ToolError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_LARGEST_CHUNK = 200

#: Set before the fork, so that the children have the work without its being pickled.
_work: list[tuple[Callable[[Any], Any], Sequence[Any]]] = []


def spread(work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int) -> Iterator[_Result]:
    """Like `map`. Each job is a fork, so `work` must not need a thread that was started before, nor change anything."""
    if jobs < 2 or len(items) < 2:
        yield from map(work, items)
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    size = max(min(len(items) // (8 * jobs), _LARGEST_CHUNK), 1)
    before = set(multiprocessing.active_children())
    _work.append((work, items))
    forks = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(jobs, len(items)), forks, _follow_parent)
    try:
        for chunk in pool.map(_do, [slice(start, start + size) for start in range(0, len(items), size)]):
            yield from chunk
    except BrokenProcessPool:
        raise ToolError("one of the jobs was killed, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        _work.pop()
        pool.shutdown(wait=False, cancel_futures=True)
        for child in set(multiprocessing.active_children()) - before:
            child.kill()
            child.join()


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a job ends with it even if it is killed."""
    from multiprocessing import parent_process

    def outlive() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=outlive, daemon=True).start()


def _do(chunk: slice) -> list[Any]:
    work, items = _work[-1]
    return [work(item) for item in items[chunk]]
