"""A run's end, which happens once."""

import uuid

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from msgspec.structs import replace

from tassa.events.results import RunResult, Verdict
from tassa_platform.billing.admission import release
from tassa_platform.runs.claiming import lock_run
from tassa_platform.runs.models import OPEN, Record, Run, Shard, Status
from tassa_platform.runs.packing import pack
from tassa_platform.runs.results import run_result
from tassa_platform.runs.signals import run_finished


def ripe_runs() -> QuerySet[Run]:
    """Those that have no shard left to run."""
    return Run.objects.filter(~Exists(Shard.objects.filter(run=OuterRef("pk"), status__in=OPEN)), status__in=OPEN)


def finish_if_ripe(run_id: uuid.UUID) -> None:
    """Reading every result takes time, so it is done with no lock held. Whoever gets there second changes nothing."""
    ripe = ripe_runs().filter(pk=run_id).first()
    if ripe is None:
        return
    result = run_result(ripe)
    with transaction.atomic():
        run = lock_run(run_id)
        if run is None or not run.is_open:
            return
        Record.objects.filter(run=run).update(conclusion=pack(replace(result, cases=())))
        run.verdict = _verdict(result)
        run.exit_status = result.exit_status
        if result.coverage.activities:
            run.coverage = 100 * result.coverage.covered_activities / result.coverage.activities
        end(run, Status.FINISHED)


def end(run: Run, status: Status) -> None:
    """With the run locked."""
    run.status = status
    run.finished = timezone.now()
    run.save()
    run_finished.send(Run, run=run)
    release(run.tenant, run.hold)


def _verdict(result: RunResult) -> Verdict:
    if result.exit_status == 0:
        return "pass"
    if result.exit_status != 1:
        return "error"
    return "inconclusive" if result.summary.inconclusive and not (result.summary.fail or result.problems) else "fail"
