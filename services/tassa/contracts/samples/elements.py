"""Whole elements from a seed: new valid ones, and existing ones with other values."""

import contextlib
import re
from collections.abc import Iterator
from random import Random

from tassa import limits
from tassa.contracts.messages.fields import FOREIGN, fields_of
from tassa.contracts.messages.mapping import new_element, set_value
from tassa.contracts.messages.multipart import BINARY
from tassa.contracts.samples.simple import generate_value, random_value
from tassa.contracts.xsd.builtins import ANY_TYPE, SIMPLE
from tassa.contracts.xsd.conventions import ENCODING, ENCODING_12
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import (
    ComplexType,
    ElementShape,
    ModelGroup,
    Particle,
    SimpleType,
    Type,
    Wildcard,
    text_type,
)
from tassa.errors import InputError
from tassa.xml.compare import XSI_NIL, is_nil, value_of
from tassa.xml.nodes import XML, XSI_TYPE, local_name, namespace_of, qname, tag_of
from tassa.xml.parser import Element

# Optional content is generated too, since a process often reads it, until the message stops being easy to read.
_RICH_DEPTH = 6
_RICH_ELEMENTS = 150
_MOST_STEPS = 20_000
_NEEDS_A_DOCUMENT = ("IDREF", "IDREFS", "ENTITY", "ENTITIES", "NOTATION")


def generate_element(schemas: Schemas, shape: ElementShape, random: Random) -> Element:
    if shape.abstract:
        members = (schemas.element(name) for name in schemas.element_names if schemas.substitutes(name, shape.name))
        shape = next((member for member in members if member and not member.abstract), shape)
    try:
        return _ElementGenerator(schemas, random).element(None, shape, ())
    except (_EndlessError, _TooLargeError, RecursionError):
        problem = f"no value of '{local_name(shape.name)}' can be generated: its schema asks for one without end"
        raise InputError(f"{problem}, or a very large one; write the value in the test") from None


def randomize(schemas: Schemas, shape: ElementShape | None, element: Element, random: Random) -> None:
    """Replace each value in place by another of its type. Fixed values stay."""
    kind = schemas.type_of(element, shape)
    for name, text in element.items():
        declared = fields_of(kind).attributes.get(name)
        if declared.fixed is None if declared else not namespace_of(name):
            simple = declared.type if declared else _apparent_type(text)
            set_value(element, name, simple, random_value(simple, random, text))
    children = element.findall("*")
    for child in children:
        randomize(schemas, schemas.child(kind, tag_of(child)), child, random)
    text = value_of(element)
    is_value = not children and not is_nil(element) and not (shape and shape.fixed is not None)
    if is_value and (text_type(kind) or text.strip()):
        simple = text_type(kind) or _apparent_type(text)
        del element[:]
        set_value(element, None, simple, random_value(simple, random, text))


def _apparent_type(text: str) -> SimpleType:
    looks = {"boolean": r"true|false", "int": r"[+-]?\d+", "decimal": r"[+-]?\d*\.\d+"}
    return SIMPLE[next((name for name, pattern in looks.items() if re.fullmatch(pattern, text.strip())), "string")]


class _EndlessError(Exception):
    """This way of filling an element requires the element again."""


class _TooLargeError(Exception):
    """Filling the element has taken too many steps."""


class _ElementGenerator:
    """Makes one valid element."""

    def __init__(self, schemas: Schemas, random: Random) -> None:
        self.schemas = schemas
        self.random = random
        self.steps = 0
        self.elements = 0
        self.ids: list[str] = []
        self.deepest = limits.XML_DEPTH.value

    def element(self, parent: Element | None, shape: ElementShape, within: tuple[Type, ...]) -> Element:
        """Make an element.

        `within` are its ancestors' types: a type may contain itself once, with only what is required.
        """
        kind = self._concrete(shape.type)
        endless = within.count(kind) > 1 or len(within) >= self.deepest
        if endless and not shape.nillable:
            raise _EndlessError
        self.elements += 1
        element = new_element(parent, shape.name)
        if kind is not shape.type:
            set_value(element, XSI_TYPE, None, kind.name or "")
        if isinstance(kind, ComplexType):
            self._attributes(element, kind)
        if endless:
            element.set(XSI_NIL, "true")
        elif not fields_of(kind).defined and not fields_of(kind).children:
            return element  # nothing says what it holds
        elif simple := text_type(kind) or (SIMPLE["string"] if fields_of(kind).content is ANY_TYPE.content else None):
            set_value(element, None, simple, self._value(simple, shape.name, shape.fixed))
        else:
            self._once(element, fields_of(kind).content, (*within, kind))
        return element

    def _concrete(self, kind: Type) -> Type:
        if not fields_of(kind).abstract:
            return kind
        derived = (self.schemas.type(n) for n in self.schemas.type_names if self.schemas.derives(n, kind.name or ""))
        return next((each for each in derived if each and not fields_of(each).abstract), kind)

    def _attributes(self, element: Element, kind: ComplexType) -> None:
        for name, each in kind.attributes.items():
            if each.required or not (
                each.type.builtin in _NEEDS_A_DOCUMENT or namespace_of(name) in (XML, ENCODING, ENCODING_12)
            ):
                new_element(None, name)  # refuses a name that is not one
                set_value(element, name, each.type, self._value(each.type, name, each.fixed))

    def _value(self, simple: SimpleType, name: str, fixed: str | None) -> str:
        if fixed is not None:
            return fixed
        if simple.builtin in ("IDREF", "IDREFS") and self.ids:
            return self.ids[0]
        if local_name(name) == "contentType" and namespace_of(name).endswith("/xmlmime"):
            return BINARY
        value = generate_value(simple, self.random, local_name(name))
        if simple.builtin == "ID":
            value = random_value(simple, self.random) if value in self.ids else value
            self.ids.append(value)
        return value

    def _once(self, parent: Element, term: ElementShape | ModelGroup | Wildcard, within: tuple[Type, ...]) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise _TooLargeError
        if isinstance(term, ElementShape):
            self.element(parent, term, within)
        elif isinstance(term, Wildcard):
            self.element(parent, self._filler(term), within)
        elif term.kind == "choice" and term.particles:
            self._choose(parent, term, within)
        else:
            for particle in term.particles:
                self._repeat(parent, particle, within)

    def _choose(self, parent: Element, choice: ModelGroup, within: tuple[Type, ...]) -> None:
        branches = self.random.sample(choice.particles, len(choice.particles))
        for branch in sorted(branches, key=lambda branch: _recurs(branch, within)):
            with _undone_if_endless(parent):
                return self._repeat(parent, branch, within)
        raise _EndlessError

    def _repeat(self, parent: Element, particle: Particle, within: tuple[Type, ...]) -> None:
        for _ in range(particle.min):
            self._once(parent, particle.term, within)
        is_rich = len(within) == 1 or (len(within) < _RICH_DEPTH and self.elements < _RICH_ELEMENTS)
        if not particle.min and is_rich and len(set(within)) == len(within) and _is_worthwhile(particle, within):
            with _undone_if_endless(parent):
                self._once(parent, particle.term, within)

    def _filler(self, wildcard: Wildcard) -> ElementShape:
        names = (name for name in self.schemas.element_names if wildcard.strict and wildcard.allows(namespace_of(name)))
        declared = [shape for shape in map(self.schemas.element, names) if shape and not shape.abstract]
        namespace = FOREIGN if wildcard.excluded or not wildcard.namespaces else wildcard.namespaces[0]
        undeclared = ElementShape(qname(namespace, "extension"), lambda: ANY_TYPE)
        return min(declared, key=lambda shape: isinstance(shape.type, ComplexType), default=undeclared)


def _recurs(particle: Particle, within: tuple[Type, ...]) -> bool:
    return isinstance(particle.term, ElementShape) and particle.term.type in within


def _is_worthwhile(optional: Particle, within: tuple[Type, ...]) -> bool:
    term = optional.term
    if isinstance(term, ElementShape):
        simple = text_type(term.type)
        is_usable = not term.abstract and fields_of(term.type).defined
        is_usable = is_usable and not (simple and simple.builtin in _NEEDS_A_DOCUMENT)
        return is_usable and not _recurs(optional, within)
    return isinstance(term, ModelGroup)


@contextlib.contextmanager
def _undone_if_endless(parent: Element) -> Iterator[None]:
    last = next(parent.iterchildren(reversed=True), None)
    try:
        yield
    except _EndlessError:
        for child in list(parent if last is None else last.itersiblings()):
            parent.remove(child)
