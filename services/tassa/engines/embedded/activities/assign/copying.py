"""The copy operation: what replaces what (WS-BPEL 2.0 §8.4.2), and which types may meet (§8.4.3)."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from lxml import etree

from tassa.bpel import tree_edits
from tassa.bpel.model.declarations import (
    WHOLE,
    BpelExpression,
    Copy,
    EndpointSpec,
    LiteralSpec,
    PropertySpec,
    Variable,
    VariableSpec,
)
from tassa.bpel.model.thrown import EvaluationFault, ProcessFault, standard_fault
from tassa.bpel.namespaces import XPATH_2, bpel
from tassa.bpel.tree_edits import Undo
from tassa.bpel.xpath_processor import declared_type
from tassa.contracts.wsdl.model import Part
from tassa.engines.embedded.activities.assign.endpoints import address_for
from tassa.engines.embedded.activities.assign.node_lists import compile_further_nodes
from tassa.engines.embedded.activities.assign.sizes import compile_size_check
from tassa.engines.embedded.activities.assign.sources import (
    Item,
    beside_message,
    compile_source,
    describe,
    not_one,
    part_of,
    plain,
)
from tassa.engines.embedded.activities.assign.targets import CopyTarget, Root, compile_target
from tassa.engines.embedded.runtime.beside_message import BesideMessage, set_properties
from tassa.engines.embedded.runtime.frames import ScopeFrame, TagPath, VariableCell
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.xpath.initialised import given_within, is_unwritten_element, path_of, set_given
from tassa.engines.embedded.xpath.rewriting import significant
from tassa.engines.embedded.xpath.variables import find_binding
from tassa.xml.copies import copy_as
from tassa.xml.nodes import local_name, prefixes_at, tag_of, text_of
from tassa.xml.parser import Element

Operation: TypeAlias = Callable[[ScopeFrame, Undo], None]
_Write: TypeAlias = Callable[[ScopeFrame, Item, Undo], None]


def compile_copy(operation: Copy, program: Program, if_missing: Operation | None = None) -> Operation:
    """Compile a <copy>. `if_missing` runs in place of the fault for a source that selects nothing."""
    select, write = compile_source(operation, program), _writer(operation, program)
    check_size = compile_size_check(operation)
    renames_fault = program.behaviour.failed_source_is_selection_failure and isinstance(
        operation.source, BpelExpression
    )
    write_further = compile_further_nodes(operation, program) if program.behaviour.copies_node_lists else None
    pass_over = _compile_pass_over(operation, program)

    def perform(frame: ScopeFrame, undo: Undo) -> None:
        try:
            items = select(frame)
        except ProcessFault as fault:
            if is_ignored(fault, operation, program):
                pass_over(frame, undo)
                return
            if isinstance(fault, EvaluationFault) and renames_fault:
                raise standard_fault("selectionFailure", fault.reason) from None
            raise
        if len(items) == 1:
            write(frame, items[0], undo)
            check_size(frame, items)
        elif items and write_further:
            write(frame, items[0], undo)
            write_further(frame, items[1:], undo)
            check_size(frame, items)
        elif not (items or "ignore_missing" in operation.options) and _reads_unwritten_element(operation, frame):
            write(frame, "", undo)
        elif if_missing and not items:
            if_missing(frame, undo)
        elif items or "ignore_missing" not in operation.options:
            raise not_one(operation.source, len(items), frame)
        else:
            pass_over(frame, undo)

    return perform


def _compile_pass_over(operation: Copy, program: Program) -> Operation:
    """What is left of a copy whose source is missing: a path in its target may still initialise that variable."""
    spec = plain(operation.target, program)
    has_path = isinstance(spec, BpelExpression) or (isinstance(spec, VariableSpec) and spec.query)
    if not (program.behaviour.initialises_variables and "ignore_missing" in operation.options and has_path):
        return lambda frame, undo: None
    assert isinstance(spec, BpelExpression | VariableSpec)
    root = compile_target(spec, operation, program).root

    def initialise(frame: ScopeFrame, undo: Undo) -> None:
        if root.get(frame) is None:
            root.writable(frame, undo)

    return initialise


def _read_part(operation: Copy, program: Program) -> tuple[Variable, str, BpelExpression | None] | None:
    """The variable and part that a source reads, and its path there, unless it computes its value."""
    match spec := operation.source and plain(operation.source, program):
        case VariableSpec(variable, query=query, header=None):
            return variable, part_of(spec) or WHOLE, query
        case BpelExpression(text=text, variables=variables):
            binding = find_binding("".join(token.text for token in significant(text)[:1]), variables, program.schemas)
            return (binding.variable, binding.part, spec) if binding else None
    return None


def _reads_unwritten_element(operation: Copy, frame: ScopeFrame) -> bool:
    variable, part, path = _read_part(operation, frame.instance.program) or (None, WHOLE, None)
    return bool(variable and path and is_unwritten_element(frame, variable, part, path))


def is_ignored(fault: ProcessFault, operation: Copy, program: Program) -> bool:
    ignores_missing = "ignore_missing" in operation.options
    if fault.name != bpel("uninitializedVariable"):
        return ignores_missing and fault.name == bpel("selectionFailure")
    as_missing = ignores_missing and program.behaviour.ignores_uninitialized_as_missing
    return as_missing or "ignore_uninitialized" in operation.options


def _writer(operation: Copy, program: Program) -> _Write:
    spec = plain(operation.target, program)
    assert not isinstance(spec, LiteralSpec)
    if isinstance(spec, EndpointSpec):
        return lambda frame, item, undo: _write_endpoint(frame, spec, item, undo)
    if isinstance(spec, VariableSpec) and "headers_only" in operation.options:
        return functools.partial(_write_headers, spec.variable)
    if isinstance(spec, VariableSpec) and not spec.header and part_of(spec) is None:
        return lambda frame, item, undo: _write_message(frame, spec, item, undo)
    if isinstance(spec, PropertySpec) and (beside := beside_message(spec, operation, program)):
        return functools.partial(_write_beside, beside, spec.variable)
    target = compile_target(spec, operation, program)
    write, message = _NodeWriter(operation, target, program).write, target.root.variable.message_type
    if program.behaviour.empty_parts and message and (len(message.parts) > 1 or target.root.is_header):
        return functools.partial(_with_empty_parts, write, target.root.variable, message.parts)
    return write


def _with_empty_parts(
    write: _Write, variable: Variable, parts: Sequence[Part], frame: ScopeFrame, item: Item, undo: Undo
) -> None:
    write(frame, item, undo)
    cell: VariableCell = frame.slots[variable]
    if len(cell.parts) < len(parts):
        cell.parts = {each.name: etree.Element(each.element or each.name) for each in parts} | cell.parts


def _mismatch(reason: str) -> ProcessFault:
    return standard_fault("mismatchedAssignmentFailure", reason)


def _write_endpoint(frame: ScopeFrame, spec: EndpointSpec, item: Item, undo: Undo) -> None:
    if isinstance(item, VariableCell):
        raise _mismatch(f"the message ${item.variable.name} is copied to a partner link; copy one of its parts")
    slot = frame.slots[spec.link]
    undo.append(functools.partial(setattr, slot, "value", slot.value))
    slot.value = address_for(frame, item)


def _write_beside(beside: BesideMessage, variable: Variable, frame: ScopeFrame, item: Item, undo: Undo) -> None:
    if isinstance(item, VariableCell):
        raise _mismatch(f"the message ${item.variable.name} is copied to a property; name a part of it")
    beside.write(frame.slots[variable], item, undo)


def _write_headers(variable: Variable, frame: ScopeFrame, item: Item, undo: Undo) -> None:
    if not isinstance(item, VariableCell):
        raise _mismatch(f"only a message has headers to copy to ${variable.name}")
    cell: VariableCell = frame.slots[variable]
    undo.append(functools.partial(cell.replace, cell.parts, cell.headers))
    cell.headers = dict(item.headers)


def _write_message(frame: ScopeFrame, spec: VariableSpec, item: Item, undo: Undo) -> None:
    variable = spec.variable
    wanted = variable.message_type
    assert wanted
    if not isinstance(item, VariableCell):
        raise _mismatch(f"${variable.name} is a message, and takes only a message of its type; name a part of it")
    given = item.variable.message_type
    assert given
    if given.name != wanted.name and not (
        frame.instance.program.behaviour.copies_equal_messages and given.parts == wanted.parts
    ):
        names = f"${item.variable.name} is a {local_name(given.name)}, ${variable.name} a {local_name(wanted.name)}"
        raise _mismatch(f"{names}; copy part by part")
    if given.parts and not item.parts:
        raise item.uninitialized()
    cell: VariableCell = frame.slots[variable]
    undo.append(functools.partial(cell.replace, cell.parts, cell.headers))
    cell.replace(dict(item.share()), dict(item.headers))
    set_properties(cell, item.properties, undo)
    for part in wanted.parts:
        set_given(cell, part.name, item.initialised.get(part.name), undo)
    frame.instance.written[variable] = cell


class _NodeWriter:
    def __init__(self, operation: Copy, target: CopyTarget, program: Program) -> None:
        self._operation = operation
        self._root: Root = target.root
        self._select = target.select
        self._program = program
        self._keeps_attributes = program.behaviour.kept_attributes and not operation.keep_name
        self._tracks_given = program.behaviour.initialises_variables
        self._read = _read_part(operation, program) if self._tracks_given else None
        path = operation.target.query if isinstance(operation.target, VariableSpec) else operation.target
        self._ignores_missing = (
            program.behaviour.ignores_missing_target
            and "ignore_missing" in operation.options
            and isinstance(path, BpelExpression)
            and path.language == XPATH_2
        )
        self._from_literal = isinstance(operation.source, LiteralSpec)

    def write(self, frame: ScopeFrame, item: Item, undo: Undo) -> None:
        if isinstance(item, VariableCell):
            raise _mismatch(f"the message ${item.variable.name} is copied to what is no message; name a part of it")
        if self._operation.keep_name and isinstance(item, str):
            raise _mismatch("keepSrcElementName needs an element to copy, and this is a simple value")
        if self._select is None:
            item = self._converted(item, None)
            self._note_given(frame, (), item, undo)
            self._write_root(frame, item, undo)
            return
        before = len(undo)
        tree = self._root.writable(frame, undo)
        found = self._select(frame, tree, undo)
        if not found and self._ignores_missing:
            while len(undo) > before:  # a variable that had no value keeps none
                undo.pop()()
            return
        if len(found) != 1:
            raise not_one(self._operation.target, len(found), frame)
        item = self._converted(item, None if found[0] is tree else found[0])
        if self._tracks_given and isinstance(found[0], Element):
            self._note_given(frame, path_of(found[0]), item, undo)
        if found[0] is tree:
            self._write_root(frame, item, undo)
        else:
            self._write_inner(frame, found[0], item, undo)

    def _converted(self, item: Element | str, node: Any) -> Element | str:
        """What the dialect writes for an item: into a node, or with None into the root."""
        convert, schemas, root = self._program.behaviour.convert_copied, self._program.schemas, self._root
        if convert is None:
            return item
        shape = schemas.part(root.declared)
        if node is None:
            return convert(self._operation, item, shape.type, "typed variable" if root.variable.type else "root")
        declared = declared_type(node, shape, schemas) if isinstance(node, Element) else None
        return convert(self._operation, item, declared, "node")

    def _note_given(self, frame: ScopeFrame, path: TagPath, item: Element | str, undo: Undo) -> None:
        """An element counts as given, unless it is copied from a value that the engine initialised."""
        if not self._tracks_given or isinstance(item, str):
            return
        cell: VariableCell = frame.slots[self._root.variable]
        source, given = path_of(item), self._read and frame.slots[self._read[0]].initialised.get(self._read[1])
        within = frozenset({()}) if given is None else given_within(given, source)
        if not path:
            set_given(cell, self._root.key, None if () in within else within, undo)
        elif (old := cell.initialised.get(self._root.key)) is not None:
            kept = frozenset(each for each in old if each[: len(path)] != path)
            set_given(cell, self._root.key, kept | {(*path, *each) for each in within}, undo)

    def _write_root(self, frame: ScopeFrame, item: Element | str, undo: Undo) -> None:
        root, keep_name = self._root, self._operation.keep_name
        prefixes = None
        if root.is_simple and not isinstance(item, str):
            if keep_name:
                raise _mismatch("keepSrcElementName needs an element to copy to, and this is a simple value")
            behaviour = self._program.behaviour
            keeps_markup = behaviour.keeps_markup_in_simple_values and item.find("*") is not None
            if not (keeps_markup or (behaviour.keeps_nil_in_simple_values and tree_edits.NIL in item.attrib)):
                prefixes = prefixes_at(item) if _holds_a_name(item) else None
                item = _text_value(item)
        old = root.get(frame)
        name = root.name if old is None else tag_of(old)
        if isinstance(item, str):
            value = etree.Element(name, nsmap=prefixes) if old is None or prefixes else _emptied(old)
            value.text = item
        else:
            if keep_name and root.declared.element and not self._may_be_named(tag_of(item)):
                problem = f"<{local_name(tag_of(item))}> cannot take the place of <{local_name(root.name)}>"
                raise _mismatch(f"{problem} in {describe(self._operation.target)}")
            name = tag_of(item) if root.is_header or (keep_name and root.declared.element) else name
            value = item if self._from_literal and item.tag == name else copy_as(item, name)
            if self._keeps_attributes and old is not None and old.attrib:
                value = _with_attributes_of(old, copy_as(item, name))
        root.put(frame, value, undo)

    def _may_be_named(self, name: str) -> bool:
        return name == self._root.name or self._program.schemas.substitutes(name, self._root.name)

    def _write_inner(self, frame: ScopeFrame, node: Any, item: Element | str, undo: Undo) -> None:
        keep_name = self._operation.keep_name
        if isinstance(node, Element):
            if isinstance(item, str):
                tree_edits.set_text(node, item, undo)
            elif not (keep_name or len(item) or item.attrib or node.attrib or _holds_a_name(item)):
                tree_edits.set_text(node, item.text or "", undo)
            elif self._keeps_attributes:
                tree_edits.swap(node, _with_attributes_of(node, copy_as(item, tag_of(node))), undo)
            else:
                tree_edits.swap(node, copy_as(item, tag_of(item if keep_name else node)), undo)
            return
        if keep_name:
            raise _mismatch("keepSrcElementName needs an element to copy to, and this is a text or an attribute")
        parent = node.getparent() if hasattr(node, "getparent") else None
        if parent is None:
            raise not_one(self._operation.target, 0, frame)
        tree_edits.set_leaf(node, item if isinstance(item, str) else _text_value(item), undo)


def _holds_a_name(element: Element) -> bool:
    """Whether its text may be a qualified name, whose prefix a copy must keep declared (§8.4.2)."""
    prefix, colon, _ = (element.text or "").partition(":")
    return bool(colon) and prefix.strip() in element.nsmap


def _with_attributes_of(old: Element, new: Element) -> Element:
    new.attrib.update({name: value for name, value in old.items() if name not in new.attrib})
    return new


def _emptied(element: Element) -> Element:
    shell = etree.Element(tag_of(element), dict(element.attrib), element.nsmap) if len(element) else copy.copy(element)
    shell.attrib.pop(tree_edits.NIL, "")
    return shell


def _text_value(element: Element) -> str:
    if element.get(tree_edits.NIL) in ("true", "1"):
        raise standard_fault("selectionFailure", f"<{local_name(tag_of(element))}> is nil, and has no value to copy")
    return text_of(element)
