"""Runs a plan on this machine."""

import functools
from collections.abc import Iterator, Sequence

from msgspec import structs

from tassa.events.results import CaseResult
from tassa.events.trace import TraceEvent
from tassa.runner.planning import Batch
from tassa.runner.running import Runner
from tassa.runner.spreading import spread


def execute(runner: Runner, batches: Sequence[Batch], jobs: int = 1) -> Iterator[CaseResult]:
    """With several jobs, the cases that listen on a fixed port come last, on threads that share that port."""
    if jobs < 2 or runner.engine.real_time or runner.snapshots.accepting:
        for batch in batches:
            yield from runner.run(batch)
        return
    apart = [each for each in batches if not each.ports]
    for results in spread(lambda batch: list(map(_compact, runner.run(batch))), apart, jobs):
        yield from results
    if listening := [each for each in batches if each.ports]:
        yield from _overlapping(runner, listening, 1 if runner.project.composition.processes else jobs)


def _compact(case: CaseResult) -> CaseResult:
    """The rows of a table have most events in common, and pickle sends a job's one copy of each only once."""
    return structs.replace(case, trace=tuple(map(_first_equal, case.trace)))


@functools.lru_cache(maxsize=2048)
def _first_equal(event: TraceEvent) -> TraceEvent:
    return event


def _overlapping(runner: Runner, batches: Sequence[Batch], threads: int) -> Iterator[CaseResult]:
    # After Ctrl-C, Python would wait for the threads of concurrent.futures, each to the end of its case.
    from multiprocessing.pool import ThreadPool

    with ThreadPool(threads) as pool:
        for results in pool.imap(lambda batch: list(runner.run(batch)), batches):
            yield from results
