"""Which fault handler takes a fault (WS-BPEL 2.0 §12.5)."""

import sys
from collections.abc import Mapping, Sequence

from tassa.bpel.model.activities import Catch
from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.bpel.model.thrown import FaultData, ProcessFault
from tassa.engines.embedded.runtime.program import Program
from tassa.xml.nodes import tag_of
from tassa.xml.parser import Element

_NO_VARIABLE = sys.maxsize


def select_catch(catches: Sequence[Catch], fault: ProcessFault, program: Program) -> Catch | None:
    """One that names the fault beats one that does not; then the closer its variable fits the data, the better."""
    ranked = []
    for position, catch in enumerate(catches):
        variable = filled_variable(catch, program)
        if catch.variable and not (variable or catch.fault):
            continue
        fit = _fit(variable, fault.data, program) if variable else _NO_VARIABLE
        if fit is not None and catch.fault in (None, fault.name):
            ranked.append((catch.fault is None, fit, position))
    return catches[min(ranked)[2]] if ranked else None


def filled_variable(catch: Catch, program: Program) -> Variable | None:
    """The handler's variable, if the engine puts a fault's data into it."""
    is_ignored = program.behaviour.only_messages_as_fault_data and catch.variable and not catch.variable.message_type
    return None if is_ignored else catch.variable


def caught_value(variable: Variable, data: FaultData) -> Mapping[str, Element]:
    return data.parts if variable.message_type else {WHOLE: next(iter(data.parts.values()))}


def _fit(variable: Variable, data: FaultData | None, program: Program) -> int | None:
    if data is None:
        return None
    if variable.message_type:
        return 0 if data.message_type and data.message_type.name == variable.message_type.name else None
    if len(data.parts) != 1 or variable.element is None:
        return None
    heads = program.schemas.heads(tag_of(next(iter(data.parts.values()))))
    return 1 + heads.index(variable.element) if variable.element in heads else None
