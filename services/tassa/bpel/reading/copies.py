"""The operations of an assign, with every from and to form (WS-BPEL 2.0 §8.4)."""

from collections.abc import Iterator

from tassa.bpel.extensions import Extensions
from tassa.bpel.model.declarations import (
    AssignOperation,
    Copy,
    CopyOption,
    EndpointSpec,
    LiteralSpec,
    PropertySpec,
    Source,
    Target,
    VariableSpec,
)
from tassa.bpel.namespaces import bpel
from tassa.bpel.reading.context import Context, is_yes, own_text
from tassa.contracts.definitions import message_property_in
from tassa.errors import suggest
from tassa.xml.copies import detached
from tassa.xml.nodes import first_child, tag_of, text_of
from tassa.xml.parser import Element


def read_copies(assign: Element, context: Context) -> Iterator[Copy]:
    """The operations of an assign that has no gap."""
    for child in assign.iterchildren("*"):
        for each in child.iterchildren("*") if child.tag == bpel("extensionAssignOperation") else [child]:
            extension = context.extensions.assign_operations.get(tag_of(each))
            if extension or each.tag == bpel("copy"):
                yield _read_copy(each, extension, context)


def copy_options(element: Element, extensions: Extensions) -> set[CopyOption]:
    """The options that the attributes of a copy, or of a process, switch on."""
    known = extensions.copy_options
    return {known[name] for name in element.attrib if name in known and is_yes(element, name)}


def _read_copy(element: Element, extension: AssignOperation | None, context: Context) -> Copy:
    has_source = extension is None or extension.has_source
    options = context.copy_options | copy_options(element, context.extensions)
    if extension and not extension.creates_path:
        options -= {"create_path"}
    source = read_source(_side(element, "from", context), context) if has_source else None
    target = _read_spec(_side(element, "to" if has_source else "target", context), context)
    keep_name = is_yes(element, "keepSrcElementName") and not context.file.dialect.behaviour.no_kept_names
    return Copy(source, target, element, context.place(element), extension, keep_name, frozenset(options))


def read_source(element: Element, context: Context) -> Source:
    literal = first_child(element, "{*}literal")
    if literal is None:
        return _read_spec(element, context)
    content = list(literal.iterchildren("*"))
    if len(content) > 1 or (content and own_text(literal).strip()):
        raise context.error(literal, "a <literal> holds one element or only text; wrap its content, or use two copies")
    return LiteralSpec(detached(content[0]) if content else text_of(literal))


def _side(operation: Element, name: str, context: Context) -> Element:
    found = first_child(operation, f"{{*}}{name}")
    return context.child(operation, name) if found is None else found


def _read_spec(element: Element, context: Context) -> Target:
    if name := element.get("partnerLink"):
        link = context.named(element, name, "partner link", context.partner_links)
        mine = element.get("endpointReference") == "myRole"
        if (link.my_role if mine else link.partner_role) is None:
            raise context.error(element, f"'{name}' has no {'myRole' if mine else 'partnerRole'}; declare that role")
        return EndpointSpec(link, "myRole" if mine else "partnerRole")
    variable = context.variable(element, "variable")
    if variable is None:
        return context.expression(element)
    if name := message_property_in(element):
        return PropertySpec(variable, name, is_beside=True)
    if name := context.optional_qname(element, "property"):
        return PropertySpec(variable, name)
    part = element.get("part") or None
    parts = [each.name for each in variable.message_type.parts] if variable.message_type else []
    if part and part not in parts:
        raise context.error(element, f"variable '{variable.name}' has no part '{part}'; {suggest(part, parts)}")
    found = first_child(element, "{*}query")
    query = None if found is None or not own_text(found).strip() else context.expression(found)
    return VariableSpec(variable, part, query, element.get("header"))
