"""forEach, serial and parallel, with its completion condition (WS-BPEL 2.0 §11.7)."""

import math
from collections.abc import Callable

from lxml import etree

from tassa.bpel.model.activities import ForEach
from tassa.bpel.model.declarations import WHOLE, BpelExpression
from tassa.bpel.model.thrown import standard_fault
from tassa.engines.embedded.activities.scopes import CompiledScope
from tassa.engines.embedded.runtime.frames import Perform, ScopeFrame
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, TaskGroup
from tassa.engines.embedded.xpath.expressions import CompiledExpression
from tassa.xml.values import as_number, as_string


class _BranchCount:
    """Counts the branches that have ended against the completion condition."""

    def __init__(self, total: int, needed: int | None) -> None:
        if needed is not None and needed > total:
            raise standard_fault("invalidBranchCondition", f"{needed} branches are to complete, of only {total}")
        self.remaining = total
        self.needed = needed

    @property
    def met(self) -> bool:
        return self.needed == 0

    def ended(self, counts: bool) -> None:
        self.remaining -= 1
        if self.needed:
            self.needed -= counts
            if self.needed > self.remaining:
                reason = f"{self.needed} more branches must succeed, and {self.remaining} are left"
                raise standard_fault("completionConditionFailure", reason)


def compile_for_each(activity: ForEach, program: Program) -> Perform:
    start, final = _unsigned(activity.start, program), _unsigned(activity.final, program)
    needed = _unsigned(activity.branches, program) if activity.branches else None
    scope = CompiledScope(activity.body, program, own_exchange=activity.parallel)

    def branch(outer: ScopeFrame, value: int, progress: _BranchCount, group: TaskGroup | None) -> Run:
        frame = scope.enter(outer)
        counter = etree.Element(activity.counter.name)
        counter.text = str(value)
        frame.write(activity.counter, {WHOLE: counter})
        yield from scope.run_entered(frame)
        progress.ended(frame.succeeded or not activity.successful_only)
        if group and progress.met:
            group.stop()

    def perform(frame: ScopeFrame) -> Run:
        values = range(start(frame), final(frame) + 1)
        count = needed(frame) if needed else None
        if count is not None and program.behaviour.late_completion_condition:
            if not values:
                return
            values = values if count else values[:1]
            count = count or None
        if count and count == len(values) and program.behaviour.refuses_all_branches:
            raise standard_fault("invalidBranchCondition", f"all {count} branches are to complete, which ODE refuses")
        progress = _BranchCount(len(values), count)
        if progress.met:
            return
        if not activity.parallel or program.behaviour.serial_for_each:
            for value in values:
                yield from branch(frame, value, progress, None)
                if progress.met:
                    return
            return
        if 2 * len(values) > frame.instance.budget.left:  # each is a scope and at least one activity
            raise frame.instance.budget.exhausted(activity.place)
        group = TaskGroup(frame.instance.loop)
        for value in values:
            group.spawn(branch(frame, value, progress, group))
        yield from group.join()

    return perform


def _unsigned(expression: BpelExpression, program: Program) -> Callable[[ScopeFrame], int]:
    compiled = CompiledExpression(expression, program)

    def evaluate(frame: ScopeFrame) -> int:
        value = compiled.evaluate(frame)
        number = as_number(value)
        if program.behaviour.truncates_counters and isinstance(value, float) and math.isfinite(value):
            number = float(int(value))
        if not ForEach.is_count(number):
            reason = f"'{expression.text}' gives '{as_string(value)}', which is not an xsd:unsignedInt"
            raise standard_fault("invalidExpressionValue", reason)
        return int(number)

    return evaluate
