"""The bodies that ProxyInvoke writes, where it has an envelope and no contract."""

from lxml import etree

from tassa.adapters.soap.envelopes import SOAP_11, Version, read_envelope, write_envelope
from tassa.adapters.soap.faults import CLIENT, SERVER
from tassa.adapters.soap.responses import fault_response, soap_response
from tassa.adapters.transport import HttpResponse
from tassa.contracts.catalog import Catalog
from tassa.contracts.messages.model import Accepted, Fault, Message
from tassa.contracts.messages.shape import MessageShape
from tassa.contracts.xsd.schemas import Schemas
from tassa.faults.addresses import Detour
from tassa.faults.damage import garbled
from tassa.faults.injections import altered, noise_of
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, namespace_of, serialize, tag_of, text_of
from tassa.xml.parser import Element


def canned(answer: Message | Accepted | Fault, version: Version, wrapper: str | None) -> HttpResponse:
    """The response for an answer that the address itself holds."""
    if isinstance(answer, Accepted):
        return HttpResponse(202)
    if isinstance(answer, Fault):
        return fault_response(version, answer)
    return soap_response(version, write_envelope(version, (), _wrapped(answer.as_text(), wrapper)))


def damaged_body(data: bytes, detour: Detour, schemas: Schemas | None = None) -> str:
    """The content of an envelope's Body after the injections.

    After noise it may no longer be XML. With `schemas`, replaced values keep their types.
    """
    envelope, injections, random = read_envelope(data), detour.due, detour.random()
    schemas = schemas or Catalog({}).contracts(()).schemas
    wrapper = envelope.body[0] if detour.wrapper and envelope.body else None
    parts: dict[str, Element] = {}
    for each in envelope.body if wrapper is None else wrapper.iterchildren("*"):
        name = local_name(tag_of(each))
        parts[f"{name} {len(parts)}" if name in parts else name] = detached(each)
    message = altered(Message(parts), injections, random, MessageShape(schemas, ()))
    noise = noise_of(injections)
    content = "".join(garbled(message, noise, random).values()) if noise else message.as_text()
    return _wrapped(content, None if wrapper is None else tag_of(wrapper))


def passed_fault(fault: Element, version: Version) -> HttpResponse:
    """A partner's fault in the other version of SOAP, with its side, its reason and its detail."""
    code = next(map(text_of, fault.iter("{*}faultcode", "{*}Value")), "").rpartition(":")[2]
    reason = next(map(text_of, fault.iter("{*}faultstring", "{*}Text")), "")
    details = (*fault.iterfind("{*}detail/*"), *fault.iterfind("{*}Detail/*"))
    data = Message({str(number): detached(each) for number, each in enumerate(details)})
    return fault_response(
        version, Fault(CLIENT if code.startswith((SOAP_11.sender, "Sender")) else SERVER, data, reason)
    )


def _wrapped(content: str, wrapper: str | None) -> str:
    if wrapper is None:
        return content
    element = etree.Element(wrapper, nsmap={"rpc": namespace_of(wrapper)} if namespace_of(wrapper) else None)
    element.text = ""
    before, _, after = serialize(element).rpartition("</")
    return f"{before}{content}</{after}"
