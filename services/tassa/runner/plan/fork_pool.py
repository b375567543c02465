"""Work spread over several cores.

The library's pools will not do: one hangs if a job is killed, and the other if it is ended while a job is sending.
"""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from tassa.bpel.functions.saxon.processor import saxon_has_started
from tassa.errors import ToolError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_LARGEST_CHUNK = 60


def spread(work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int) -> Iterator[_Result]:
    """Like `map`. Each job is a fork, so `work` must not need a thread that was started before, nor change anything."""
    if jobs < 2 or len(items) < 2 or saxon_has_started():
        # Not `map`, which would take a StopIteration from a defect in `work` for the end of the items.
        yield from (work(each) for each in items)
        return
    import multiprocessing

    forks, children, pipes = multiprocessing.get_context("fork"), [], []
    size = max(min(len(items) // (16 * jobs), _LARGEST_CHUNK), 1)

    def chunk_at(start: int) -> list[_Result]:
        return [work(each) for each in items[start : start + size]]

    try:
        for _ in range(min(jobs, len(items))):
            ours, theirs = forks.Pipe()
            pipes.append(ours)
            child = forks.Process(target=_job, args=(theirs, chunk_at), daemon=True)
            with theirs:
                child.start()
                children.append(child)
        yield from _in_order(pipes, range(0, len(items), size))
    finally:
        for child in children:
            child.kill()
            child.join()
        for pipe in pipes:
            pipe.close()


def _in_order(pipes: list[Connection], starts: range) -> Iterator[Any]:
    """The jobs' results, in order. A job gets its next chunk as it hands one in."""
    from multiprocessing.connection import wait

    waiting, done = iter(starts), dict[int, Any]()
    for pipe, start in zip(pipes, waiting, strict=False):
        pipe.send(start)
    for wanted in starts:
        while wanted not in done:
            ready = wait(pipes)
            for pipe in (each for each in pipes if each in ready):
                try:
                    start, done[start] = pipe.recv()
                    if (following := next(waiting, None)) is not None:
                        pipe.send(following)
                except (EOFError, OSError):
                    problem = "one of the jobs was killed, perhaps for lack of memory; try fewer --jobs"
                    raise ToolError(problem) from None
        if isinstance(chunk := done.pop(wanted), Exception):
            raise chunk
        yield from chunk


def _job(pipe: Connection, do: Callable[[int], list[Any]]) -> None:
    import traceback

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        start = pipe.recv()
        try:
            pipe.send((start, do(start)))
        except Exception as error:
            error.add_note(traceback.format_exc())
            pipe.send((start, error))


def _end_with_parent() -> None:
    """Ends this job when its parent ends, since a parent that is killed cannot do that."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
    os._exit(1)
