"""The `assert` step."""

from collections.abc import Iterator, Mapping
from typing import Any

from lxml import etree
from msgspec.structs import replace

from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.bpel.model.process import Process
from tassa.contracts.messages.model import Message
from tassa.events.results import Assertion
from tassa.partners.endings import Ending, Unseen
from tassa.project.expressions.functions import ExpressionScope
from tassa.project.expressions.operators import number
from tassa.project.model.payloads import Pattern
from tassa.project.model.steps import AssertExpression, AssertInstance
from tassa.project.readers.assertions import variable_named, variable_shape
from tassa.project.yaml.reader import Node
from tassa.runner.case.context import StepContext
from tassa.runner.steps.expectations import check_of, compared
from tassa.runner.steps.step_values import StepRecord
from tassa.xml.copies import detached
from tassa.xml.parser import Element


def assert_expression(step: AssertExpression, context: StepContext) -> None:
    expression, problem = step.expression, ""
    if not expression.holds(context.scope):
        problem = ": ".join(filter(None, [f"{expression.text} is false", expression.operands(context.scope)]))
    context.log.checked(expression.text, step.place, problem)
    if problem:
        raise Ending("fail", problem)


def assert_instance(step: AssertInstance, context: StepContext) -> None:
    if step.process in context.session.hidden:
        raise Unseen(_subject(step))
    instance = _instance(step, context)
    if context.session.processes()[instance] in context.session.hidden:
        raise Unseen(_subject(step))
    process = context.scope.project.composition.processes[context.session.processes()[instance]]
    checks = [*_of_activities(step, context, instance, process), *_of_state(step, context, instance)]
    if step.variable:
        checks += _of_variable(step, step.variable, context, instance, process)
    context.log.asserts += checks
    if problems := [each.problem for each in checks if not each.passed]:
        why, activity = (
            context.session.explain(instance) if context.session.ending(instance) is None or step.state else ("", None)
        )
        raise Ending("fail", "; ".join(filter(None, [*problems, why])), None, activity)


def _subject(step: AssertInstance) -> str:
    if step.variable:
        return f"the variable {step.variable.text()}"
    if step.activity:
        return f"the activity {step.activity}"
    return f"the order of the activities {', '.join(step.activities)}" if step.activities else "the instance's state"


def _instance(step: AssertInstance, context: StepContext) -> int:
    session = context.session
    if step.instance:
        record = context.scope.value(step.instance.replace("-", "_"))
        if not isinstance(record, StepRecord) or (record.target.entry and record.about is None):
            raise Ending("error", f"the step {step.instance} is no exchange with a process, so it has no instance")
        found = record.about
    elif step.process:
        found = next((each for each, name in reversed(session.processes().items()) if name == step.process), None)
    elif session.last_call:
        found = session.last_call.instance
    else:
        raise Ending(
            "error", "no step has called a process yet, so there is no instance; move the assert after the call"
        )
    if found is None:
        why = f"{step.process} never started" if step.process else "none took the message"
        raise Ending("fail", f"there is no instance to check: {why}")
    return found


def _of_activities(step: AssertInstance, context: StepContext, instance: int, process: Process) -> Iterator[Assertion]:
    named = [*step.activities, *filter(None, [step.activity])]
    if not named:
        return
    for name in set(named) - {each.label for each in process.activities}:
        raise Ending("error", f"{process.name} has no activity '{name}'; say whose it is with `process` or `instance`")
    completed = context.session.completed(instance)
    if step.activity:
        count, wanted = completed.count(step.activity), number(step.count.value(context.scope)) if step.count else None
        held = count > 0 if wanted is None else count == wanted
        times = "at least once" if wanted is None else f"{wanted} time{'s' * (wanted != 1)}"
        problem = "" if held else f"the activity {step.activity}: expected it to complete {times}, got {count}"
        yield Assertion(f"{step.activity} completes {times}", step.place, held, problem)
    if step.activities:
        remaining = iter(completed)
        held, order = all(name in remaining for name in step.activities), ", ".join(step.activities)
        seen = ", ".join([name for name in completed if name in step.activities][:30]) or "none of them"
        yield check_of(f"in order: {order}", step.place, "" if held else f"expected the order {order}, got {seen}")


def _of_state(step: AssertInstance, context: StepContext, instance: int) -> Iterator[Assertion]:
    session = context.session.instances
    if step.state and session:
        held = (state := session.state(instance)) == step.state
        if held and state == "faulted":
            context.log.expected_faults |= context.session.called_by(instance)
        yield check_of(
            f"the instance is {step.state}",
            step.place,
            "" if held else f"the state: expected {step.state}, got {state}",
        )


def _of_variable(
    step: AssertInstance, name: Node, context: StepContext, instance: int, process: Process
) -> Iterator[Assertion]:
    variable, session = variable_named(name, process), context.session.instances
    assert session is not None
    alike = [each for each in session.variables(instance) if each.variable.name == variable.name]
    found = next(
        (each for each in alike if each.variable.scope == variable.scope),
        alike[0] if name.text() == variable.name and alike else None,
    )
    if found is None:
        yield Assertion(
            f"{name.text()} has a value", step.place, False, f"the variable {name.text()} was never written"
        )
        return
    parts = {variable.name if key == WHOLE else key: detached(part) for key, part in found.parts.items()}
    yield from judge_variable(step, name, variable, process, parts, context.scope)


def judge_variable(
    step: AssertInstance,
    name: Node,
    variable: Variable,
    process: Process,
    parts: Mapping[str, Element],
    scope: ExpressionScope,
) -> Iterator[Assertion]:
    """Checks a variable's parts, which it may move. One that is not a message has one part, under its own name."""
    if step.expect:
        pattern = Pattern(variable_shape(variable, process), step.expect)
        check = compared(f"{name.text()} as expected", step.place, pattern.differences(Message(parts), scope))
        yield check if check.passed else replace(check, problem=f"the variable {name.text()}: {check.problem}")
    context = next(iter(parts.values()))
    if variable.message_type and len(variable.message_type.parts) > 1:
        context = etree.Element("message")
        context.extend(parts.values())
    bound: dict[str, Any] = {f"{variable.name}.{key}": part for key, part in parts.items()} | {variable.name: context}
    for xpath in step.xpaths:
        problem = xpath.problem(context, scope, bound)
        yield Assertion(xpath.text, xpath.place, not problem, problem and f"the variable {name.text()}: {problem}")
