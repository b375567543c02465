"""A vendor's operation of an assign. Its source and target are selected here, and its dialect does the rest."""

from typing import Any

from tassa.bpel.gaps import Gap
from tassa.bpel.model.declarations import AssignOperation, BpelExpression, Copy, EndpointSpec, LiteralSpec, VariableSpec
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.bpel.tree_edits import Undo
from tassa.engines.embedded.activities.assign.copying import Operation, is_ignored
from tassa.engines.embedded.activities.assign.sizes import compile_size_check
from tassa.engines.embedded.activities.assign.sources import compile_source, not_one, plain
from tassa.engines.embedded.activities.assign.targets import compile_target
from tassa.engines.embedded.runtime.frames import ScopeFrame, VariableCell
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.xpath.initialised import is_first_of_open_list, make_unwritten_element
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, tag_of
from tassa.xml.parser import Element
from tassa.xml.values import as_string


def compile_extension_operation(operation: Copy, extension: AssignOperation, program: Program) -> Operation:
    spec, name = plain(operation.target, program), local_name(tag_of(operation.element))
    if isinstance(spec, EndpointSpec | LiteralSpec):
        raise standard_fault("mismatchedAssignmentFailure", f"{name} cannot change a partner link")
    target = compile_target(spec, operation, program)
    select = compile_source(operation, program) if operation.source else lambda frame: []
    check_size = compile_size_check(operation)
    path = spec if isinstance(spec, BpelExpression) else spec.query if isinstance(spec, VariableSpec) else None

    def within_initialised(frame: ScopeFrame, tree: Element, found: list[Any], undo: Undo) -> list[Any]:
        """The nodes that are meant, given that an initialised value stands for one with all its elements."""
        if not (path and target.select):
            return found
        place = frame, target.root.variable, target.root.key, path
        if not found:
            return target.select(frame, tree, undo) if make_unwritten_element(*place, undo) else found
        if not extension.has_source and is_first_of_open_list(*place) and as_string(found):
            what = f"{name} on the first item of a list that the engine initialised"
            raise Gap(f"{what}, since its own first item may be an empty one", operation.place).error()
        return found

    def perform(frame: ScopeFrame, undo: Undo) -> None:
        try:
            selected = select(frame)
        except ProcessFault as fault:
            if not is_ignored(fault, operation, program):
                raise
            selected = []
        if any(isinstance(each, VariableCell) for each in selected):
            raise Gap(f"{name} of a whole message", operation.place, "name a part of it").error()
        if not selected and "ignore_missing" in operation.options and extension.has_source:
            if extension.replaces:  # no manual says whether the target is then emptied or kept
                raise Gap(f"{name} with ignoreMissingFromData and a source of no nodes", operation.place).error()
            return
        items = [detached(each) if isinstance(each, Element) else str(each) for each in selected]
        tree = target.root.writable(frame, undo)
        found = target.select(frame, tree, undo) if target.select else [tree]
        if program.behaviour.initialises_variables:
            found = within_initialised(frame, tree, found, undo)
        if not extension.apply(operation.element, found, items, undo):
            raise not_one(operation.target, len(found) if len(found) > 1 else 0, frame)
        check_size(frame, items)

    return perform
