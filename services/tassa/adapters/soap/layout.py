"""Where the parts of a message lie in an envelope (WSDL 1.1 §3.5, §3.7 and §5)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from html import escape

from lxml import etree

from tassa.adapters.soap import encoding
from tassa.adapters.soap.attached_parts import (
    attachment_as_part,
    inline_references,
    name_for_part,
    part_as_attachment,
    with_references,
)
from tassa.adapters.soap.attachments import packaged, referred_to, typed_elements, url_of
from tassa.adapters.soap.envelopes import Envelope
from tassa.contracts.messages.model import Message
from tassa.contracts.messages.multipart import MimePart
from tassa.contracts.wsdl.model import BodyBinding, MessageType, Part
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import text_type
from tassa.contracts.xsd.well_known import ATTACHMENT_REFERENCE, DATA_HANDLER
from tassa.errors import InputError
from tassa.xml.compare import XSI_NIL, described
from tassa.xml.copies import copy_as, detached
from tassa.xml.nodes import local_name, qname, serialize, tag_of
from tassa.xml.parser import Element

_RPC_RESULT = "{http://www.w3.org/2003/05/soap-rpc}result"


class Layout:
    """Writes and reads the messages of one direction of one operation.

    `wrapper` is the local name of the element that rpc style puts around it.
    """

    def __init__(self, schemas: Schemas, kind: MessageType, binding: BodyBinding, wrapper: str | None) -> None:
        self._schemas = schemas
        self._kind = kind
        self._namespace = binding.namespace
        self.wrapper = wrapper
        self._in_header = [part for part in kind.parts if part in binding.headers]
        self._encoding = binding.encoding
        # Tests and processes know a header of a type by its part's name, which has a namespace only on the wire.
        self._wire_names = {name: qname(namespace, name) for name, namespace in binding.header_namespaces}
        # A <content> may leave out the name of a message's only part.
        media_types = {name or kind.parts[0].name: each for name, each in binding.attachments if kind.parts}
        media_types = {part.name: "" for part in kind.parts if part.type == DATA_HANDLER} | media_types
        self._attached = {part: media_types[part.name] for part in kind.parts if part.name in media_types}
        rest = [part for part in kind.parts if part not in self._in_header and part not in self._attached]
        self._in_body = [part for part in rest if binding.parts is None or part.name in binding.parts]

    @property
    def unsent_parts(self) -> list[str]:
        """The names of the parts for which the binding has no place."""
        sent = (*self._in_header, *self._in_body, *self._attached)
        return [part.name for part in self._kind.parts if part not in sent]

    def write(self, message: Message) -> tuple[list[Element], str]:
        """The headers, and the content of the Body. A part that the message lacks is left out, for negative tests."""
        parts = message.parts
        headers = [parts[part.name] for part in self._in_header if part.name in parts]
        taken = {header.tag for header in headers}
        headers += [header for header in message.headers if header.tag not in taken]
        headers = [
            copy_as(each, self._wire_names[tag_of(each)]) if each.tag in self._wire_names else each for each in headers
        ]
        written = {part: self._written(part, parts[part.name]) for part in self._in_body if part.name in parts}
        if self._encoding and self.wrapper is not None:
            attached = self._attached_parts(message).items()
            written |= {part: f'<{part.name} href="{url_of(each)}"/>' for part, each in attached}
        body = "".join([written[part] for part in self._kind.parts if part in written])
        if self.wrapper is None:
            return headers, body
        style = f' soapenv:encodingStyle="{escape(self._encoding)}"' if self._encoding else ""
        if self._namespace is None:
            return headers, f"<{self.wrapper}{style}>{body}</{self.wrapper}>"
        return headers, f'<rpc:{self.wrapper} xmlns:rpc="{escape(self._namespace)}"{style}>{body}</rpc:{self.wrapper}>'

    def attachments(self, message: Message) -> list[MimePart]:
        """What a MIME binding or a swaRef sends beside the envelope."""
        attached = list(self._attached_parts(message).values())
        for part in self._in_body if self._has_references else ():
            if part.name in message.parts:
                attached += with_references(self._schemas, self._schemas.part(part), message.parts[part.name])[1]
        return attached

    def package(self, message: Message, content_type: str, envelope: bytes, mtom: bool) -> tuple[str, bytes]:
        """The content type and the body that carry a message's envelope, with its attachments if it has any."""
        attached = self.attachments(message)
        if not attached and not mtom:
            return content_type, envelope
        present = [(part, message.parts[part.name]) for part in self._in_body if part.name in message.parts]
        typed = (
            each for part, root in present for each in typed_elements(self._schemas, self._schemas.part(part), root)
        )
        binary = {
            (tag_of(element), element.text or "")
            for element, kind in typed
            if (simple := text_type(kind)) and simple.primitive == "base64Binary"
        }
        return packaged(content_type, envelope, attached, binary if mtom else None)

    def dereferenced(self, envelope: Envelope) -> Envelope:
        """The envelope with its references followed, if the message is encoded. In a literal one, `href` is data."""
        return encoding.dereferenced(envelope) if self._encoding else envelope

    def own_elements(self, envelope: Envelope) -> Envelope:
        """The envelope without what is no part of this message, for a server that passes over that."""
        if self._encoding:  # there, an element beside the wrapper may be a value that a part refers to
            return envelope
        if self.wrapper is None:
            return replace(envelope, body=self._first_of_each_part(envelope.body))
        wrappers = [detached(each) for each in envelope.body if local_name(tag_of(each)) == self.wrapper][:1]
        for wrapper in wrappers:
            kept = self._first_of_each_part(elements := wrapper.findall("*"))
            for each in set(elements) - set(kept):
                wrapper.remove(each)
        return replace(envelope, body=wrappers)

    def _first_of_each_part(self, elements: Sequence[Element]) -> list[Element]:
        left, found = list(elements), []
        for part in (*self._in_body, *self._attached):
            if (element := next((each for each in left if self._holds(part, each)), None)) is not None:
                left.remove(element)
                found.append(element)
        return found

    def starts(self, body: Sequence[Element]) -> bool:
        """Whether a Body begins as this message does."""
        if self._encoding:
            body = [each for each in body if not encoding.is_independent(each)]
        if self.wrapper is not None:
            return bool(body) and local_name(tag_of(body[0])) == self.wrapper
        if not body or not self._in_body:
            return not body and not self._in_body
        return any(self._holds(part, body[0]) for part in self._in_body)

    @property
    def opening(self) -> str:
        """What a Body of this message begins with, in words."""
        if self.wrapper is not None:
            return f"<{self.wrapper}>"
        return described(self._in_body[0].element or self._in_body[0].name) if self._in_body else "an empty Body"

    def has_as_many(self, body: Sequence[Element]) -> bool:
        return len(body) == (len(self._in_body) if self.wrapper is None else 1)

    def read(self, envelope: Envelope) -> Message:
        """The message in an envelope. Raises InputError if the envelope holds another message."""
        envelope = self.dereferenced(envelope)
        elements = envelope.body
        # An encoded accessor that is left out has no value (SOAP 1.1 §5.5).
        may_omit = bool(self._encoding and self.wrapper) and self.starts(elements)
        if self.wrapper is not None:
            # The name of a response's wrapper is only a convention (SOAP 1.1 §7.1).
            if not elements and self._in_body:
                raise InputError(f"the Body is empty, and should hold <{self.wrapper}>")
            elements = list(elements[0].iterchildren("*")) if elements else []
        # SOAP 1.2 names the return value in an element of its own (part 2 §4.2.2).
        left = [each for each in elements if each.tag != _RPC_RESULT]
        parts = self._read_attached(envelope, left) if self._attached else {}
        for part in self._in_body:
            element = next((each for each in left if self._holds(part, each)), None)
            if element is None and self._may_be_renamed(part, left):
                element = left[0]
            if element is None and may_omit and part.type:
                parts[part.name] = etree.Element(part.name, {XSI_NIL: "true"})
                continue
            if element is None:
                found = ", ".join(described(tag_of(each)) for each in elements[:5]) or "nothing"
                raise InputError(f"the message should hold {described(part.element or part.name)}, but has {found}")
            left.remove(element)
            parts[part.name] = self._own(part, element)
            if self._encoding:
                encoding.make_literal(self._schemas, self._schemas.part(part), parts[part.name])
            if envelope.attachments or self._has_references:
                inline_references(self._schemas, self._schemas.part(part), parts[part.name], envelope.attachments)
        if left:
            raise InputError(f"the message has {described(tag_of(left[0]))}, which is none of its parts")
        for part in self._in_header:
            if (header := next((each for each in envelope.headers if self._holds(part, each)), None)) is not None:
                parts[part.name] = self._own(part, header)
        plain = {on_wire: name for name, on_wire in self._wire_names.items()}
        headers = tuple(copy_as(each, plain[tag_of(each)]) if each.tag in plain else each for each in envelope.headers)
        return Message({part.name: parts[part.name] for part in self._kind.parts if part.name in parts}, headers)

    @cached_property
    def _has_references(self) -> bool:
        return self._schemas.is_used(ATTACHMENT_REFERENCE)

    def _may_be_renamed(self, part: Part, left: Sequence[Element]) -> bool:
        """Whether the first accessor is a return value, whose name means nothing in encoded rpc (SOAP 1.1 §7.1)."""
        is_reply = self._encoding is not None and (self.wrapper or "").endswith("Response")
        is_free = bool(left) and not any(self._holds(each, left[0]) for each in self._in_body)
        return is_reply and is_free and part is self._in_body[0]

    def _attached_parts(self, message: Message) -> dict[Part, MimePart]:
        return {
            part: part_as_attachment(part.name, self._schemas.part(part), message.parts[part.name], media_type)
            for part, media_type in self._attached.items()
            if part.name in message.parts
        }

    def _read_attached(self, envelope: Envelope, accessors: list[Element]) -> dict[str, Element]:
        """The parts that came as attachments. Their accessors are removed from `accessors`.

        An attachment is known by an accessor's `href`, by its Content-ID, or else by its place among the rest.
        """
        names: dict[Part, str | None] = {}
        parts = {}
        for part in self._attached:
            accessor = next((each for each in accessors if self._holds(part, each)), None)
            if accessor is None:
                names[part] = name_for_part(part.name, envelope.attachments)
                continue
            accessors.remove(accessor)
            if reference := accessor.get("href"):
                names[part] = referred_to(reference, envelope.attachments)
            else:
                parts[part.name] = self._own(part, accessor)
        unclaimed = (name for name in envelope.attachments if name not in names.values())
        for part, known in names.items():
            if (name := known or next(unclaimed, None)) is None:
                raise InputError(f"the message should have an attachment for its part '{part.name}', but has none")
            parts[part.name] = attachment_as_part(self._schemas.part(part), envelope.attachments[name])
        return parts

    def _written(self, part: Part, element: Element) -> str:
        if self._has_references:
            element = with_references(self._schemas, self._schemas.part(part), element)[0]
        if self._encoding:
            element = encoding.encoded(self._schemas, self._schemas.part(part), element, self._encoding)
        if self.wrapper is not None and part.element:
            return f"<{part.name}>{serialize(element)}</{part.name}>"
        return serialize(element)

    def _is_element(self, part: Part, element: Element) -> bool:
        return part.element is not None and self._schemas.substitutes(tag_of(element), part.element)

    def _holds(self, part: Part, element: Element) -> bool:
        by_name = self.wrapper is not None or not part.element
        return self._is_element(part, element) or (by_name and local_name(tag_of(element)) == part.name)

    def _own(self, part: Part, element: Element) -> Element:
        """A part's element, detached from the envelope.

        In rpc style some peers put an element part within an accessor, some in its place, some send it bare.
        """
        inner = element.findall("*")
        # An accessor that has the element's name falls into its namespace, if that is the envelope's default.
        may_be_accessor = self.wrapper is not None and local_name(tag_of(element)) == part.name
        if self._is_element(part, element) and not (may_be_accessor and [each.tag for each in inner] == [element.tag]):
            return detached(element)
        if len(inner) == 1 and self._is_element(part, inner[0]):
            return detached(inner[0])
        return copy_as(detached(element), part.element or part.name)
