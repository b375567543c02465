"""What every message activity does: move a message between the wire and variables, and apply its correlations."""

from collections.abc import Mapping

from msgspec.structs import replace

from tassa.bpel.model.activities import Interaction
from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.bpel.model.thrown import standard_fault
from tassa.contracts.messages.model import Message
from tassa.contracts.wsdl.model import MessageType, Part
from tassa.engines.embedded.activities.extras import store_extras, with_extras
from tassa.engines.embedded.activities.message_fields import store_fields, wrap_fields
from tassa.engines.embedded.runtime.frames import NO_PROPERTIES, ScopeFrame, ValueSlot, VariableCell
from tassa.engines.embedded.xpath.initialised import initialise_missing_parts
from tassa.xml.copies import renamed
from tassa.xml.parser import Element


def compose(
    frame: ScopeFrame, interaction: Interaction, kind: MessageType | None, *, is_invoke: bool = False
) -> Message:
    """The message to send. `kind` is None for a fault that the operation does not declare."""
    message = _content(frame, interaction, kind, is_invoke)
    if interaction.extras:
        return with_extras(frame, interaction.extras, message)
    if frame.instance.program.behaviour.message_properties:  # then they are those of the variable
        return message
    return replace(message, properties=NO_PROPERTIES)


def _content(frame: ScopeFrame, interaction: Interaction, kind: MessageType | None, is_invoke: bool) -> Message:
    variable, declared = interaction.variable, kind.parts if kind else ()
    if interaction.fields:
        return Message({declared[0].name: wrap_fields(frame, interaction.fields, declared[0])})
    if variable is None:
        if missing := [part.name for part in declared if part.name not in interaction.parts]:
            raise standard_fault("uninitializedVariable", f"nothing gives the message's part '{missing[0]}' a value")
        return Message({part.name: _as_part(frame, interaction.parts[part.name], part) for part in declared})
    cell: VariableCell = frame.slots[variable]
    if frame.instance.program.behaviour.initialises_variables and (
        is_invoke or cell.parts or (kind and all(map(frame.instance.program.schemas.may_be_empty, declared)))
    ):
        initialise_missing_parts(frame, variable)
    if kind is None:
        if not cell.parts:
            raise cell.uninitialized()
        return Message({"detail": next(iter(cell.share().values()))})
    if variable.message_type is None:
        return Message({declared[0].name: _as_part(frame, variable, declared[0])})
    cell.owned.clear()
    parts, headers = {part.name: cell.read(part.name) for part in declared}, tuple(cell.headers.values())
    if frame.instance.program.behaviour.message_properties:
        return Message(parts, headers, cell.properties)
    return Message(parts, headers)


def store(frame: ScopeFrame, interaction: Interaction, message: Message) -> None:
    variable = interaction.variable
    if variable and variable.message_type:
        program = frame.instance.program
        is_kept = message.headers and program.behaviour.keeps_headers(program.process.path)
        frame.write(variable, message.parts, message.headers if is_kept else ())
        if program.behaviour.message_properties:
            frame.slots[variable].properties = message.properties
    elif variable:
        frame.write(variable, dict(zip([WHOLE], message.parts.values(), strict=False)))
    for name, holder in interaction.parts.items():
        frame.write(holder, _as_variable(message.parts, name, holder))
    if interaction.fields:
        store_fields(frame, interaction.fields, message)
    if interaction.extras:
        store_extras(frame, interaction.extras, message)


def correlate(frame: ScopeFrame, interaction: Interaction, kind: MessageType, message: Message) -> None:
    """Initiate or check each correlation set (WS-BPEL 2.0 §9.2). A violation leaves all of them as they were."""
    instance = frame.instance
    fresh = []
    for correlation in interaction.correlations:
        slot: ValueSlot = frame.slots[correlation.set]
        if instance.program.behaviour.no_correlation_check and (slot.value is not None or correlation.initiate == "no"):
            continue
        values = instance.program.properties.of_message(correlation.set, kind, message)
        if slot.value is None and correlation.initiate != "no":
            router = instance.session.router
            if instance.program.behaviour.unique_correlations and router.is_taken(instance, correlation.set, values):
                raise violation(correlation.set.name, f"already holds {show(values)} in another instance")
            fresh.append((correlation.set, slot, values))
        elif slot.value is None:
            raise violation(correlation.set.name, "is used before it is initiated")
        elif correlation.initiate == "yes":
            raise violation(correlation.set.name, "is initiated a second time")
        elif slot.value != values:
            raise violation(correlation.set.name, f"holds {show(slot.value)}, but the message has {show(values)}")
    for correlation_set, slot, values in fresh:
        slot.value = values
        instance.session.router.initiated(instance, correlation_set, values)


def violation(name: str, problem: str) -> Exception:
    return standard_fault("correlationViolation", f"the correlation set '{name}' {problem}")


def show(values: tuple[object, ...]) -> str:
    return ", ".join(f"'{value}'" for value in values)


def _as_part(frame: ScopeFrame, variable: Variable, part: Part) -> Element:
    cell: VariableCell = frame.slots[variable]
    value = cell.read(WHOLE)
    cell.owned.clear()
    name = part.element or part.name
    return value if value.tag == name or variable.element == name else renamed(value, name)


def _as_variable(parts: Mapping[str, Element], name: str, variable: Variable) -> Mapping[str, Element]:
    if name not in parts:
        return {}
    value = parts[name]
    return {WHOLE: value if variable.element in (None, value.tag) else renamed(value, variable.element or "")}
