"""200 runs of 5 tenants through 3 workers on real PostgreSQL and Redis, while all that can fail does."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import dramatiq
import pytest
from django.db import connection

from tassa_platform.billing.models import Entry, Hold, Meter
from tassa_platform.runs import waking
from tassa_platform.runs.broker import make_broker
from tassa_platform.runs.lifecycle import start_run
from tassa_platform.runs.models import OPEN, Run, Shard, StoredCase
from tassa_platform.tenants.access import platform_in
from tests.platform.people import new_tenant
from tests.platform.runs.stories import greetings, revision_of, with_partner
from tests.platform.serving import MANAGE
from tests.servers import eventually, redis_server

RUNS, TENANTS, WORKERS, ROWS = 200, 5, 3, 4
NUMBERED_CALL = {"steps": [{"call": "partner.echo", "with": {"text": "${gen_int(1, 1000000000000)}"}}]}


class Workers:
    def __init__(self, environment, log):
        self.environment, self.log = environment, log
        self.processes = [self.start() for _ in range(WORKERS)]
        self.orphaned = {}

    def start(self):
        command = [sys.executable, MANAGE, "rundramatiq", "--threads", "2"]
        return subprocess.Popen(command, env=self.environment, stdout=self.log, stderr=self.log)

    def kill_a_busy_one(self):
        for process in self.processes:
            process.send_signal(signal.SIGSTOP)
            if held := Shard.objects.filter(status="running", worker__endswith=f":{process.pid}"):
                process.kill()
                process.wait()
                self.orphaned |= {shard.pk: time.time() for shard in held}
                self.processes[self.processes.index(process)] = self.start()
                return True
            process.send_signal(signal.SIGCONT)
        return False

    def stop(self):
        for process in self.processes:
            process.terminate()
        return [process.wait() for process in self.processes]


@pytest.fixture
def queue(settings):
    before = dramatiq.get_broker()
    with redis_server() as server:
        settings.REDIS_URL = server.url
        dramatiq.set_broker(make_broker())
        yield server
        dramatiq.set_broker(before)


@pytest.fixture
def workers(on_postgres, queue, settings, tmp_path):
    environment = {
        "DATABASE_URL": on_postgres.url,
        "REDIS_URL": queue.url,
        "TASSA_DATA_DIR": str(settings.DATA_DIR),
        "TASSA_ALLOWED_NETWORKS": "127.0.0.1",
        "PATH": os.environ["PATH"],
    }
    with (tmp_path / "workers.log").open("w") as log:
        started = Workers(environment, log)
        yield started
        started.stop()
    print((tmp_path / "workers.log").read_text()[-5000:])


@pytest.mark.chaos
def test_no_run_is_lost_stuck_doubled_or_charged_twice(on_postgres, queue, workers, partner, monkeypatch):
    actors = [platform_in(new_tenant(f"tenant-{number}")) for number in range(TENANTS)]
    document = with_partner(partner.url, tests={"greets": greetings(ROWS), "live": NUMBERED_CALL})
    revisions = [revision_of(actor, document) for actor in actors]
    chance, send = random.Random(0), waking._send
    monkeypatch.setattr(waking, "_send", lambda: [send() for _ in range(chance.choice([0, 1, 2]))])
    seeds = iter(range(RUNS))

    def submit(count):
        for _, seed in zip(range(count), seeds, strict=False):
            start_run(actors[seed % TENANTS], revisions[seed % TENANTS], seed=seed)

    def kill_a_worker_during_a_live_call():
        partner.answering.clear()
        heard = len(partner.heard)
        submit(10)
        eventually(lambda: len(partner.heard) >= heard + 2 * WORKERS, 120)
        assert workers.kill_a_busy_one()
        partner.answering.set()

    def kill_a_worker():
        eventually(lambda: submit(1) or workers.kill_a_busy_one())

    def restart_the_database():
        partner.answering.clear()
        heard = len(partner.heard)
        submit(10)
        eventually(lambda: len(partner.heard) > heard)
        connection.close()
        on_postgres.stop()
        partner.answering.set()  # so that results come while there is nowhere to store them
        on_postgres.start()

    flush = queue.client().flushall
    for fault in (
        kill_a_worker_during_a_live_call,
        flush,
        kill_a_worker,
        restart_the_database,
        queue.restart,
        kill_a_worker,
    ):
        fault()
        submit(20)
    submit(RUNS)
    flush()
    eventually(lambda: not Run.objects.filter(status__in=OPEN).exists(), 200)

    assert Counter(Run.objects.values_list("status", "total", "done")) == {("finished", ROWS + 1, ROWS + 1): RUNS}
    assert set(Counter(StoredCase.objects.values_list("run", "name")).values()) == {1}
    assert StoredCase.objects.count() == RUNS * (ROWS + 1)
    cut_short = StoredCase.objects.exclude(verdict="pass")
    assert cut_short
    assert all(case.name == "live" and "was not repeated" in case.reason for case in cut_short)
    assert set(Counter(partner.heard).values()) == {1}
    charges = Counter()
    for entry in Entry.objects.filter(meter=Meter.CASES):
        charges[entry.run_id] += entry.quantity
    assert charges == {str(run.pk): run.passed for run in Run.objects.all()}
    assert set(Counter(Entry.objects.filter(meter=Meter.WORKER_SECONDS).values_list("run_id")).values()) == {1}
    assert not Hold.objects.exists()
    assert workers.stop() == [0] * WORKERS
    ends = Shard.objects.filter(pk__in=workers.orphaned).values_list("pk", "run__finished")
    slowest = max(finished.timestamp() - workers.orphaned[pk] for pk, finished in ends)
    print(f"{len(workers.orphaned)} shards lost their worker; the slowest of their runs ended {slowest:.1f} s later")
