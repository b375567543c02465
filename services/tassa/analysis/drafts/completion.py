"""Adds to a generated message the elements that a process reads from it.

A generated message has one item in each list, no optional element deep down, and nothing for a wildcard. A process that
reads `item[2]`, `parameter[name = 'id']` or an element of a derived type would fail on it with `selectionFailure`. So
would one that takes as many items as a field says, or parses a text and reads from the result.
"""

from collections.abc import Mapping, Set
from random import Random

from tassa.analysis.drafts.read_elements import MOST_ITEMS, ReadElement
from tassa.contracts.messages.fields import fields_of, takes_text
from tassa.contracts.messages.mapping import new_element, set_value
from tassa.contracts.messages.model import Message
from tassa.contracts.messages.shape import MessageShape
from tassa.contracts.samples.elements import generate_element
from tassa.contracts.samples.simple import generate_value
from tassa.contracts.wsdl.model import MessageType, Part
from tassa.contracts.xsd.builtins import ANY_TYPE
from tassa.contracts.xsd.facets import is_valid
from tassa.contracts.xsd.shapes import ElementShape, ModelGroup, Type, text_type
from tassa.errors import InputError
from tassa.xml.nodes import XSI_TYPE, local_name, namespace_of, serialize
from tassa.xml.parser import Element


def add_paths_read(
    paths: Mapping[tuple[MessageType, str], ReadElement],
    kind: MessageType,
    shape: MessageShape,
    message: Message,
    random: Random,
) -> None:
    """Adds only what the schema allows. The children may then be out of order, which a mapping does not show."""
    for name, element in message.parts.items():
        if read := paths.get((kind, name)):
            _Completer(shape, random).complete(element, shape.shapes[name], read)


class _Completer:
    """Adds elements to one part."""

    def __init__(self, shape: MessageShape, random: Random) -> None:
        self._schemas = shape.schemas
        self._random = random
        self._is_in_text = False

    def complete(self, element: Element, shape: ElementShape | None, read: ReadElement) -> None:
        simple = text_type(shape.type) if shape and (read.is_count or read.parsed_as) else None
        if simple and (text := self._markup(*read.parsed_as) if read.parsed_as else "1") and is_valid(simple, text):
            element.text = text
        kind = self._type_with(element, shape, read.children.keys())
        for name, wanted in read.children.items():
            declared = fields_of(kind).children.get(name)
            if not (declared or any(each.allows(namespace_of(name)) for each in fields_of(kind).content.wildcards)):
                continue
            rivals = _rivals(fields_of(kind).content, name)
            present = [each for each in element if each.tag in rivals]
            if any(each.tag in read.children for each in present):
                continue  # the process is ready for either
            for each in present:
                element.remove(each)
            inner = self._schemas.child(kind, name)
            count = min(max(wanted.count, len(wanted.keys)), declared.max if declared else MOST_ITEMS, MOST_ITEMS)
            for _ in range(count - len(element.findall(name))):
                self._add(element, name, inner)
            items = element.findall(name)
            for item in items:
                self.complete(item, inner, wanted)
            for item, (key, text) in zip(items, wanted.keys, strict=False):
                self._set_key(item, inner, key, text)

    def _markup(self, part: Part | None, read: ReadElement) -> str:
        """The text of a generated element of a part. It holds no further markup as text, which might have no end."""
        if self._is_in_text:
            return ""
        if part is None:
            return "<value>2</value>"
        shape, self._is_in_text = self._schemas.part(part), True
        try:
            element = generate_element(self._schemas, shape, self._random)
            self.complete(element, shape, read)
        except InputError:  # its schema has no end
            return ""
        finally:
            self._is_in_text = False
        return serialize(element)

    def _type_with(self, element: Element, shape: ElementShape | None, names: Set[str]) -> Type:
        """The element's type. It is changed to a derived one, if that has more children of these names."""

        def fit(each: Type) -> int:
            return len(names & fields_of(each).children.keys())

        kind = self._schemas.type_of(element, shape)
        base = shape.type if shape else kind
        if fit(kind) == len(names) or not base.name or base is ANY_TYPE:
            return kind
        derived = filter(None, map(self._schemas.type, self._schemas.derived_from(base.name)))
        best = max([kind, *(each for each in derived if not fields_of(each).abstract)], key=fit)
        if best is not kind:
            self._change_type(element, kind, best)
        return best

    def _change_type(self, element: Element, old: Type, new: Type) -> None:
        """What the two types have in common stays."""
        before, after = fields_of(old), fields_of(new)
        shared = {
            name
            for name, each in before.children.items()
            if name in after.children and each.element.type is after.children[name].element.type
        }
        element[:] = [each for each in element if each.tag in shared]
        for name in before.attributes.keys() - after.attributes.keys():
            element.attrib.pop(name, "")
        for name, attribute in after.attributes.items():
            if attribute.required and name not in element.attrib:
                set_value(
                    element,
                    name,
                    attribute.type,
                    attribute.fixed or generate_value(attribute.type, self._random, local_name(name)),
                )
        set_value(element, XSI_TYPE, None, new.name or "")
        own = (each for name, each in after.children.items() if name not in shared)
        for number, child in enumerate(own):  # a stylesheet may read the optional ones
            is_plain = takes_text(child.element.type) and not _rivals(after.content, child.element.name)
            if child.min or (is_plain and number < MOST_ITEMS):
                self._add(element, child.element.name, child.element)

    def _add(self, parent: Element, name: str, shape: ElementShape | None) -> None:
        try:
            child = generate_element(self._schemas, shape, self._random) if shape else new_element(None, name)
        except InputError:  # its schema has no end
            return
        child.text = child.text if shape else "2"
        parent.text = None
        parent.append(child)

    def _set_key(self, item: Element, shape: ElementShape | None, key: str, text: str) -> None:
        kind = self._schemas.type_of(item, shape)
        if key.startswith("@"):
            if key[1:] in fields_of(kind).attributes or fields_of(kind).any_attribute:
                item.set(key[1:], text)
            return
        self.complete(item, shape, ReadElement({key: ReadElement()}))
        declared = self._schemas.child(kind, key)
        if (child := item.find(key)) is not None and (declared is None or takes_text(declared.type)):
            child.text = text


def _rivals(group: ModelGroup, name: str) -> set[str]:
    """The elements that cannot stand beside that one, since they are in other branches of its choice."""
    found: set[str] = set()
    for particle in group.particles:
        term = particle.term
        inner = term.children if isinstance(term, ModelGroup) else [term.name] if isinstance(term, ElementShape) else []
        if name in inner and isinstance(term, ModelGroup) and particle.max == 1:
            found |= _rivals(term, name)
        if name in inner and group.kind == "choice":
            return found | (group.children.keys() - set(inner))
    return found
