"""The basic activities that involve no message and no copy."""

from collections.abc import Callable

from tassa.bpel.model.activities import Activity, Alarm, Exit, Throw, Wait
from tassa.bpel.model.declarations import BpelExpression
from tassa.bpel.model.thrown import FaultData, ProcessFault, standard_fault
from tassa.bpel.server_variables import refuse_server_variables
from tassa.bpel.times import after
from tassa.engines import protocol
from tassa.engines.embedded.runtime.frames import Perform, ScopeFrame, VariableCell
from tassa.engines.embedded.runtime.instance import Exited
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run
from tassa.engines.embedded.xpath.expressions import CompiledExpression, clock_of
from tassa.engines.embedded.xpath.initialised import initialise_missing_parts
from tassa.errors import ToolError
from tassa.xml.nodes import local_name
from tassa.xml.values import as_string


def compile_empty(activity: Activity, program: Program) -> Perform:
    return lambda frame: None


def compile_exit(activity: Exit, program: Program) -> Perform:
    def perform(frame: ScopeFrame) -> None:
        raise Exited(activity.ref, f"it reached the <exit> at {activity.place}")

    return perform


def compile_throw(activity: Throw, program: Program) -> Perform:
    def perform(frame: ScopeFrame) -> None:
        data = None
        if variable := activity.variable:
            cell: VariableCell = frame.slots[variable]
            if not cell.parts and not (variable.message_type and not variable.message_type.parts):
                raise cell.uninitialized()
            if program.behaviour.initialises_variables:
                initialise_missing_parts(frame, variable)
            if variable.message_type or not program.behaviour.only_messages_as_fault_data:
                data = FaultData(cell.share(), variable.message_type)
        raise ProcessFault(activity.fault, f"the process threw {local_name(activity.fault)}", data)

    return perform


def compile_rethrow(activity: Activity, program: Program) -> Perform:
    def perform(frame: ScopeFrame) -> None:
        raise frame.fault or ToolError("<rethrow> stands outside a fault handler; move it into one", activity.place)

    return perform


def compile_wait(activity: Wait, program: Program) -> Perform:
    delay = compile_delay(activity.alarm, program)

    def perform(frame: ScopeFrame) -> Run:
        if (seconds := delay(frame)) > 0:
            yield from frame.instance.loop.sleep(seconds, protocol.InstanceWait(activity.ref, f"{seconds:g}s to pass"))

    return perform


def compile_delay(alarm: Alarm, program: Program) -> Callable[[ScopeFrame], float]:
    """The seconds from now until the alarm first goes off."""
    expression = alarm.duration or alarm.deadline or alarm.every
    assert expression
    return compile_seconds(expression, program, is_deadline=expression is alarm.deadline)


def compile_seconds(
    expression: BpelExpression, program: Program, *, is_deadline: bool = False
) -> Callable[[ScopeFrame], float]:
    compiled = CompiledExpression(expression, program)

    def seconds(frame: ScopeFrame) -> float:
        if program.behaviour.server_variables:
            refuse_server_variables(expression.text, expression.place)
        text, now = as_string(compiled.evaluate(frame)), clock_of(frame)
        try:
            return ((program.behaviour.read_deadline(text) if is_deadline else after(now, text)) - now).total_seconds()
        except ValueError as error:
            raise standard_fault("invalidExpressionValue", str(error)) from None

    return seconds
