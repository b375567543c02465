"""A spyne service at one address, for SOAP 1.1 and 1.2, with no web framework and no thread of its own."""

import copy
import logging
from functools import cached_property
from typing import Any

from lxml import etree
from spyne import Application, MethodContext
from spyne import Fault as SpyneFault
from spyne.interface.wsdl import Wsdl11
from spyne.protocol.soap import Soap11, Soap12
from spyne.server import ServerBase

from tassa.adapters.soap.envelopes import SOAP_11, SOAP_12, Envelope, Version, read_envelope, write_envelope
from tassa.adapters.soap.faults import CLIENT, SERVER, blames_sender, write_fault
from tassa.adapters.transport import HttpRequest, HttpResponse, media_parameter, plain_response
from tassa.contracts.definitions import WSDL
from tassa.contracts.messages import Fault
from tassa.errors import InputError, TassaError, suggest
from tassa.xml.nodes import local_name, namespace_of, qname, serialize, tag_of
from tassa.xml.parser import Element

_SOAP_11, _SOAP_12 = f"{WSDL}soap/", f"{WSDL}soap12/"

# spyne logs each caller's mistake with a traceback, and the caller is told of it anyway.
for _name in ("spyne.application.client", "spyne.server._base"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _Application(Application):  # type: ignore[misc]
    def call_wrapper(self, ctx: Any) -> Any:
        try:
            return super().call_wrapper(ctx)
        except TassaError as error:
            raise SpyneFault("Client" if isinstance(error, InputError) else "Server", str(error)) from None


class _Server(ServerBase):  # type: ignore[misc]
    transport = "http://schemas.xmlsoap.org/soap/http"


class SoapFront:
    """An operation finds `context` in `ctx.udc`. An InputError that it raises becomes a fault that blames the caller."""

    def __init__(self, service: type, namespace: str) -> None:
        self._namespace = namespace
        self._servers = {
            version: _Server(
                _Application([service], namespace, service.__name__, protocol(validator="soft"), protocol())
            )
            for version, protocol in ((SOAP_11, Soap11), (SOAP_12, Soap12))
        }

    def handle(self, request: HttpRequest, context: object = None) -> HttpResponse:
        envelope = self.read(request)
        return envelope if isinstance(envelope, HttpResponse) else self.call(envelope, context)

    def read(self, request: HttpRequest) -> Envelope | HttpResponse:
        """The call that a request holds, or else its answer: the WSDL, or a refusal."""
        address, _, query = request.url.partition("?")
        if request.method in ("GET", "HEAD") and query.lower().rstrip("=") == "wsdl":
            return HttpResponse(200, {"content-type": "text/xml; charset=utf-8"}, self.wsdl(address))
        if request.method != "POST":
            refusal = plain_response(405, "POST a SOAP message here, or GET ?wsdl for the contract")
            return HttpResponse(405, {**refusal.headers, "allow": "GET, POST"}, refusal.body)
        return envelope_in(request)

    def call(self, envelope: Envelope, context: object = None) -> HttpResponse:
        server = self._servers[envelope.version]
        if problem := self._misfit(envelope, server):
            return fault_response(envelope.version, Fault(CLIENT, reason=problem))
        operation = copy.copy(envelope.body[0])
        # spyne would take an `id` or `href` for a reference of SOAP encoding.
        etree.strip_attributes(operation, "id", "href")
        first = MethodContext(server, MethodContext.SERVER)
        first.in_string = [write_envelope(envelope.version, (), serialize(operation))]
        ctx = server.generate_contexts(first)[0]
        ctx.udc = context
        for stage in (server.get_in_object, server.get_out_object):
            if ctx.out_error is None:
                stage(ctx)
        if error := ctx.out_error:
            side = CLIENT if error.faultcode.startswith("Client") else SERVER
            return fault_response(envelope.version, Fault(side, reason=str(error.faultstring)))
        server.get_out_string(ctx)
        return soap_response(envelope.version, b"".join(ctx.out_string))

    def wsdl(self, address: str) -> bytes:
        root = copy.copy(self._wsdl)
        for each in root.iter("{*}address"):
            each.set("location", address)
        return etree.tostring(root, xml_declaration=True, encoding="UTF-8")

    @cached_property
    def _wsdl(self) -> Element:
        """spyne describes one SOAP version, so the binding and the port for 1.2 are copies of those for 1.1."""
        document = Wsdl11(self._servers[SOAP_11].app.interface)
        document.build_interface_document("")
        root = etree.fromstring(document.get_interface_document())
        for original in list(root.iter(qname(WSDL, "binding"), qname(WSDL, "port"))):
            twin = copy.copy(original)
            original.addnext(twin)
            for name in {"name", "binding"}.intersection(twin.attrib):
                twin.set(name, f"{twin.get(name)}12")
            for each in list(twin.iter(f"{{{_SOAP_11}}}*")):
                each.tag = qname(_SOAP_12, local_name(tag_of(each)))
        return root

    def _misfit(self, envelope: Envelope, server: Any) -> str | None:
        """spyne passes over a parameter that it does not know, so a misspelt one would silently have no effect."""
        methods = server.app.interface.service_method_map
        if len(envelope.body) != 1:
            return f"the Body must hold one of: {', '.join(map(local_name, methods))}"
        name = tag_of(envelope.body[0])
        if name not in methods:
            remedy = suggest(local_name(name), map(local_name, methods))
            if namespace_of(name) != self._namespace:
                remedy = f"its namespace must be {self._namespace}"
            return f"unknown operation '{local_name(name)}'; {remedy}"
        known = methods[name][0].in_message._type_info
        given = (local_name(tag_of(each)) for each in envelope.body[0].iterchildren("*"))
        return next(
            (f"unknown parameter '{each}'; {suggest(each, known)}" for each in given if each not in known), None
        )


def envelope_in(request: HttpRequest) -> Envelope | HttpResponse:
    try:
        return read_envelope(request.body, media_parameter(request.headers, "charset"))
    except InputError as error:
        return fault_response(version_of(request), Fault(CLIENT, reason=str(error)))


def version_of(request: HttpRequest) -> Version:
    return SOAP_12 if SOAP_12.media_type in request.headers.get("content-type", "") else SOAP_11


def soap_response(version: Version, envelope: bytes, status: int = 200) -> HttpResponse:
    return HttpResponse(status, {"content-type": f"{version.media_type}; charset=utf-8"}, envelope)


def fault_response(version: Version, fault: Fault) -> HttpResponse:
    status = 400 if version is SOAP_12 and blames_sender(fault) else 500
    return soap_response(version, write_envelope(version, (), write_fault(version, fault, declared=False)), status)
