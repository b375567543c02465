"""A WSDL port type on the wire: calling it, and playing it."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from urllib.parse import quote

from msgspec.structs import replace

from tassa.adapters.answers import described_answer, is_html, masked
from tassa.adapters.auth import Sender, Tokens, login_among, read_auth
from tassa.adapters.protocol import Destination, Incoming
from tassa.adapters.soap import addressing
from tassa.adapters.soap.addressing import ADDRESSING, WSA, SoapPeer
from tassa.adapters.soap.attachments import XOP_MEDIA_TYPE
from tassa.adapters.soap.envelopes import SOAP_11, SOAP_12, Envelope, write_envelope
from tassa.adapters.soap.faults import CLIENT, SERVER, WrittenFault, read_fault
from tassa.adapters.soap.layout import Layout
from tassa.adapters.soap.operations import SoapOperation
from tassa.adapters.soap.reading import envelope_of
from tassa.adapters.soap.responses import fault_response, soap_response, version_of
from tassa.adapters.soap.security import SECURITY
from tassa.adapters.soap.security.exchange import PortPolicy, SecuredExchange
from tassa.adapters.soap.security.playing import PlayedSecurity, refusal_for
from tassa.adapters.soap.security.problems import Refused
from tassa.adapters.transport import HttpRequest, HttpResponse, Respond, Transport, media_parameter, plain_response
from tassa.contracts.catalog import Catalog, Contracts
from tassa.contracts.messages.fields import Data, FieldError
from tassa.contracts.messages.model import Accepted, Answer, Failure, Fault, Message, Outcome
from tassa.contracts.wsdl.model import Port, PortType
from tassa.errors import InputError, ToolError
from tassa.xml.compare import described
from tassa.xml.nodes import local_name, namespace_of, tag_of
from tassa.xml.parser import Element

_Http = TypeVar("_Http", HttpRequest, HttpResponse)


class SoapService:
    """The `Service` for one port type.

    With a `catalog` it answers `?wsdl`. `addressing` is a namespace of WS-Addressing for every call to use.
    `mtom` overrules what the binding says.
    """

    def __init__(
        self,
        contracts: Contracts,
        port_type: PortType,
        port: Port | None = None,
        *,
        catalog: Catalog | None = None,
        addressing: str | None = None,
        mtom: bool | None = None,
    ) -> None:
        self.port_type, self.port = port_type, port
        self.address = (port and port.address) or None
        self.version = SOAP_12 if port and port.binding.protocol == "soap12" else SOAP_11
        bound = port.binding.operations if port and port.binding.protocol != "http" else {}
        self.operations = {
            name: SoapOperation(contracts.schemas, each, bound.get(name)) for name, each in port_type.operations.items()
        }
        self._schemas = contracts.schemas
        self._catalog = catalog
        self._addressing = addressing or (WSA if port and port.binding.addressing else None)
        self._mtom = bool(port and port.binding.mtom) if mtom is None else mtom
        self._tokens = Tokens()
        self._policy = PortPolicy(contracts, port, catalog)
        self._demands: PlayedSecurity | None = None
        self._is_lenient = False

    def lenient(self) -> "SoapService":
        """A copy that, when it is played, passes over what a request's Body holds besides the parts."""
        played = copy.copy(self)
        played._is_lenient = True
        return played

    def demanding(self, security: Mapping[str, Data], auth: Data) -> "SoapService":
        """A copy that, when it is played, demands this WS-Security of each request and protects each reply."""
        exchange, played = SecuredExchange.of(self._policy, security, login_among(read_auth(auth))), copy.copy(self)
        played._demands = PlayedSecurity(exchange, {name: bool(each.output) for name, each in self.operations.items()})
        return played

    def call(self, transport: Transport, to: Destination, operation: str, message: Message, answer: Answer) -> None:
        if self.port and self.port.binding.protocol == "http":
            problem = f"the port '{self.port.name}' has a WSDL HTTP binding, which TASSA does not call"
            raise ToolError(f"{problem}; mock the partner, or describe it as a REST service", self.port.binding.place)
        called, sender = self.operations[operation], Sender(transport, to, self._tokens)
        request, login = self._request(called, to, message), login_among(sender.credentials)
        exchange = None
        if login or to.security or (to.security is not None and self._policy.policies):
            exchange = SecuredExchange.of(self._policy, to.security or {}, login)
            request = self._protected(request, exchange, called, message)

        request = _packaged(request, called.input, message, self._mtom)
        if exchange and exchange.is_set and called.input.attachments(message):
            raise ToolError("TASSA does not use WS-Security on SOAP with attachments")

        def answered(response: HttpResponse | Failure) -> None:
            if exchange and exchange.is_set and called.output:
                response = exchange.checked_reply(response, operation)
                if to.overhear and isinstance(response, HttpResponse):
                    to.overhear(response)
            answer(self.outcome(operation, response, sender.secrets))

        sender.send(request, answered)

    def _protected(
        self, request: HttpRequest, exchange: SecuredExchange, called: SoapOperation, message: Message
    ) -> HttpRequest:
        """A Security header that the test or the process wrote takes the place of ours."""
        written = addressing.merged([*message.headers, *message.parts.values()], ())
        if all(each.tag != f"{{{SECURITY}}}Security" for each in written):
            exchange.check_means(called.name, "request", sends=True)
            request = exchange.protected(request, called.name, "request")
        elif exchange.settings.tamper or exchange.settings.measures.get("request"):
            raise FieldError("the message has a Security header of its own; remove it, since `security` makes one")
        if exchange.is_set and called.output:
            exchange.check_means(called.name, "reply", sends=False)
        return request

    def outcome(self, operation: str, response: HttpResponse | Failure, secrets: Sequence[str] = ()) -> Outcome:
        """What an HTTP response means as the answer to an operation."""
        if isinstance(response, Failure):
            return response
        called, succeeded = self.operations[operation], 200 <= response.status < 300
        envelope, problem = None, ""
        if response.body.strip() and not is_html(response):
            try:
                envelope = envelope_of(response)
                if envelope.fault is not None and called.output:
                    envelope = called.output.dereferenced(envelope)
                if (fault := envelope.fault) is not None:
                    return called.as_read(read_fault(self._schemas, called.definition, fault, envelope.headers))
                if succeeded and called.output:
                    return called.output.read(envelope)
            except InputError as error:
                problem = masked(error.problem, secrets).partition("; ")[0]
        # Axis and others acknowledge a one-way message with 200 and a body. A web page acknowledges nothing.
        if succeeded and called.output is None and not is_html(response):
            return Accepted()
        if envelope and problem:
            return Failure("malformed", f"the service answered with the wrong message: {problem}")
        answered = f"the service answered {described_answer(response, secrets)}"
        if not succeeded:
            return Failure("malformed" if response.status == 500 else "unreachable", answered)
        return Failure("malformed", f"{answered}; {problem or 'that is no SOAP reply'}")

    def serve(self, request: HttpRequest, respond: Respond, take: Callable[[Incoming, Answer], None]) -> None:
        if request.method != "POST":
            respond(self._page(request))
            return
        protect = None
        try:
            if self._demands:
                plain, received = self._demands.exchange.opened(request, "request")
                incoming = self._read_plain(plain)
                protect = self._demands.admit(received, incoming.operation)
            else:
                incoming = self._read_plain(request)
        except (Refused, ToolError) as error:
            respond(refusal_for(request, error))
        except InputError as error:
            respond(refusal(request, error.problem))
        else:

            def answer(outcome: Outcome) -> None:
                response = self._plain_response(incoming, outcome)
                respond(self._packaged_reply(incoming, outcome, protect(response) if protect else response))

            take(incoming, answer)

    def read(self, request: HttpRequest) -> Incoming:
        """The operation and the message of a request.

        Either version of SOAP is taken. Raises InputError if the request is none of the operations.
        """
        try:
            return self._read_plain(self._demands.exchange.opened(request, "request")[0] if self._demands else request)
        except ToolError as error:
            raise InputError(error.problem) from None

    def _read_plain(self, request: HttpRequest) -> Incoming:
        envelope = envelope_of(request)
        peer = addressing.read_peer(envelope.version, envelope.headers)
        stated = request.headers.get("soapaction", "").strip('"'), media_parameter(request.headers, "action")
        actions = {*stated, peer.action} - {"", None}
        if self._is_lenient:
            envelope = self._without_other_elements(envelope, stated[0] or stated[1])
        fitting = [each for each in self.operations.values() if each.input.starts(envelope.body)]
        if not fitting:
            found = described(tag_of(envelope.body[0])) if envelope.body else "an empty Body"
            offered = ", ".join(f"{name} takes {each.input.opening}" for name, each in self.operations.items())
            raise InputError(f"no operation of {local_name(self.port_type.name)} takes {found}; {offered}")
        chosen = min(
            fitting,
            key=lambda each: (
                not each.input.has_as_many(envelope.body),
                actions.isdisjoint((each.binding.action, each.actions[0])),
            ),
        )
        message = chosen.input.read(envelope)
        return Incoming(
            operation=chosen.name,
            message=message,
            reply_to=peer.reply_to,
            session=peer.session,
            context=peer,
            http=request,
        )

    def _without_other_elements(self, envelope: Envelope, action: str | None) -> Envelope:
        """The operation must be known first: as the only one, by an action that no other has, or by its wrapper."""
        named = [each.input for each in self.operations.values() if action and each.binding.action == action]
        if len(self.operations) == 1:
            named = [each.input for each in self.operations.values()]
        wrapped = (each.input for each in self.operations.values() if each.input.wrapper)
        layout = named[0] if len(named) == 1 else next((each for each in wrapped if each.starts(envelope.body)), None)
        own = layout and layout.own_elements(envelope)
        return own if own and own.body else envelope

    def response(self, incoming: Incoming, outcome: Outcome) -> HttpResponse | Failure:
        """The response that carries an outcome, in the versions of SOAP and WS-Addressing that the request used."""
        return self._packaged_reply(incoming, outcome, self._plain_response(incoming, outcome))

    def _packaged_reply(
        self, incoming: Incoming, outcome: Outcome, response: HttpResponse | Failure
    ) -> HttpResponse | Failure:
        """A reply with its attachments. It is MTOM if the request was."""
        layout = self.operations[incoming.operation].output
        if not (layout and isinstance(outcome, Message) and isinstance(response, HttpResponse)):
            return response
        was_mtom = incoming.http is not None and XOP_MEDIA_TYPE in incoming.http.headers.get("content-type", "")
        try:
            return _packaged(response, layout, outcome, self._mtom or was_mtom)
        except InputError as error:
            return fault_response(self.version, Fault(SERVER, None, error.problem, uncaught=True))

    def _plain_response(self, incoming: Incoming, outcome: Outcome) -> HttpResponse | Failure:
        peer, called = incoming.context, self.operations[incoming.operation]
        assert isinstance(peer, SoapPeer)
        if isinstance(outcome, Failure) and outcome.kind == "exited":
            outcome = Fault(SERVER, None, outcome.reason, uncaught=True)
        if isinstance(outcome, Fault):
            return _fault_response(peer, called.as_sent(outcome), outcome.name in called.definition.faults)
        if isinstance(outcome, Failure):
            broken = write_envelope(peer.version, (), "<")
            return soap_response(peer.version, broken) if outcome.kind == "malformed" else outcome
        if isinstance(outcome, Accepted) or called.output is None:
            return HttpResponse(202)
        headers, body = called.output.write(outcome)
        headers = addressing.merged(headers, addressing.reply_headers(peer, called.actions[1]))
        return soap_response(peer.version, write_envelope(peer.version, headers, body))

    def _request(self, called: SoapOperation, to: Destination, message: Message) -> HttpRequest:
        peer = to.answers.context if to.answers and isinstance(to.answers.context, SoapPeer) else None
        version = peer.version if peer and self.port is None else self.version
        given, body = called.input.write(message)
        given = addressing.merged(given, ())
        ours: list[Element] = []
        action = called.binding.action
        needed = to.reply_to or (peer and peer.own_session)
        if namespace := _addressing_in(given) or (peer and peer.namespace) or self._addressing or (needed and WSA):
            ours += addressing.request_headers(namespace, to, peer, called.actions[0], called.output is None)
        headers = addressing.merged(given, ours)
        if namespace and action:  # the two must agree (WS-Addressing SOAP Binding)
            action = next((each.text or "" for each in headers if each.tag == f"{{{namespace}}}Action"), action)
        quoted = '"' + quote(action.strip(), safe="%/:?#[]@!$&'()*+,;= {}") + '"'
        http = {"content-type": f"{version.media_type}; charset=utf-8"}
        if version is SOAP_11:
            http["soapaction"] = quoted
        elif action:
            http["content-type"] += f"; action={quoted}"
        return HttpRequest(
            "POST", to.address, {**http, **to.headers}, write_envelope(version, headers, body), to.timeout, to.tls
        )

    def _page(self, request: HttpRequest) -> HttpResponse:
        if self._catalog and request.method in ("GET", "HEAD") and "?" in request.url:
            from tassa.adapters.soap.publishing import published

            return published(self._catalog, self.port_type, self.port, self.operations.values(), request.url)
        page = plain_response(405, "This is a SOAP service: POST a request, or GET ?wsdl.")
        return HttpResponse(page.status, {**page.headers, "allow": "POST"}, page.body)


def refusal(request: HttpRequest, problem: str) -> HttpResponse:
    """The fault for a request that cannot be read."""
    return fault_response(version_of(request), Fault(CLIENT, None, problem))


def _packaged(http: _Http, layout: Layout, message: Message, mtom: bool) -> _Http:
    """The HTTP message with the attachments. This comes after signing, which sees the bytes as base64."""
    content_type, body = layout.package(message, http.headers["content-type"], http.body, mtom)
    return (
        http if body is http.body else replace(http, headers={**http.headers, "content-type": content_type}, body=body)
    )


def _addressing_in(headers: Sequence[Element]) -> str | None:
    return next((each for header in headers if (each := namespace_of(tag_of(header))) in ADDRESSING.values()), None)


def _fault_response(peer: SoapPeer, fault: Fault, declared: bool) -> HttpResponse:
    version = peer.version
    if isinstance(fault, WrittenFault) and fault.version is version:
        return soap_response(version, fault.envelope.encode(errors="replace"), 500)
    headers = addressing.merged(fault.data.headers if fault.data else (), addressing.reply_headers(peer, None))
    return fault_response(version, fault, headers, declared)
