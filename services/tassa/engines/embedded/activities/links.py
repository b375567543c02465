"""Links, join conditions and dead-path elimination (WS-BPEL 2.0 §11.6)."""

import contextlib
from collections.abc import Iterable

from tassa.bpel.model.activities import Activity
from tassa.bpel.model.declarations import Link
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.engines.embedded.activities.lost_links import lost_among, reach_target
from tassa.engines.embedded.runtime.activity_wrapper import take_branch
from tassa.engines.embedded.runtime.frames import LinkSlot, ScopeFrame, Step
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, Terminated, resume_all
from tassa.engines.embedded.xpath.expressions import compile_condition, compile_join
from tassa.engines.protocol import InstanceWait
from tassa.events.trace import ActivityRef, ActivitySkipped


def with_links(activity: Activity, inner: Step, program: Program) -> Step:
    # A template moves an activity's links to what it wraps around it.
    ref = next((each.ref for each in activity.walk() if each.ref), None)
    targets, leaving = activity.targets, program.leaving(activity)
    join = compile_join(activity.join, program) if activity.join else lambda statuses: any(statuses.values())
    sources = [
        (each, compile_condition(each.condition, program) if each.condition else None) for each in activity.sources
    ]

    def set_sources(frame: ScopeFrame) -> None:
        for source, condition in sources:
            status = condition(frame) if condition else True
            take_branch(frame, source.branches[not status])
            _set(frame, source.link, status)

    def step(frame: ScopeFrame) -> Run:
        instance = frame.instance
        try:
            if targets:
                if program.behaviour.sequence_loses_links:
                    reach_target(frame, targets)
                yield from await_links(frame, targets, ref)
                if not join({link.name: bool(frame.link(link).status) for link in targets}):
                    if not activity.suppress_join_failure:
                        reason = f"the join condition is false, and is not suppressed{lost_among(frame, targets)}"
                        raise standard_fault("joinFailure", reason)
                    if ref:
                        instance.emit(ActivitySkipped(instance.scheduler.now, instance.id, ref))
                    eliminate(frame, leaving)
                    return
            try:
                yield from inner(frame)
            except Terminated:
                if program.behaviour.terminated_activity_sets_links:
                    with contextlib.suppress(ProcessFault):  # the fault that terminated it came first
                        set_sources(frame)
                raise
            set_sources(frame)
        except ProcessFault as fault:
            instance.report(fault, ref, frame)
            raise

    return step


def await_links(frame: ScopeFrame, links: Iterable[Link], ref: ActivityRef | None) -> Run:
    for link in links:
        slot = frame.link(link)
        if slot.status is None:
            yield from frame.instance.loop.wait_among(
                slot.waiting, InstanceWait(ref, f"the link '{link.name}'", "branch")
            )


def eliminate(frame: ScopeFrame, links: Iterable[Link]) -> None:
    """These links' sources will not run any more, so those that have no status yet become false."""
    for link in links:
        _set(frame, link, False)


def publish(slot: LinkSlot, status: bool) -> None:
    if slot.status is None:
        slot.status = status
        resume_all(slot.waiting)


def _set(frame: ScopeFrame, link: Link, status: bool) -> None:
    slot = frame.link(link)
    if frame.isolation and link in frame.isolation.leaving:
        frame.isolation.withheld.append((slot, status))
    elif slot.status is None:
        _note_departure(frame, link)
        publish(slot, status)


def _note_departure(frame: ScopeFrame, link: Link) -> None:
    """What follows the link depends on each scope that it leaves, and must be compensated before them (§12.5.2)."""
    while frame.parent and link not in frame.links:
        if frame.linked_at is None:
            frame.linked_at = next(frame.instance.counter)
        frame = frame.parent
