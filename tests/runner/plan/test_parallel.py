import multiprocessing
import os
import signal

import pytest

from tassa.errors import InputError, Place, ToolError
from tassa.runner.plan.fork_pool import spread


@pytest.fixture(autouse=True)
def real_forks(monkeypatch):
    """An earlier test may have started Saxon, which these jobs do not use."""
    monkeypatch.setattr("tassa.runner.plan.fork_pool.saxon_has_started", lambda: False)


@pytest.mark.parametrize(("count", "jobs"), [(0, 2), (2, 5), (7, 2), (5000, 3)])
def test_the_results_come_in_the_order_of_the_items(count, jobs):
    assert list(spread(lambda item: item * 2, range(count), jobs)) == [item * 2 for item in range(count)]


def test_each_job_is_a_process_of_its_own():
    assert len(set(spread(lambda item: os.getpid(), range(3), 3)) - {os.getpid()}) == 3


def test_an_error_in_a_job_is_raised_in_its_turn():
    def work(item):
        if item == 3:
            raise InputError("wrong", Place("a.yaml", 3))
        return item

    seen = []
    with pytest.raises(InputError, match=r"a\.yaml:3: wrong"):
        seen.extend(spread(work, range(6), 2))
    assert seen == [0, 1, 2]


def test_a_job_that_is_killed_is_an_error_and_no_hang():
    with pytest.raises(ToolError, match="killed"):
        list(spread(lambda item: item == 3 and os.kill(os.getpid(), signal.SIGKILL), range(6), 2))


def test_jobs_end_with_their_reader_even_while_they_send():
    before = multiprocessing.active_children()
    results = spread(lambda item: bytes(2_000_000), range(10), 2)
    next(results)
    results.close()
    assert multiprocessing.active_children() == before
