"""SOAP encoding (SOAP 1.1 §5, and SOAP 1.2 part 2 §3).

Tests and processes see the literal XML that the schema describes. On the wire each value names its type, an array says
how many items it has, and a value may stand elsewhere in the Body, to which its accessor refers.
"""

import dataclasses
import re

from lxml import etree

from tassa import limits
from tassa.adapters.soap.envelopes import Envelope
from tassa.contracts.messages.fields import fields_of
from tassa.contracts.xsd.builtins import ANY_TYPE
from tassa.contracts.xsd.conventions import ARRAY, ENCODING, ENCODING_12, ITEM
from tassa.contracts.xsd.drafts import DRAFTS, RENAMED_TYPES
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ElementShape, Type, text_type
from tassa.errors import InputError
from tassa.xml.compare import XSI_NIL, is_nil
from tassa.xml.nodes import (
    XSD,
    XSI,
    XSI_TYPE,
    local_name,
    name_as_value,
    namespace_of,
    qname,
    resolve,
    serialize,
    tag_of,
)
from tassa.xml.parser import Element, parse_message

_ARRAY_TYPE = qname(ENCODING, "arrayType")
_ITEM_TYPE, _ARRAY_SIZE, _ID_12, _REF_12 = (qname(ENCODING_12, each) for each in ("itemType", "arraySize", "id", "ref"))
_DRAFT_INSTANCES = tuple(f"{each}-instance" for each in DRAFTS)
_OF_THE_ENCODING = {"id", "href", _ID_12, _REF_12, qname(ENCODING, "root"), qname(ENCODING_12, "nodeType")}
_PREFIXES = {"xsi": XSI, "xsd": XSD, "soapenc": ENCODING}
#: What an element costs of the limit on a message's size, beside its name and its text.
_MARKUP_BYTES = 40


def encoded(schemas: Schemas, shape: ElementShape, part: Element, style: str) -> Element:
    """A copy of a part, with the type of each value and the size of each array."""
    # The prefixes are added as text, since lxml would drop other prefixes of these namespaces that values use.
    own = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in _PREFIXES.items() if prefix not in part.nsmap)
    root = parse_message(re.sub(r"(?=[\s/>])", own, serialize(part), count=1))
    waiting: list[tuple[Element, ElementShape | None]] = [(root, shape)]
    while waiting:
        element, declared = waiting.pop()
        kind = schemas.type_of(element, declared)
        children = element.findall("*")
        waiting += [(child, schemas.child(kind, tag_of(child))) for child in children]
        if _is_array(kind) and not is_nil(element):
            _describe_array(element, kind, len(children), style)
        if XSI_TYPE not in element.attrib and (name := _name_on_the_wire(kind, element)):
            element.set(XSI_TYPE, name_as_value(name, element))
    return root


def is_independent(element: Element) -> bool:
    """Whether a child of the Body says that it is there only to be referred to."""
    return element.get(qname(ENCODING, "root")) == "0"


def dereferenced(envelope: Envelope) -> Envelope:
    """The envelope with each reference replaced by a copy of its value, and without the values that stood apart."""
    everything = [each for holder in (*envelope.headers, *envelope.body) for each in holder.iter("*")]
    wanted = {name for each in everything if (name := _reference_in(each)) is not None}
    values = {name: each for each in everything if (name := each.get("id", each.get(_ID_12))) is not None}
    roots = [
        each for each in envelope.body if not is_independent(each) and each.get("id", each.get(_ID_12)) not in wanted
    ]
    copier = _Copier(values)
    if not envelope.body or (body := envelope.body[0].getparent()) is None:
        return envelope
    holder = etree.Element(body.tag, nsmap=body.nsmap)
    # Any other header stays as it came, since a signature or a reply's address may depend on its very text.
    headers = tuple(
        copier.copy(header, etree.Element(body.tag), ()) if any(map(_reference_in, header.iter("*"))) else header
        for header in envelope.headers
        if not is_independent(header)
    )
    return dataclasses.replace(envelope, headers=headers, body=[copier.copy(each, holder, ()) for each in roots])


def make_literal(schemas: Schemas, shape: ElementShape | None, element: Element) -> None:
    """Change a dereferenced value into what its schema describes.

    The names of an array's items mean nothing, and neither does the order of a struct's members (SOAP 1.1 §5.1).
    """
    declared = shape.type if shape else ANY_TYPE
    _settle_type(schemas, declared, element)
    kind = schemas.type_of(element, shape)
    members = fields_of(kind).children
    children = element.findall("*")
    if _is_array(kind):
        _read_array(element, children, next(iter(members), None))
    elif members:
        names = {local_name(name): name for name in members}
        for child in children:
            child.tag = child.tag if child.tag in members else names.get(local_name(tag_of(child)), child.tag)
        if fields_of(kind).content.is_plain:
            order = {name: position for position, name in enumerate(members)}
            ordered = sorted(children, key=lambda child: order.get(tag_of(child), len(order)))
            if ordered != children:
                element[:] = ordered
    for child in children:
        make_literal(schemas, schemas.child(kind, tag_of(child)), child)


class _Copier:
    """Copies values into the places that refer to them, up to the limits on a message."""

    def __init__(self, values: dict[str, Element]) -> None:
        self._values = values
        self._size = 0
        self._most_bytes = limits.MESSAGE_BYTES.value
        self._deepest = limits.XML_DEPTH.value

    def copy(self, accessor: Element, parent: Element, within: tuple[Element, ...]) -> Element:
        value = self._value_of(accessor, within)
        self._size += len(tag_of(accessor)) + len(value.text or "") + sum(map(len, value.values()))
        self._size += _MARKUP_BYTES * (value is not accessor)
        if self._size > self._most_bytes:
            raise InputError(limits.MESSAGE_BYTES.refusal("the message, with its references written out,"))
        if len(within) >= self._deepest:
            raise InputError(limits.XML_DEPTH.refusal("the nesting of the message's references"))
        # A default namespace would take in the unqualified names that members are given later.
        # And a second prefix for a namespace would be dropped when they are put in order, unless only text uses it.
        known, used = parent.nsmap.values(), (value.text or "").strip().partition(":")[0]
        prefixes = {key: name for key, name in value.nsmap.items() if key and (name not in known or key == used)}
        element = etree.SubElement(parent, accessor.tag, nsmap=prefixes)
        element.text = value.text
        for name, text in {**accessor.attrib, **value.attrib}.items():
            _copy_attribute(element, name, text, value if name in value.attrib else accessor)
        for child in value.iterchildren("*"):
            self.copy(child, element, (*within, value)).tail = child.tail
        return element

    def _value_of(self, accessor: Element, within: tuple[Element, ...]) -> Element:
        value, seen = accessor, set(within)
        while (name := _reference_in(value)) is not None:
            if name not in self._values:
                raise InputError(f"the message refers to the value '{name}', which it does not have")
            if (value := self._values[name]) in seen:
                raise InputError(f"the value '{name}' of the message contains itself, which TASSA cannot show as XML")
            seen.add(value)
        return value


def _reference_in(element: Element) -> str | None:
    reference = element.get("href", "")
    if reference.startswith("#"):
        return reference[1:]
    return None if (name := element.get(_REF_12)) is None else name.removeprefix("#")


def _copy_attribute(element: Element, name: str, text: str, source: Element) -> None:
    if namespace_of(name) in _DRAFT_INSTANCES:
        name = XSI_NIL if local_name(name) == "null" else qname(XSI, local_name(name))
    if name == XSI_TYPE and namespace_of(named := resolve(text, source) or ""):
        if namespace_of(named) in DRAFTS:
            named = qname(XSD, RENAMED_TYPES.get(local_name(named), local_name(named)))
        try:
            element.set(name, name_as_value(named, element))
        except ValueError:
            element.set(name, text)
    elif (name == "href" and text[:1] != "#") or not (name in _OF_THE_ENCODING or name.endswith("}encodingStyle")):
        element.set(name, text)


def _settle_type(schemas: Schemas, declared: Type, element: Element) -> None:
    """Drop an xsi:type that only repeats the declaration, perhaps in the encoding's own words."""
    named = resolve(element.get(XSI_TYPE, ""), element) if XSI_TYPE in element.attrib else None
    if named is None:
        return
    is_generic = namespace_of(named) in (XSD, ENCODING, ENCODING_12)
    is_open = declared is ANY_TYPE or not fields_of(declared).defined
    if named == declared.name or (not is_open and (is_generic or (text_type(declared) and not schemas.type(named)))):
        del element.attrib[XSI_TYPE]


def _read_array(array: Element, items: list[Element], name: str | None) -> None:
    size = array.get(_ARRAY_TYPE, "").rpartition("[")[2].removesuffix("]").strip()
    if size.isdecimal() and len(size) < 20 and len(items) > int(size):
        raise InputError(f"the array <{local_name(tag_of(array))}> claims {size} items, but has {len(items)}")
    if "," not in size:
        array.attrib.pop(_ARRAY_TYPE, None)
    for attribute in (_ITEM_TYPE, _ARRAY_SIZE):
        array.attrib.pop(attribute, None)
    if array.get(offset := qname(ENCODING, "offset")) == "[0]":
        del array.attrib[offset]
    for item in items:
        item.tag = name or ITEM


def _is_array(kind: Type) -> bool:
    return fields_of(kind).array_rank > 0


def _name_on_the_wire(kind: Type, element: Element) -> str | None:
    if kind is ANY_TYPE:
        return None if len(element) or is_nil(element) else qname(XSD, "string")
    if kind.name is None and (simple := text_type(kind)):
        return qname(XSD, simple.builtin)
    name = kind.name or (ARRAY if _is_array(kind) else "")
    return name if namespace_of(name) else None


def _describe_array(array: Element, kind: Type, count: int, style: str) -> None:
    item, nesting = _item_type(kind), ""
    while item.name is None and _is_array(item):
        item, nesting = _item_type(item), f"{nesting}[]"
    name = name_as_value(item.name if item.name and namespace_of(item.name) else qname(XSD, "anyType"), array)
    # Without an `@arrayType` of the test's, an array of several dimensions is one row.
    sizes = [*["1"] * (fields_of(kind).array_rank - 1), str(count)]
    if style == ENCODING_12:
        array.set(_ITEM_TYPE, name)
        array.set(_ARRAY_SIZE, " ".join(sizes))
        return
    given = array.get(_ARRAY_TYPE, "").rpartition("[")[2].removesuffix("]")
    array.set(_ARRAY_TYPE, name)  # which declares a prefix for it
    array.set(_ARRAY_TYPE, f"{array.get(_ARRAY_TYPE)}{nesting}[{given or ','.join(sizes)}]")


def _item_type(array: Type) -> Type:
    return next((each.element.type for each in fields_of(array).children.values()), ANY_TYPE)
