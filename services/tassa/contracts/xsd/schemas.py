"""All the schemas of some contracts, as one."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tassa.contracts.definitions import DefinitionKey, Definitions
from tassa.contracts.wsdl.model import Part
from tassa.contracts.xsd.builtins import ANY_TYPE, undefined
from tassa.contracts.xsd.reader import ShapeReader, local_declaration_name
from tassa.contracts.xsd.shapes import ComplexType, ElementShape, SimpleType, Type
from tassa.xml.nodes import XSD, XSI_TYPE, qname, resolve
from tassa.xml.parser import Element

if TYPE_CHECKING:
    from tassa.contracts.xsd.validation import Validator


class Schemas:
    """Looks up elements and types by qualified name, and validates against them."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._reader = ShapeReader(definitions)
        self._parts: dict[Part, ElementShape] = {}

    @cached_property
    def element_names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._definitions.of_kind("element"))

    @cached_property
    def type_names(self) -> tuple[str, ...]:
        """The names of the schemas' own types, without the built-in ones."""
        return tuple(name for name, _ in self._definitions.of_kind("type"))

    def all_element_names(self) -> Iterator[str]:
        """The names of the global elements, and of those declared within a type or a group."""
        yield from self.element_names
        for node, source in self._definitions.named.values():
            for local in node.iterfind(f".//{qname(XSD, 'element')}[@name]"):
                yield local_declaration_name(local, source, "elementFormDefault")

    def element(self, name: str) -> ElementShape | None:
        """A global element."""
        return self._reader.element(name)

    def type(self, name: str) -> Type | None:
        """A named or built-in type."""
        return self._reader.type(name)

    def part(self, part: Part) -> ElementShape:
        """The element that holds a part's value. For a variable, pass `Part(its name, its element, its type)`."""
        if part not in self._parts:
            declared = self.element(part.element) if part.element else None
            self._parts[part] = declared or ElementShape(
                part.element or part.name, lambda: self.type(part.type or "") or undefined(part.element or part.type)
            )
        return self._parts[part]

    def may_be_empty(self, part: Part) -> bool:
        """Whether a part is valid with no content."""
        kind = self.part(part).type
        if not (isinstance(kind, ComplexType) and kind.defined):
            return False
        return not (kind.text or any(each.min for each in kind.children.values()))

    def type_of(self, element: Element, declared: ElementShape | None) -> Type:
        """The type that an element of a message has: the one that its xsi:type names, or else the declared one."""
        if (named := element.get(XSI_TYPE)) and (chosen := self.type(resolve(named, element) or "")):
            return chosen
        return declared.type if declared else ANY_TYPE

    def child(self, parent: Type, name: str) -> ElementShape | None:
        """The declaration of a child element: the parent type's own, or a global one that a wildcard lets in."""
        if isinstance(parent, SimpleType):
            return None
        if declared := parent.children.get(name):
            return declared.element
        return self.element(name) if parent.content.wildcards else None

    def builtin(self, type_name: str) -> str | None:
        """The local name of the built-in that a simple type derives from; None for any other type."""
        shape = self.type(type_name)
        return shape.builtin if isinstance(shape, SimpleType) else None

    def is_used(self, type_name: str) -> bool:
        """Whether any definition refers to a type."""
        return DefinitionKey("type", type_name) in self._definitions.used

    def substitutes(self, element_name: str, head: str) -> bool:
        """Whether an element is `head`, or may stand in for it."""
        return element_name == head or head in self._reader.heads_of(element_name)

    def heads(self, element_name: str) -> list[str]:
        """The element, then each that it may stand in for, nearest first."""
        return [element_name, *self._reader.heads_of(element_name)]

    def derives(self, type_name: str, ancestor: str) -> bool:
        """Whether a type of the schemas is `ancestor`, or extends or restricts it, however remotely."""
        seen = set()
        name: str | None = type_name
        while name not in (ancestor, None) and name not in seen:
            seen.add(name)
            name = self._base_of(name)
        return name == ancestor

    def derived_from(self, type_name: str) -> list[str]:
        """The types that extend or restrict a type, however remotely."""
        found = [type_name]
        for name in found:
            found += [each for each in self._derivations.get(name, ()) if each not in found]
        return found[1:]

    @cached_property
    def _derivations(self) -> dict[str | None, list[str]]:
        by_base: dict[str | None, list[str]] = {}
        for name in self.type_names:
            by_base.setdefault(self._base_of(name), []).append(name)
        return by_base

    def _base_of(self, type_name: str | None) -> str | None:
        if (found := self._definitions.named.get(DefinitionKey("type", type_name or ""))) is None:
            return None
        derivations = (*found.node.iterfind("*[@base]"), *found.node.iterfind("*/*[@base]"))
        return found.source.reference(derivations[0], "base") if derivations else None

    def validate(self, element: Element, type: str | None = None) -> list[str]:
        """What is wrong with an element, by its global declaration or by a type. The list is empty if it is valid.

        Raises InputError when that declaration is missing or is itself invalid: then nothing is known.
        """
        return self._validator.validate(element, type)

    @cached_property
    def _validator(self) -> "Validator":
        from tassa.contracts.xsd.validation import Validator

        return Validator(self._definitions)
