"""The value that a `<from>` selects."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from tassa.bpel.model.declarations import (
    WHOLE,
    BpelExpression,
    Copy,
    EndpointSpec,
    LiteralSpec,
    PropertySpec,
    Source,
    Variable,
    VariableSpec,
)
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.bpel.namespaces import ADDRESSING, XPATH_2
from tassa.bpel.server_variables import refuse_server_variables
from tassa.bpel.xpath_processor import NumberText
from tassa.contracts.xsd.shapes import SimpleType
from tassa.engines.embedded.activities.assign.endpoints import reference_to
from tassa.engines.embedded.runtime.beside_message import BesideMessage
from tassa.engines.embedded.runtime.frames import ScopeFrame, VariableCell
from tassa.engines.embedded.runtime.held_values import held_by
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.xpath.expressions import CompiledExpression, compile_value
from tassa.engines.embedded.xpath.java_values import as_java_reads, as_java_writes
from tassa.engines.embedded.xpath.rewriting import significant
from tassa.engines.embedded.xpath.variables import binding_for, find_binding
from tassa.xml.nodes import qname, text_of
from tassa.xml.parser import Element
from tassa.xml.values import as_number, as_string

#: A node, a simple value, or the cell of a whole message.
Item: TypeAlias = Element | str | VariableCell
Select: TypeAlias = Callable[[ScopeFrame], list[Item]]


def plain(spec: Source, program: Program) -> Source:
    """An expression that only names a variable, as the variable form, which keeps a simple value as it was written."""
    if isinstance(spec, BpelExpression) and len(tokens := significant(spec.text)) == 1 and tokens[0].kind == "variable":
        if binding := find_binding(tokens[0].text, spec.variables, program.schemas):
            return VariableSpec(binding.variable, binding.part or None)
        if variable := spec.variables.get(tokens[0].text[1:]):
            return VariableSpec(variable)
    return spec


def compile_source(copy: Copy, program: Program) -> Select:
    assert copy.source
    if program.behaviour.server_variables and isinstance(copy.source, LiteralSpec):
        refuse_server_variables(as_string(copy.source.value), copy.place)
    if isinstance(copy.source, BpelExpression) and _is_converted(copy.source, program):
        converted = compile_value(copy.source, program)
        if copy.source.language == XPATH_2:
            return lambda frame: _items(converted(frame))
        return lambda frame: _items(as_java_writes(converted(frame)))
    return _standard_source(copy, program)


def _standard_source(copy: Copy, program: Program) -> Select:
    assert copy.source
    match spec := plain(copy.source, program):
        case LiteralSpec(value):
            return lambda frame: [value]
        case EndpointSpec() if program.behaviour.bare_address and not _takes_reference(copy, program):
            return lambda frame: [text_of(reference_to(frame, spec))]
        case EndpointSpec():
            return lambda frame: [reference_to(frame, spec)]
        case BpelExpression():
            evaluate = compile_value(spec, program)
            return lambda frame: _items(evaluate(frame))
        case PropertySpec():
            return _property(spec, copy, program)
        case VariableSpec(header=str(header)):
            return _header(spec, header, program)
        case VariableSpec(part=str(part)) if program.behaviour.unwritten_part_selects_nothing and spec is copy.source:
            return _nothing_if_unwritten(spec.variable, part, _variable(spec, program))
        case VariableSpec():
            return _variable(spec, program)


def describe(spec: Source | None) -> str:
    match spec:
        case BpelExpression():
            return f"'{spec.text}'"
        case VariableSpec(variable, part, query, header):
            name = f"the header '{header}' of ${variable.name}" if header else f"${variable.name}"
            return f"{name}{f'.{part}' if part else ''}{f' at {describe(query)}' if query else ''}"
        case PropertySpec(variable):
            return f"the property of ${variable.name}"
    return "the copy"


def not_one(spec: Source | None, count: int, frame: ScopeFrame) -> ProcessFault:
    problem = f"{describe(spec)} selects {count or 'no'} nodes, and must select one"
    return standard_fault("selectionFailure", problem + held_by(spec, frame))


def _items(value: Any) -> list[Item]:
    if isinstance(value, float):
        return [NumberText.of(value, as_string(value))]
    if not isinstance(value, list):
        return [value if isinstance(value, Element) else as_string(value)]
    return [item if isinstance(item, Element) and isinstance(item.tag, str) else as_string(item) for item in value]


def _is_converted(source: BpelExpression, program: Program) -> bool:
    """Whether the source gives a value that Java writes. Even a lone variable is then read by its type."""
    is_xpath_2, behaviour = source.language == XPATH_2, program.behaviour
    if not (behaviour.typed_xpath_2 if is_xpath_2 else behaviour.java_values):
        return False
    spec = plain(source, program)
    if not isinstance(spec, VariableSpec) or (part := part_of(spec)) is None:
        return spec is source
    binding = binding_for(spec.variable, part, program.schemas)
    if is_xpath_2:
        return binding.builtin is not None
    return as_java_reads(binding).is_number or binding.builtin == "boolean"


def _takes_reference(copy: Copy, program: Program) -> bool:
    """Whether the target of a copy is a partner link, or an element that is named EndpointReference."""
    match spec := plain(copy.target, program):
        case VariableSpec(variable, query=None):
            parts = variable.message_type.parts if variable.message_type else ()
            element = next((each.element for each in parts if each.name == part_of(spec)), variable.element)
            return element == qname(ADDRESSING, "EndpointReference")
        case VariableSpec(query=BpelExpression(text=text)) | BpelExpression(text=text):
            return text.rstrip().endswith("EndpointReference")
    return isinstance(spec, EndpointSpec)


def beside_message(spec: PropertySpec, copy: Copy, program: Program) -> BesideMessage | None:
    return program.properties.beside(spec.property, spec.variable.message_type, copy.place, by_alias=not spec.is_beside)


def _property(spec: PropertySpec, copy: Copy, program: Program) -> Select:
    if beside := beside_message(spec, copy, program):
        return lambda frame: [beside.read_variable(frame.slots[spec.variable])]

    def select(frame: ScopeFrame) -> list[Item]:
        alias, part = program.properties.alias_for(spec.property, spec.variable, copy.place)
        return _items(program.properties.select(alias, frame.slots[spec.variable].read(part)))

    return select


def _header(spec: VariableSpec, name: str, program: Program) -> Select:
    query = CompiledExpression(spec.query, program, query=True) if spec.query else None

    def select(frame: ScopeFrame) -> list[Item]:
        cell: VariableCell = frame.slots[spec.variable]
        if not (cell.parts or cell.headers):
            raise cell.uninitialized()
        header = cell.headers.get(name, cell.parts.get(name))
        if header is None and not query and cell.parts and program.behaviour.empty_header:
            return [""]
        return [] if header is None else _items(query.evaluate(frame, header)) if query else [header]

    return select


def _variable(spec: VariableSpec, program: Program) -> Select:
    variable, part = spec.variable, part_of(spec)
    if part is None:
        return lambda frame: [frame.slots[variable]]
    if spec.query:
        evaluate = CompiledExpression(spec.query, program, query=True).evaluate
        return lambda frame: _items(evaluate(frame, frame.slots[variable].read(part)))
    kind = program.schemas.type(variable.type) if variable.type and program.behaviour.convert_copied else None
    if isinstance(kind, SimpleType) and kind.primitive in ("decimal", "double", "float"):
        return lambda frame: [_number(frame.slots[variable].read(part))]
    if binding_for(variable, part, program.schemas).builtin:
        return lambda frame: [_simple(frame.slots[variable].read(part))]
    return lambda frame: [frame.slots[variable].read(part)]


def _nothing_if_unwritten(variable: Variable, part: str, select_part: Select) -> Select:
    def select(frame: ScopeFrame) -> list[Item]:
        written = frame.slots[variable].parts
        return [] if written and part not in written else select_part(frame)

    return select


def part_of(spec: VariableSpec) -> str | None:
    """The part that a spec means, or None for a whole message. A query with no part is on the only part."""
    message = spec.variable.message_type
    if message is None:
        return WHOLE
    return spec.part or (message.parts[0].name if spec.query and len(message.parts) == 1 else None)


def _number(holder: Element) -> Item:
    text = text_of(holder)
    return NumberText.of(
        math.inf if text == "Infinity" else -math.inf if text == "-Infinity" else as_number(text), text
    )


def _simple(holder: Element) -> Item:
    # A process may keep markup, such as an endpoint reference, in a part of type string.
    return holder if len(holder) and holder.find("*") is not None else text_of(holder)
