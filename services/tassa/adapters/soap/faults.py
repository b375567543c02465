"""Writes and reads SOAP faults. On the wire a fault has no WSDL name, so the name is put into its reason and code."""

import re
from collections.abc import Sequence
from html import escape

from tassa.adapters.soap.envelopes import SOAP_11, SOAP_12, VERSIONS, Version, read_envelope
from tassa.contracts.messages.model import Fault, Message
from tassa.contracts.wsdl.model import Operation, Part
from tassa.contracts.xsd.schemas import Schemas
from tassa.errors import InputError
from tassa.xml.copies import append_copy, copy_as, detached
from tassa.xml.nodes import XSD, XSI_TYPE, local_name, namespace_of, qname, resolve, serialize, tag_of, text_of
from tassa.xml.parser import Element, parse_message

CLIENT = qname(SOAP_11.namespace, SOAP_11.sender)
SERVER = qname(SOAP_11.namespace, SOAP_11.receiver)

_UNCAUGHT = "urn:tassa:uncaught"
_NAMED_REASON = re.compile(r"([\w.-]+:[\w.-]+)(?:: (.*))?", re.DOTALL)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_NAME = re.compile(r"[^\w.-]|^(?=[\d.-])|^$")


class WrittenFault(Fault, frozen=True, kw_only=True):
    """A fault that a test gives as a whole envelope, which goes on the wire as it is."""

    envelope: str
    version: Version


def written_fault(schemas: Schemas, operation: Operation, text: str) -> WrittenFault:
    text = re.sub(r"^\s*<\?xml[^>]*>", "", text).strip()
    envelope = read_envelope(text.encode(errors="replace"), "utf-8")
    if envelope.fault is None:
        raise InputError("the envelope holds no Fault; give it as a `reply`")
    read = read_fault(schemas, operation, envelope.fault, envelope.headers)
    return WrittenFault(read.name, read.data, read.reason, codes=read.codes, envelope=text, version=envelope.version)


def blames_sender(fault: Fault) -> bool:
    side = local_name(fault.name).partition(".")[0]
    return namespace_of(fault.name) in VERSIONS and side in (SOAP_11.sender, SOAP_12.sender)


def write_fault(version: Version, fault: Fault, declared: bool) -> str:
    """The Fault element, as text.

    As ODE does, the reason begins with the fault's prefixed name. An undeclared name is the code too.
    """
    namespace, local = namespace_of(fault.name), _NOT_NAME.sub("_", local_name(fault.name))
    side = f"soapenv:{version.sender if blames_sender(fault) else version.receiver}"
    name = f"f:{local}" if namespace else local
    binding = f' xmlns:f="{escape(namespace)}"' if namespace else ""
    reason, code = name if fault.reason in ("", local) else f"{name}: {fault.reason}", side if declared else name
    if namespace in VERSIONS:
        is_kept = namespace == version.namespace
        reason, code, binding = fault.reason or local, f"soapenv:{local}" if is_kept else side, ""
    reason = escape(_NOT_XML.sub("?", reason), quote=False)
    detail = fault.data.as_text() if fault.data else ""
    if version is SOAP_11:
        content = f"<faultcode>{code}</faultcode><faultstring>{reason}</faultstring>"
        content += f"<faultactor>{_UNCAUGHT}</faultactor>" if fault.uncaught else ""
        content += detail and f"<detail>{detail}</detail>"
    else:
        subcode = "" if code == side else _tag("Subcode", _tag("Value", code))
        content = _tag("Code", _tag("Value", side) + subcode)
        content += _tag("Reason", f'<soapenv:Text xml:lang="en">{reason}</soapenv:Text>')
        content += _tag("Node", _UNCAUGHT) if fault.uncaught else ""
        content += detail and _tag("Detail", detail)
    return f"<soapenv:Fault{binding}>{content}</soapenv:Fault>"


def read_fault(schemas: Schemas, operation: Operation, node: Element, headers: tuple[Element, ...]) -> Fault:
    """The fault that a Fault element stands for.

    A declared fault is known by its detail. Any other is named by its reason, its own code, or its detail.
    """
    details = [*node.iterfind("{*}detail/*"), *node.iterfind("{*}Detail/*")]
    holders = [*node.iterfind("{*}faultcode"), *node.iterfind("{*}Code//{*}Value")]
    codes = tuple(resolve(text_of(each), each) or text_of(each).strip() or SERVER for each in holders) or (SERVER,)
    code = codes[-1]
    stated, reason = _stated(next(node.iter("{*}faultstring", "{*}Text"), None))
    uncaught = _UNCAUGHT in (node.findtext("{*}faultactor"), node.findtext("{*}Node"))
    named = stated or (None if namespace_of(code) in VERSIONS else code)
    # Several faults may share a message, and then only a name tells them apart.
    for name in sorted(operation.faults, key=lambda name: local_name(name) != local_name(named or reason)):
        parts = operation.faults[name].parts
        found = {part.name: each for part in parts if (each := _detail_for(schemas, part, details)) is not None}
        if local_name(name) == local_name(named or reason) and (bare := _bare_content(schemas, parts, details)):
            found = bare
        if name == named or (found and not (stated and (uncaught or stated in operation.faults))):
            return Fault(name, Message(found, headers) if found or headers else None, reason, uncaught, codes)
    data = Message({"detail": detached(details[0])}, headers) if details else None
    return Fault(named or (tag_of(details[0]) if details else code), data, reason, uncaught, codes)


def as_soap_11(sent: Element, written: Element) -> Element:
    """The Body of a fault that a peer `sent`, for XPath, which sees SOAP 1.1 whatever the wire had.

    `written` is the Body that `write_fault` gives for it. That has only one element of the detail, and our own code
    and reason, so a check on it could miss what the peer really said.
    """
    if namespace_of(tag_of(sent)) == SOAP_11.namespace:
        return next(sent.iterancestors())
    fault = written[0]
    for name, text in (("faultcode", _code_in_11(sent)), ("faultstring", sent.findtext("{*}Reason/{*}Text", ""))):
        if text and (holder := fault.find(name)) is not None:
            holder.text = text
    for each in fault.findall("detail"):
        fault.remove(each)
    for each in sent.iterfind("{*}Detail"):
        append_copy(fault, copy_as(each, "detail"))
    return written


def _code_in_11(fault: Element) -> str | None:
    """The SOAP 1.1 code for a SOAP 1.2 fault, or None if it has a subcode."""
    code, *subcodes = [text_of(each).strip().rpartition(":")[2] for each in fault.iterfind("{*}Code//{*}Value")] or [""]
    sides = {SOAP_12.sender: SOAP_11.sender, SOAP_12.receiver: SOAP_11.receiver}
    return f"soapenv:{sides[code]}" if code in sides and not subcodes else None


def _tag(name: str, content: str) -> str:
    return f"<soapenv:{name}>{content}</soapenv:{name}>"


def _stated(node: Element | None) -> tuple[str | None, str]:
    """The fault's name, if the reason begins with one, and the rest of the reason."""
    if node is None:
        return None, ""
    text = text_of(node).strip()
    if (match := _NAMED_REASON.fullmatch(text)) and (name := resolve(match[1], node)):
        return name, match[2] or local_name(name)
    return None, text


def _bare_content(schemas: Schemas, parts: Sequence[Part], details: list[Element]) -> dict[str, Element]:
    """The one part of a complex type whose children stand in the detail with nothing around them, as OpenESB sends it.

    OpenESB puts the white space between them into elements that have the part's name.
    """
    if len(parts) != 1 or not parts[0].type:
        return {}
    name, kind = parts[0].name, schemas.part(parts[0]).type
    content = [each for each in details if each.tag != name or len(each) or text_of(each).strip()]
    if not content or any(each.tag == name or schemas.child(kind, tag_of(each)) is None for each in content):
        return {}
    # It is joined as text, because moving lxml elements would drop namespace declarations.
    return {name: parse_message(f"<{name}>{''.join(map(serialize, content))}</{name}>")}


def _detail_for(schemas: Schemas, part: Part, details: list[Element]) -> Element | None:
    for element in details:
        if part.element and schemas.substitutes(tag_of(element), part.element):
            return detached(element)
        if not part.element and local_name(tag_of(element)) == part.name:
            return copy_as(element, part.name)
    # Apache Axis 1.4 names the element after the exception's class, and only its xsi:type tells which part it is.
    for element in details if part.type and namespace_of(part.type) != XSD else ():
        if schemas.derives(resolve(element.get(XSI_TYPE, ""), element) or "", part.type or ""):
            return copy_as(element, part.name)
    return None
