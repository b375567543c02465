"""Turning the time into ticks. A tick, its run and the next due time are one transaction, so each fires once."""

import logging
from datetime import datetime
from uuid import UUID

from django.db import DatabaseError, transaction
from django.utils import timezone

from tassa.errors import TassaError
from tassa.runner.planning import Selection
from tassa_platform.operations.logs import log_context
from tassa_platform.runs.lifecycle import start_run
from tassa_platform.runs.packing import column_text
from tassa_platform.schedules import monitoring
from tassa_platform.schedules.models import Schedule, Tick
from tassa_platform.tenants.access import platform_in

log = logging.getLogger(__name__)


def fire_due() -> None:
    due = Schedule.objects.filter(next_due__lte=timezone.now()).order_by("next_due")
    for schedule_id in list(due.values_list("pk", flat=True)):
        fire(schedule_id, timezone.now())


@transaction.atomic
def fire(schedule_id: UUID, now: datetime) -> Tick | None:
    """Times that passed while no scheduler ran make one tick between them."""
    schedules = Schedule.objects.select_for_update(skip_locked=True)
    schedule = schedules.filter(pk=schedule_id, next_due__lte=now).first()
    if schedule is None or schedule.next_due is None:
        return None
    tick = Tick(tenant=schedule.tenant, schedule=schedule, due=schedule.next_due)
    with log_context(tenant=schedule.tenant.slug, schedule=schedule.pk):
        monitoring.judge_ended(schedule)
        if schedule.ticks.filter(outcome=Tick.Outcome.RUNNING).exists():
            tick.outcome, tick.reason = Tick.Outcome.SKIPPED, "the previous run had not ended"
        else:
            _start(schedule, tick)
        tick.save()
        monitoring.note_verdict(schedule, tick)
    schedule.next_due = schedule.due_after(now)
    schedule.save(update_fields=["next_due"])
    return tick


def _start(schedule: Schedule, tick: Tick) -> None:
    """A schedule that cannot start has the verdict `error`: a monitor must not fall silent on its last pass."""
    actor = platform_in(schedule.tenant, f"schedule {schedule.name}")
    selection = Selection(sets=(schedule.set_name,))
    try:
        with transaction.atomic():
            tick.run = start_run(actor, schedule.project.head, selection, engine=schedule.engine, origin="schedule")
    except TassaError as error:
        tick.outcome, tick.reason = Tick.Outcome.ERROR, column_text(f"the run could not start: {error}")
    except DatabaseError:
        raise  # the tick stays due
    except Exception:
        log.exception("A schedule could not start its run")
        tick.outcome, tick.reason = Tick.Outcome.ERROR, "the run could not start, through a fault of the platform"
