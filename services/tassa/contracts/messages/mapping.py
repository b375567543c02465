"""From plain data to XML and back. The data has local names; the schema supplies namespaces and order."""

from collections import deque
from collections.abc import Mapping

from lxml import etree

from tassa.contracts.messages import fields
from tassa.contracts.messages.fields import NIL, TEXT, TYPE, Data, FieldError, Path, fields_of
from tassa.contracts.xsd.builtins import ANY_TYPE
from tassa.contracts.xsd.lexical import python_value
from tassa.contracts.xsd.ordering import arranged
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ComplexType, ElementShape, SimpleType, Type, text_type
from tassa.errors import InputError
from tassa.xml.compare import SCHEMA_HINTS, XSI_NIL, children_by_name, is_nil, value_of
from tassa.xml.copies import append_copy
from tassa.xml.nodes import XSI_TYPE, local_name, name_as_value, namespace_of, resolve, tag_of
from tassa.xml.parser import Element, parse_message, without_declaration


def build_element(schemas: Schemas, shape: ElementShape, value: Data, path: Path = ()) -> Element:
    """Build an element from data. Keys are checked, but values are not, since negative tests need bad ones."""
    return _build(schemas, None, shape, value, path)


def element_data(schemas: Schemas, shape: ElementShape | None, element: Element, typed: bool = False) -> Data:
    """An element as data: text, None for nil, or a mapping. With `typed`, booleans and numbers are Python's own."""
    kind = schemas.type_of(element, shape)
    if isinstance(kind, SimpleType) and not len(element) and not element.attrib:
        return _scalar(kind, element.text or "", element, typed)
    content = fields_of(kind)
    keys = {name: key for key, name in content.keys.items() if key[0] != "@"}
    data = _attribute_data(kind, element, typed)
    if TYPE in data and kind.name and element.get(XSI_TYPE, "").strip().endswith(local_name(kind.name)):
        is_ambiguous = fields.type_named(schemas, shape.type if shape else ANY_TYPE, data[TYPE]) not in (kind, None)
        data[TYPE] = kind.name if is_ambiguous else data[TYPE]
    children = children_by_name(element)
    for name, found in children.items():
        declared = schemas.child(kind, name)
        items = [element_data(schemas, declared, child, typed) for child in found]
        repeats = len(items) > 1 or (name in keys and content.children[name].max > 1)
        short = local_name(name)
        taken = short in data or content.keys.get(short) in children
        data[keys.get(name) or (fields.whole_name(name) if taken else short)] = items if repeats else items[0]
    if is_nil(element):
        return {**data, NIL: "true"} if data or not (shape and shape.nillable) else None
    text = value_of(element)
    if not data and fields.takes_text(kind) and (text_type(kind) or not fields.is_xml(text)):
        return _scalar(text_type(kind), text, element, typed)
    if text.strip() or text_type(kind):
        data[TEXT] = _scalar(text_type(kind), text, element, typed)
    return data


def parse_fragment(text: str, path: Path = ()) -> Element:
    """An element around XML text, which may have several roots."""
    try:
        if "<!DOCTYPE" in text:
            holder = etree.Element("fragment")
            append_copy(holder, parse_message(text))
            return holder
        return parse_message(f"<fragment>{without_declaration(text)}</fragment>")
    except InputError as error:
        raise FieldError(f"in {fields.subject(path)}, {error.problem}" if path else error.problem, path) from None


def written_xml(shape: ElementShape, text: str, path: Path) -> Element:
    """The element for XML text that is given as a field's value: the text is either that element or its content."""
    holder = parse_fragment(text, path)
    roots = list(holder.iterchildren("*"))
    own = local_name(shape.name)
    whole = len(roots) == 1 and local_name(tag_of(roots[0])) == own and not value_of(holder).strip()
    if whole and own not in fields_of(shape.type).keys:
        roots[0].tail = None
        return roots[0]
    holder.tag = shape.name
    return holder


def new_element(parent: Element | None, name: str) -> Element:
    try:
        return etree.Element(name) if parent is None else etree.SubElement(parent, name)
    except ValueError:
        raise FieldError(f"the contract declares '{name}', which is not an XML name; correct it there") from None


def set_value(element: Element, attribute: str | None, simple: SimpleType | None, text: str) -> None:
    """Set an attribute, or with None the text. A QName may be written `{namespace}local`, and gets a prefix."""
    is_name = attribute == XSI_TYPE or (simple is not None and simple.primitive == "QName")
    value = name_as_value(text, element) if is_name and text.startswith("{") else text
    if attribute:
        element.set(attribute, value)
    else:
        element.text = value


def _build(schemas: Schemas, parent: Element | None, shape: ElementShape, value: Data, path: Path) -> Element:
    kind = shape.type
    if not text_type(kind) and fields.is_xml(value):
        element = written_xml(shape, value, path)
        if parent is not None:
            return append_copy(parent, element)
        return element
    element = new_element(parent, shape.name)
    if isinstance(value := fields.as_items(kind, value), Mapping):
        chosen = fields.chosen_type(schemas, kind, value, path)
        chosen = fields.concrete(schemas, chosen) if TYPE not in value else chosen
        _fill(schemas, element, chosen, value if chosen is kind else {**value, TYPE: chosen.name}, path)
    elif value is None and shape.nillable and path:
        element.set(XSI_NIL, "true")
    elif text := fields.scalar_text(value, path):
        if not fields.takes_text(kind):
            raise fields.needs_fields(kind, path)
        _write(element, None, text_type(kind), text, path)
    return element


def _fill(schemas: Schemas, element: Element, kind: Type, value: Mapping[str, Data], path: Path) -> None:
    fields.check_depth(path)
    waiting: dict[str, deque[tuple[ElementShape, Data, Path]]] = {}
    for key, item in value.items():
        at = (*path, str(key))
        if key == TEXT:
            _write(element, None, text_type(kind), item, at)
        elif str(key).startswith("@"):
            if item != []:
                _write(element, *fields.attribute_named(kind, at), kind.name if key == TYPE else item, at)
        else:
            child = fields.child_named(schemas, tag_of(element), kind, at)
            item = fields.child_value(kind, child, item)
            waiting.setdefault(child.name, deque()).extend([(child, *each) for each in fields.occurrences(item, at)])
    for name in arranged(fields_of(kind).content, {name: len(items) for name, items in waiting.items()}):
        _build(schemas, element, *waiting[name].popleft())


def _write(element: Element, attribute: str | None, simple: SimpleType | None, value: Data, path: Path) -> None:
    try:
        set_value(element, attribute, simple, fields.scalar_text(value, path))
    except ValueError as error:
        raise FieldError(
            f"the value of {fields.subject(path)} cannot be written in XML ({error}); change it", path
        ) from None


def _attribute_data(kind: Type, element: Element, typed: bool) -> dict[str, Data]:
    content: ComplexType = fields_of(kind)
    data: dict[str, Data] = {}
    for name, text in element.items():
        key = f"@{name}" if f"@{name}" in content.keys else f"@{local_name(name)}"
        if name == XSI_TYPE:
            data[TYPE] = text.strip().rpartition(":")[2]
        elif name != XSI_NIL and name not in SCHEMA_HINTS:
            declared = content.attributes.get(name)
            if not declared and (namespace_of(name) or content.keys.get(key) in element.attrib):
                key = f"@{fields.whole_name(name)}"
            data[key] = _scalar(declared.type if declared else None, text, element, typed)
    return data


def _scalar(simple: SimpleType | None, text: str, element: Element, typed: bool) -> Data:
    if simple and simple.primitive == "QName" and text.strip():
        return resolve(text, element) or text
    return python_value(simple, text) if typed and simple else text
