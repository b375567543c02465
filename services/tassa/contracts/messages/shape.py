"""A message as users write it, expect it and read it: a mapping, a single value or XML text."""

import functools
from collections.abc import Mapping, Sequence
from random import Random

from tassa.contracts.messages.fields import Data, FieldError, Path, dotted, fields_of, is_xml, takes_text
from tassa.contracts.messages.headers import build_headers, header_data, header_differences
from tassa.contracts.messages.mapping import build_element, element_data, parse_fragment
from tassa.contracts.messages.matching import check_expectation, element_differences, misplaced_names, xml_differences
from tassa.contracts.messages.model import Message
from tassa.contracts.wsdl.model import Part
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ElementShape, SimpleType
from tassa.contracts.xsd.well_known import DATA_HANDLER
from tassa.errors import InputError, suggest
from tassa.xml.compare import NOTHING, Difference, described, is_nil, quoted, shown, value_of
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, tag_of
from tassa.xml.parser import Element

_ENVELOPES = (
    "{http://schemas.xmlsoap.org/soap/envelope/}Envelope",
    "{http://www.w3.org/2003/05/soap-envelope}Envelope",
)


class MessageShape:
    """The parts of a message type. A variable of an element or a type is a message of one part, with its name.

    A mapping's keys are the fields of a single part, or the names of the parts if there are several or the one has
    a simple type. Whatever cannot be such a message raises `FieldError`. `headers` are the parts that a
    binding sends as SOAP headers. In a message that `is_encoded`, any part may be nil.
    """

    def __init__(
        self, schemas: Schemas, parts: Sequence[Part], headers: Sequence[Part] = (), *, is_encoded: bool = False
    ) -> None:
        self.schemas = schemas
        self.headers = headers
        self.parts = {part.name: part for part in parts}
        self.shapes = {part.name: schemas.part(part) for part in parts}
        if is_encoded:
            self.shapes |= {part.name: _nillable(self.shapes[part.name]) for part in parts if part.type}
        self._only = parts[0].name if len(parts) == 1 else None
        self._expected = functools.lru_cache(maxsize=8)(self._from_xml)

    def build(self, value: Data, headers: Data = None) -> Message:
        """Build a message from a test's data. Values that break the schema are kept as they are."""
        if headers:
            body = self.build(value)
            return Message(body.parts, body.headers + build_headers(self.schemas, self.headers, headers))
        if is_xml(value):
            return self._from_xml(value)
        given = self.by_part(value)
        parts = {
            name: build_element(self.schemas, shape, *given[name])
            for name, shape in self.shapes.items()
            if name in given and given[name][0] != []
        }
        return Message({name: each if each.getparent() is None else detached(each) for name, each in parts.items()})

    def notes(self, message: Message) -> list[str]:
        """How a message breaks its schema, as far as that can be told."""
        found = []
        for name in self.parts:
            try:
                found += self._violations(name, message)
            except InputError:
                continue
        return found

    def violations(self, message: Message) -> list[str]:
        """How a message breaks its schema. Unlike `notes`, it raises InputError if the schema is missing or invalid."""
        return [violation for name in self.parts for violation in self._violations(name, message)]

    def data(self, message: Message, typed: bool = False) -> dict[str, Data]:
        """The mapping that `build` takes. With `typed`, booleans and numbers are Python's own."""
        parts = {
            name: element_data(self.schemas, self._declaration(name, element), element, typed)
            for name, element in message.parts.items()
        }
        fields = parts.get(self._only or "")
        return fields if isinstance(fields, dict) and not self._names_the_part(fields) else parts

    def misplaced(self, message: Message) -> list[str]:
        """The elements that the schema has in the same place, but in another namespace."""
        parts = ((self._declaration(name, element), element) for name, element in message.parts.items())
        return sorted({name for part in parts for name in misplaced_names(self.schemas, *part)})

    def check(self, expected: Data) -> None:
        """Refuse an expectation that names a field that cannot exist, before there is a message to compare."""
        if not is_xml(expected):
            for name, (value, path) in self.by_part({} if expected is None else expected).items():
                if value != []:
                    check_expectation(self.schemas, self.shapes[name], value, path)

    def differences(self, expected: Data, message: Message) -> list[Difference]:
        """Compare a message with an expectation.

        A mapping checks only the fields that it names; XML is compared whole.
        """
        if is_xml(expected):
            return self._xml_differences(self._expected(expected), message)
        self.check(expected)
        found = []
        for name, (value, path) in self.by_part({} if expected is None else expected).items():
            actual = message.parts.get(name)
            if value == [] or actual is None:
                if value != [] or actual is not None:
                    wanted = NOTHING if value == [] else f"the part '{name}'"
                    found.append(Difference(dotted(path), wanted, shown(actual)))
            elif not self._is_its_element(name, actual):
                found.append(Difference(dotted(path), described(self.shapes[name].name), described(tag_of(actual))))
            else:
                found += element_differences(self.schemas, self._declaration(name, actual), value, actual, path)
        return found

    def header_data(self, message: Message, typed: bool = False) -> dict[str, Data]:
        return header_data(self.schemas, message.headers, typed)

    def header_differences(self, expected: Data, message: Message) -> list[Difference]:
        return header_differences(self.schemas, self.headers, expected, message.headers)

    def generate(self, random: Random) -> Message:
        """A valid message with plausible values."""
        from tassa.contracts.samples.elements import generate_element

        return Message({name: generate_element(self.schemas, shape, random) for name, shape in self.shapes.items()})

    def sample(self, random: Random) -> dict[str, Data]:
        """A generated message as a mapping, to be written into a test."""
        return self.data(self.generate(random))

    def randomized(self, message: Message, random: Random) -> Message:
        """The same structure with other values of the same types."""
        from tassa.contracts.samples.elements import randomize

        parts = {name: detached(element) for name, element in message.parts.items()}
        for name, element in parts.items():
            randomize(self.schemas, self._declaration(name, element), element, random)
        return Message(parts, message.headers)

    def _declaration(self, name: str, element: Element) -> ElementShape:
        """The declaration of a part, or of the element that stands in for it."""
        shape = self.shapes.get(name)
        if shape and (element.tag == shape.name or not self.parts[name].element):
            return shape
        return self.schemas.part(Part(name, tag_of(element), None))

    def _is_its_element(self, name: str, element: Element) -> bool:
        declared = self.parts[name].element
        return declared is None or self.schemas.substitutes(tag_of(element), declared)

    def _violations(self, name: str, message: Message) -> list[str]:
        if (element := message.parts.get(name)) is None:
            return [f"The part '{name}' is missing."]
        if not self._is_its_element(name, element):
            return [f"The part '{name}' is {described(tag_of(element))}, not {described(self.shapes[name].name)}."]
        kind = self.parts[name].type
        if kind == DATA_HANDLER or (kind and self.shapes[name].nillable and is_nil(element)):
            return []
        return self.schemas.validate(element, kind)

    def _names_the_part(self, value: Mapping[str, Data]) -> bool:
        """Whether a mapping for a single part has that part as its one key, rather than the part's fields."""
        if len(value) != 1 or self._only is None:
            return False
        shape, key = self.shapes[self._only], next(iter(value))
        fields = fields_of(shape.type)
        by_element = key == local_name(shape.name) and not fields.content.wildcards
        return (key == self._only or by_element) and key not in fields.keys

    def by_part(self, value: Data) -> dict[str, tuple[Data, Path]]:
        if self._only is not None:
            if not isinstance(value, Mapping):
                return {self._only: (value, ())} if value != [] else self._refuse(value)
            if self._names_the_part(value):
                [(key, item)] = value.items()
                return {self._only: (item, (key,))}
            simple = isinstance(self.shapes[self._only].type, SimpleType)
            if not simple or all(str(key)[:1] in ("@", "#") for key in value):
                return {self._only: (value, ())}
        if value in (None, ""):
            return {}
        if not isinstance(value, Mapping):
            return self._refuse(value)
        for key in value:
            if key not in self.parts:
                raise FieldError(f"the message has no part '{key}'; {suggest(str(key), self.parts)}", (key,))
        return {name: (item, (name,)) for name, item in value.items()}

    def _refuse(self, value: Data) -> dict[str, tuple[Data, Path]]:
        found = "a list" if isinstance(value, list) else quoted(str(value))
        raise FieldError(
            f"a message is a mapping or XML, not {found}; its parts are: {', '.join(self.parts) or 'none'}"
        )

    def _from_xml(self, text: str) -> Message:
        """Read XML text: the parts side by side, or within an rpc wrapper, or a whole saved envelope."""
        holder = parse_fragment(text)
        if stray := value_of(holder).strip():
            raise FieldError(f"the message has the text {quoted(stray)} outside its elements; remove it")
        roots, headers = holder.findall("*"), []
        if (
            len(roots) == 1
            and roots[0].tag in _ENVELOPES
            and roots[0].tag not in (p.element for p in self.parts.values())
        ):
            roots, headers = roots[0].findall("{*}Body/*"), roots[0].findall("{*}Header/*")
        if self._only is not None and self.parts[self._only].element and len(roots) == 1:
            parts = {self._only: roots[0]}
        else:
            is_wrapper = len(roots) == 1 and (self._part_for(roots[0], {}) is None or self._wraps(roots[0]))
            parts = self._assigned(roots[0].findall("*") or roots if is_wrapper and self.parts else roots)
        return Message(
            {name: self._own(name, parts[name]) for name in self.parts if name in parts}, (*map(detached, headers),)
        )

    def _wraps(self, root: Element) -> bool:
        """Whether an element with a part's name is the wrapper of an operation of the same name."""
        name = self._part_for(root, {})
        inner = [self._part_for(child, {}) for child in root.iterchildren("*")]
        fields = fields_of(self.shapes[name or ""].type)
        return name in inner and None not in inner and not fields.content.wildcards and name not in fields.keys

    def _assigned(self, elements: list[Element]) -> dict[str, Element]:
        parts: dict[str, Element] = {}
        for element in elements:
            if (name := self._part_for(element, parts)) is None:
                wanted = ", ".join(described(shape.name) for shape in self.shapes.values()) or "no element"
                raise FieldError(f"{described(tag_of(element))} is no part of the message, which takes {wanted}")
            parts[name] = element
        return parts

    def _part_for(self, element: Element, taken: Mapping[str, Element]) -> str | None:
        free = [part for part in self.parts.values() if part.name not in taken]
        local = local_name(tag_of(element))
        exact = (part.name for part in free if part.element and self._is_its_element(part.name, element))
        alike = (part.name for part in free if local == local_name(part.element or part.name))
        return next(exact, None) or next(alike, None)

    def _own(self, name: str, element: Element) -> Element:
        part = detached(element)
        if not self.parts[name].element:
            part.tag = name
        return part

    def _xml_differences(self, expected: Message, message: Message) -> list[Difference]:
        found = []
        for name, shape in self.shapes.items():
            wanted, actual = expected.parts.get(name), message.parts.get(name)
            path = () if self._only and not takes_text(shape.type) else (name,)
            if wanted is not None and actual is not None:
                found += xml_differences(self.schemas, self._declaration(name, actual), wanted, actual, path)
            elif wanted is not actual:
                found.append(Difference(name, shown(wanted), shown(actual)))
        return found


def _nillable(shape: ElementShape) -> ElementShape:
    return ElementShape(shape.name, lambda: shape.type, nillable=True)
