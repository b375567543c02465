"""A message as the portal edits it: the fields of its form, or its XML laid out for reading."""

from __future__ import annotations

from collections.abc import Iterator

from lxml import etree
from msgspec import Struct

from tassa.contracts.messages.fields import TEXT
from tassa.contracts.messages.model import Message
from tassa.contracts.messages.shape import MessageShape
from tassa.contracts.xsd.shapes import ComplexType, SimpleType, Type
from tassa.xml.copies import detached
from tassa.xml.nodes import serialize
from tassa.xml.parser import Element

MOST_FIELDS = 300


class FormField(Struct, frozen=True, omit_defaults=True):
    """A key of a message's mapping. `hint` says what its value may be."""

    key: str
    hint: str = ""
    choices: tuple[str, ...] = ()
    optional: bool = False
    repeats: bool = False
    children: tuple[FormField, ...] = ()


class _TooLargeError(Exception):
    pass


def form_fields(message: MessageShape) -> tuple[FormField, ...]:
    """The fields of a message. There are none if it is too large for a form, or has only a wildcard."""
    reader = _FieldReader()
    try:
        parts = tuple(reader.field(name, shape.type, ()) for name, shape in message.shapes.items())
    except _TooLargeError:
        return ()
    only = next(iter(message.shapes.values())).type if len(parts) == 1 else None
    if isinstance(only, ComplexType):
        return parts[0].children or (parts if only.text else ())
    return parts


class _FieldReader:
    def __init__(self) -> None:
        self._room = MOST_FIELDS

    def field(self, key: str, shape: Type, within: tuple[Type, ...], least: int = 1, most: int = 1) -> FormField:
        self._room -= 1
        if self._room < 0 or len(within) > 12:
            raise _TooLargeError
        if isinstance(shape, ComplexType) and shape.keys:
            return FormField(key, optional=not least, repeats=most > 1, children=tuple(self._children(shape, within)))
        simple = shape if isinstance(shape, SimpleType) else shape.text
        if simple is None:
            return FormField(key, "any content", optional=not least, repeats=most > 1)
        choices = simple.facets.enumeration or (("true", "false") if simple.primitive == "boolean" else ())
        return FormField(key, _hint(simple, choices), choices, not least, most > 1)

    def _children(self, shape: ComplexType, within: tuple[Type, ...]) -> Iterator[FormField]:
        within = (*within, shape)
        keys = {(key.startswith("@"), name): key for key, name in shape.keys.items()}
        if shape.text:
            yield self.field(TEXT, shape.text, within)
        for name, attribute in shape.attributes.items():
            yield self.field(keys[True, name], attribute.type, within, int(attribute.required))
        for name, child in shape.children.items():
            # A type that contains itself has no end, so the form stops there, and deeper messages are written as XML.
            if child.element.type not in within:
                yield self.field(keys[False, name], child.element.type, within, child.min, child.max)


def _hint(simple: SimpleType, choices: tuple[str, ...]) -> str:
    if 0 < len(choices) <= 5:
        return " | ".join(choices)
    facets = simple.facets
    own = simple.name is None or not simple.name.startswith("{http://www.w3.org/2001/XMLSchema}")
    limits = {
        "above" if facets.min_exclusive else "from": facets.minimum,
        "below" if facets.max_exclusive else "up to": facets.maximum,
        "length up to": facets.max_length,
        "like": facets.patterns[-1] if facets.patterns else None,
    }
    return ", ".join([simple.builtin, *(f"{word} {it}" for word, it in limits.items() if own and it is not None)])


def indented(element: Element) -> str:
    copy = detached(element)
    etree.indent(copy)
    return serialize(copy)


def message_xml(message: Message) -> str:
    return "\n".join(map(indented, message.parts.values()))
