"""Sequence, flow, if and the two conditional loops."""

from collections.abc import Callable

from tassa.bpel.model.activities import Flow, If, Invoke, Loop, Scope, Sequence, While
from tassa.bpel.model.thrown import ProcessFault
from tassa.engines.embedded.activities.links import eliminate
from tassa.engines.embedded.activities.lost_links import sequence_that_loses_links
from tassa.engines.embedded.runtime.activity_wrapper import take_branch
from tassa.engines.embedded.runtime.frames import LinkSlot, Perform, ScopeFrame, Step
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, TaskGroup, Terminated
from tassa.engines.embedded.xpath.expressions import compile_condition


def compile_sequence(activity: Sequence, program: Program) -> Perform:
    if program.behaviour.sequence_loses_links and program.leaving(*activity.children):
        return sequence_that_loses_links(activity, program)
    steps = [program.step(child) for child in activity.activities]

    def perform(frame: ScopeFrame) -> Run:
        for step in steps:
            yield from step(frame)

    return perform


def compile_flow(activity: Flow, program: Program) -> Perform:
    steps = [program.step(child) for child in activity.activities]

    def perform(frame: ScopeFrame) -> Run:
        if activity.links:
            outer, frame = frame, ScopeFrame(frame.instance, frame)
            frame.installed = outer.installed
            frame.links = {link: LinkSlot(frame.instance.loop.runs) for link in activity.links}
        group = TaskGroup(frame.instance.loop)
        for step in steps:
            group.spawn(step(frame))
        return group.join()

    return perform


def compile_if(activity: If, program: Program) -> Perform:
    leaving = program.leaving(*activity.children)
    arms = [
        (
            compile_condition(arm.condition, program) if arm.condition else None,
            program.step(arm.body) if arm.body else None,
            arm.branch,
            [link for link in leaving if link not in program.leaving(arm.body)],
        )
        for arm in activity.arms
    ]

    def perform(frame: ScopeFrame) -> Run | None:
        for condition, body, branch, dead in arms:
            if condition is None or condition(frame):
                take_branch(frame, branch)
                eliminate(frame, dead)
                return body(frame) if body else None
        return None

    return perform


def compile_loop(activity: Loop, program: Program) -> Perform:
    """A <while>, or a <repeatUntil>, which runs its body first and goes on while its condition is false."""
    condition, body = compile_condition(activity.condition, program), program.step(activity.body)
    is_while = isinstance(activity, While)
    if is_while and program.behaviour.while_forgets_earlier_rounds and _has_compensation(activity):
        return _forgetful_while(activity, condition, body)

    def perform(frame: ScopeFrame) -> Run:
        if not is_while:
            yield from body(frame)
        while condition(frame) == is_while:
            take_branch(frame, activity.again)
            yield from body(frame)
        take_branch(frame, activity.done)

    return perform


def _has_compensation(loop: Loop) -> bool:
    return any(isinstance(each, Scope | Invoke) and each.compensation for each in loop.walk())


def _forgetful_while(loop: Loop, condition: Callable[[ScopeFrame], bool], body: Step) -> Perform:
    """A <while> that, if its body faults or is terminated, keeps only that round's scopes for compensation."""

    def perform(outer: ScopeFrame) -> Run:
        frame = ScopeFrame(outer.instance, outer)
        try:
            while condition(frame):
                take_branch(frame, loop.again)
                earlier = len(frame.installed)
                try:
                    yield from body(frame)
                except (ProcessFault, Terminated):
                    del frame.installed[:earlier]
                    raise
            take_branch(frame, loop.done)
        finally:
            outer.installed.extend(frame.installed)

    return perform
