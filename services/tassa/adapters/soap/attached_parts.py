"""The values of a message that travel as attachments: parts with a MIME binding (WSDL 1.1 §5), and swaRef elements."""

import base64
import re
from collections.abc import Mapping
from urllib.parse import unquote

from lxml import etree

from tassa import limits
from tassa.adapters.soap.attachments import attachment, bytes_in, referred_to, typed_elements, url_of
from tassa.contracts.messages.fields import FieldError
from tassa.contracts.messages.multipart import BINARY, MimePart, header_parameter
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ElementShape, Type, text_type
from tassa.contracts.xsd.well_known import ATTACHMENT_REFERENCE
from tassa.errors import InputError
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, serialize, tag_of
from tassa.xml.parser import Element, parse_message


def part_as_attachment(name: str, shape: ElementShape, element: Element, media_type: str) -> MimePart:
    """A part's value as bytes: those of a binary type, or else its text or its XML in UTF-8."""
    form, text = _form(shape.type), element.text or ""
    if form == "xml":
        return attachment(name, serialize(element).encode(), media_type if "xml" in media_type else "text/xml")
    if form == "text":
        is_named = media_type and "*" not in media_type
        return attachment(name, text.encode(), f"{media_type if is_named else 'text/plain'}; charset=utf-8")
    is_hex = form == "hexBinary" and re.fullmatch(r"\s*([0-9a-fA-F]{2})*\s*", text)
    content = bytes.fromhex(text) if is_hex else bytes_in(text) if form == "base64Binary" else None
    if content is None:
        raise FieldError(f"the part '{name}' is sent as an attachment; give its bytes as {form}", (name,))
    return attachment(name, content, media_type if media_type and "*" not in media_type else BINARY)


def attachment_as_part(shape: ElementShape, part: MimePart) -> Element:
    form = _form(shape.type)
    charset = header_parameter(part.headers.get("content-type", ""), "charset")
    if form == "xml":
        return parse_message(part.content, encoding=charset)
    element = etree.Element(shape.name)
    try:
        if form == "text":
            element.text = part.content.decode(charset or "utf-8")
        else:
            element.text = part.content.hex().upper() if form == "hexBinary" else _base64(part)
    except (LookupError, ValueError):
        raise InputError(f"the attachment for '{local_name(shape.name)}' is not the text that its part holds") from None
    return element


def name_for_part(part: str, attachments: Mapping[str, MimePart]) -> str | None:
    """The attachment whose Content-ID names a part."""
    return next((name for name in attachments if unquote(re.split("[=@]", name)[0]) == part), None)


def with_references(schemas: Schemas, shape: ElementShape, part: Element) -> tuple[Element, list[MimePart]]:
    """A copy of a part in which each swaRef element has a `cid:` URL in place of its bytes, and those attachments."""
    copy, found = detached(part), []
    for element, kind in typed_elements(schemas, shape, copy):
        if _is_reference(schemas, kind) and element.text and not element.text.startswith("cid:"):
            found.append(attachment(local_name(tag_of(element)), bytes_in(element.text) or element.text.encode()))
            element.text = url_of(found[-1])
    return copy, found


def inline_references(schemas: Schemas, shape: ElementShape, part: Element, parts: Mapping[str, MimePart]) -> None:
    """Put the bytes of an attachment, as base64, into each element that refers to it by swaRef or by `href`."""
    size = 0
    for element, kind in typed_elements(schemas, shape, part):
        is_reference = _is_reference(schemas, kind)
        reference = (element.text or "").strip() if is_reference else element.get("href", "")
        if reference.startswith("cid:") and (is_reference or _form(kind) == "base64Binary"):
            found = parts[referred_to(reference, parts)]
            limits.MESSAGE_BYTES.enforce(size := size + len(found.content), "the message")
            element.attrib.pop("href", None)
            element.text = _base64(found)


def _base64(part: MimePart) -> str:
    return base64.b64encode(part.content).decode()


def _is_reference(schemas: Schemas, kind: Type) -> bool:
    simple = text_type(kind)
    return simple is not None and schemas.derives(kind.name or simple.name or "", ATTACHMENT_REFERENCE)


def _form(kind: Type) -> str:
    """How a type holds an attachment. One that says nothing, such as Axis's DataHandler, holds base64."""
    if simple := text_type(kind):
        return simple.primitive if simple.primitive in ("base64Binary", "hexBinary") else "text"
    return "xml" if getattr(kind, "children", None) else "base64Binary"
