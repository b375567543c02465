"""The place that a `<to>` selects, made ready to be written."""

import functools
from collections.abc import Callable
from typing import Any

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from tassa.bpel.aliases import below_root
from tassa.bpel.model.declarations import BpelExpression, Copy, PropertySpec, Variable, VariableSpec
from tassa.bpel.model.thrown import standard_fault
from tassa.bpel.namespaces import XPATH_2
from tassa.bpel.reading.context import is_yes
from tassa.bpel.tree_edits import Undo
from tassa.contracts.wsdl.model import Part, PropertyAlias
from tassa.engines.embedded.activities.assign.sources import describe, part_of
from tassa.engines.embedded.runtime.frames import ScopeFrame, VariableCell
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.xpath.expressions import CompiledExpression
from tassa.engines.embedded.xpath.initialised import is_open, set_given
from tassa.engines.embedded.xpath.paths import create_path, plain_steps
from tassa.engines.embedded.xpath.rewriting import significant
from tassa.engines.embedded.xpath.variables import binding_for, find_binding
from tassa.xml.copies import copied
from tassa.xml.nodes import prefixes_at
from tassa.xml.parser import Element
from tassa.xml.values import as_number

_LONGEST_CREATED_LIST = 100_000


class Root(Struct, frozen=True):
    """The tree that a target lies in: a variable, a part of one, or one of its headers."""

    variable: Variable
    key: str
    declared: Part
    is_simple: bool
    is_header: bool = False

    @property
    def name(self) -> str:
        return self.declared.element or self.declared.name

    def get(self, frame: ScopeFrame) -> Element | None:
        cell: VariableCell = frame.slots[self.variable]
        return (cell.headers if self.is_header else cell.parts).get(self.key)

    def put(self, frame: ScopeFrame, value: Element, undo: Undo) -> None:
        cell: VariableCell = frame.slots[self.variable]
        undo.append(functools.partial(cell.replace, cell.parts, cell.headers))
        if self.is_header:
            cell.headers = {**cell.headers, self.key: value}
        else:
            cell.parts = {**cell.parts, self.key: value}
        cell.owned.discard(self.key)
        frame.instance.written[self.variable] = cell

    def writable(self, frame: ScopeFrame, undo: Undo) -> Element:
        """The tree as the variable's own. One that is not initialised starts as an empty element (§8.4.2)."""
        cell: VariableCell = frame.slots[self.variable]
        if self.key in cell.owned and not self.is_header:
            frame.instance.written[self.variable] = cell
            return cell.parts[self.key]
        shared = self.get(frame)
        tree = etree.Element(self.name) if shared is None else copied(shared)
        self.put(frame, tree, undo)
        if not self.is_header:
            cell.owned.add(self.key)
        if shared is None and frame.instance.program.behaviour.initialises_variables:
            set_given(cell, self.key, frozenset(), undo)
        return tree


class CopyTarget(Struct, frozen=True):
    """Where a copy writes: the nodes that `select` gives within the root's tree, or else the root itself."""

    root: Root
    select: Callable[[ScopeFrame, Element, Undo], list[Any]] | None = None


def compile_target(spec: VariableSpec | PropertySpec | BpelExpression, operation: Copy, program: Program) -> CopyTarget:
    match spec:
        case PropertySpec(variable, name):
            alias, part = program.properties.alias_for(name, variable, operation.place)
            root = _root(variable, part, program)
            if not alias.query:
                return CopyTarget(root)
            return CopyTarget(root, lambda frame, tree, undo: [_aliased(alias, root, tree, program, undo)])
        case VariableSpec(variable, _, query, header):
            root = _header(variable, header, program) if header else _root(variable, part_of(spec) or "", program)
            return CopyTarget(root, _selector(query, root, operation, program) if query else None)
        case BpelExpression():
            references = (token.text for token in significant(spec.text) if token.kind == "variable")
            binding = find_binding(next(references, ""), spec.variables, program.schemas)
            if binding is None:
                raise standard_fault("selectionFailure", f"the target {describe(spec)} does not start at a variable")
            root = _root(binding.variable, binding.part, program)
            return CopyTarget(root, _selector(spec, root, operation, program))


def _aliased(alias: PropertyAlias, root: Root, tree: Element, program: Program, undo: Undo) -> Any:
    behaviour, schemas = program.behaviour, program.schemas
    if behaviour.alias_skips_first_step and (steps := plain_steps(significant(below_root(alias)), alias.prefixes)):
        create_path(tree, schemas.part(root.declared), steps, schemas, _constant_position, undo, behaviour)
    return program.properties.select(alias, tree)


def _constant_position(predicate: str, count: int) -> int | None:
    return int(predicate) if predicate.isdecimal() and int(predicate) <= _LONGEST_CREATED_LIST else None


def _root(variable: Variable, part: str, program: Program) -> Root:
    parts = variable.message_type.parts if variable.message_type else ()
    whole = Part(variable.name, variable.element, variable.type)
    declared = next((each for each in parts if each.name == part), whole)
    return Root(variable, part, declared, binding_for(variable, part, program.schemas).builtin is not None)


def _header(variable: Variable, name: str, program: Program) -> Root:
    if variable.message_type and any(part.name == name for part in variable.message_type.parts):
        return _root(variable, name, program)
    return Root(variable, name, Part(name, None, None), is_simple=False, is_header=True)


def _selector(
    path: BpelExpression, root: Root, operation: Copy, program: Program
) -> Callable[[ScopeFrame, Element, Undo], list[Any]]:
    tokens = significant(path.text)
    if [token.text for token in tokens[-4:]] == ["/", "text", "(", ")"] and program.behaviour.writes_missing_text:
        # An empty element has no text node to select, so the element itself becomes the target.
        tokens = tokens[:-4]
        path = replace(path, text=" ".join(token.text for token in tokens))
    evaluate = CompiledExpression(path, program, query=True, target=True).evaluate
    creates = "create_path" in operation.options
    if program.behaviour.no_created_paths:
        creates = creates and path.language == XPATH_2 and is_yes(operation.element, "insertMissingToData")
    may_create = program.behaviour.initialises_variables and (
        not operation.extension or operation.extension.creates_path
    )
    steps = plain_steps(tokens, prefixes_at(path.element)) if creates or may_create else None

    def position_of(frame: ScopeFrame, predicate: str, count: int) -> int | None:
        text = predicate.replace("last ( )", str(count)).removeprefix("position ( ) = ")
        value = CompiledExpression(replace(path, text=text), program, query=True).evaluate(frame)
        value = as_number(value) if isinstance(value, str) else value  # a variable of a wide type, such as xsd:long
        return (
            int(value) if isinstance(value, float) and value.is_integer() and value <= _LONGEST_CREATED_LIST else None
        )

    def select(frame: ScopeFrame, tree: Element, undo: Undo) -> list[Any]:
        found = evaluate(frame, tree)
        if found == [] and steps and (creates or is_open(frame.slots[root.variable], root.key, steps)):
            shape = program.schemas.part(root.declared)
            made = create_path(
                tree, shape, steps, program.schemas, lambda *at: position_of(frame, *at), undo, program.behaviour
            )
            # A path with last() would select something else now.
            found = evaluate(frame, tree) if made is None else [made]
        if not isinstance(found, list):
            return [tree] if len(tokens) == 1 else []
        return found[:1] if program.behaviour.copies_node_lists and not operation.extension else found

    return select
