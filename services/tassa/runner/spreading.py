"""Work spread over several cores."""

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
    import signal
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    size = max(min(len(items) // (8 * jobs), _LARGEST_CHUNK), 1)
    before = set(multiprocessing.active_children())
    _work.append((work, items))
    forks = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(jobs, len(items)), forks, signal.signal, (signal.SIGINT, signal.SIG_IGN))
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


def _do(chunk: slice) -> list[Any]:
    work, items = _work[-1]
    return [work(item) for item in items[chunk]]
