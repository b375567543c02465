"""A project's processes on the embedded engine, with the real clock and real partners."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from tassa.adapters.protocol import Incoming
from tassa.adapters.soap.faults import CLIENT, SERVER
from tassa.adapters.soap.service import SoapService
from tassa.bpel.composition import Composition, Role
from tassa.bpel.inbound_links import callback_link
from tassa.contracts.messages.model import Answer, Failure, Fault, Message, Outcome
from tassa.contracts.wsdl.model import Operation
from tassa.engines.protocol import AmbiguousLink, Engine, Exchange, PartnerCall, Peer, Request
from tassa.errors import InputError, TassaError
from tassa.events.trace import InstanceEnded, TraceEvent
from tassa.hosting.mocks import HostedMocks
from tassa.hosting.routes import ServiceRoute, path_for, url_for
from tassa.partners.link_services import offered_on
from tassa.partners.live import partner_destination
from tassa.partners.mocks import channel_of
from tassa.partners.router import InvokeRouter, twins_of
from tassa.partners.scope import ValueScope
from tassa.project.model.targets import Targets
from tassa.xml.nodes import local_name

#: Joins a link's name to the session that a partner is told, so that a callback to a shared path still names its link.
_LINK_MARK = "/link/"


@dataclass(frozen=True, eq=False)
class _Hosted(Composition):
    """A composition whose own addresses are those at which it is served, for a process that hands one out."""

    served: Mapping[tuple[str, str], str] = field(default_factory=dict)

    def address(self, process: str, link: str, role: Role) -> str:
        return (role == "myRole" and self.served.get((process, link))) or super().address(process, link, role)


class ProcessHost(InvokeRouter):
    """Serves processes, and routes their invokes. `tell` is given a line for each instance that ends badly.

    A link's entry in `addresses` comes before a process of the project, and the WSDL's address comes last. An address
    that the process assigned, or that a caller gave as its ReplyTo, comes first if `admits` allows it.
    """

    served: Mapping[tuple[str, str], str]

    def __init__(
        self,
        composition: Composition,
        engine: Engine,
        scope: ValueScope,
        tell: Callable[[str], None],
        *,
        timeout: float,
        partner_timeout: float,
        addresses: Mapping[str, str],
        admits: Callable[[str], bool],
        mocks: HostedMocks | None,
    ) -> None:
        if not composition.processes:
            raise InputError("the project has no .bpel file to serve; add one, or serve its mocks with --mocks")
        self._engine, self._scheduler, self._resources = engine, scope.scheduler, scope.resources
        self._timeout, self._partner_timeout = timeout, partner_timeout
        self._addresses, self._mocks, self._admits = addresses, mocks, admits
        self._tell: Callable[[str], None] = lambda line: tell(scope.resources.secrets.masked(line))
        super().__init__(composition, composition, scope.scheduler.later, {})
        self.live_first = addresses
        if not engine.real_time:
            engine.deploy(composition).close()  # what cannot be compiled is refused before the port opens
        self._open: dict[Answer, Exchange] = {}
        self._running = 0
        self._service, self._scope = Targets(composition, {}).soap, scope
        self._paths = {
            (name, message.link.name): path_for(port.address if port else None, name, message.link.name)
            for name, process in composition.processes.items()
            for message in process.inbound
            for port in [composition.port(name, message.link.name, "myRole")]
        }
        #: Links of one port type often share a `soap:address`. Partners are told these paths, which tell them apart.
        self._own_paths = _own_paths(composition, self._paths)

    def services(self) -> list[ServiceRoute]:
        """The services to offer. Links that share a port type and a path are one, even across processes."""
        groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for offer, path in dict.fromkeys([*self._paths.items(), *self._own_paths.items()]):
            groups.setdefault((path, self._service(*offer, "myRole").port_type.name), []).append(offer)
        return [
            ServiceRoute(
                ", ".join(f"{process}.{link}" for process, link in offers),
                path,
                self._offered(*offers[0]),
                functools.partial(self._post, self._receivers(offers), offers[0][0]),
            )
            for (path, _), offers in groups.items()
        ]

    def serve(self, base: str, stopped: Callable[[], bool]) -> None:
        """Runs the processes until `stopped` holds. `base` is the address of the listener."""
        self.served = {offer: url_for(base, path) for offer, path in (self._paths | self._own_paths).items()}
        given = self._variant
        hosted = _Hosted(given.catalog, given.dialect, given.processes, given.descriptors, {}, self.served)
        self._session = self._engine.deploy(hosted).open(self._scheduler, self.take, self._note, self._partner_timeout)
        if self._mocks:
            self._mocks.instances = self._session
        with contextlib.closing(self._session):
            while not stopped():
                try:
                    self._scheduler.run(stopped)
                except TassaError as error:
                    self._give_up(str(error), error.instance if isinstance(error, AmbiguousLink) else self._running)

    def _offered(self, process: str, link: str) -> SoapService:
        service = offered_on(
            self._service(process, link, "myRole"), self._variant.processes[process], link, self._scope
        )
        return service.lenient() if self._variant.dialect.behaviour.lenient_requests else service

    def _receivers(self, offers: list[tuple[str, str]]) -> dict[str, tuple[str, str | None, Operation]]:
        """The process and link that take each operation. The link is None where two of them receive it."""
        found: dict[str, tuple[str, str | None, Operation]] = {}
        for process, link in offers:
            for message in self._variant.processes[process].inbound:
                if message.link.name == link:
                    operation = message.operation
                    first = found.setdefault(operation.name, (process, link, operation))
                    if first[0] == process and first[1] != link:
                        found[operation.name] = process, None, operation
        return found

    def _post(
        self, receivers: Mapping[str, tuple[str, str | None, Operation]], name: str, incoming: Incoming, answer: Answer
    ) -> None:
        if incoming.operation not in receivers:
            answer(Fault(CLIENT, None, f"no activity of {name} receives '{incoming.operation}'"))
            return
        sender = Peer(incoming.reply_to, None, incoming)
        process, link, operation = receivers[incoming.operation]
        session, _, called = (incoming.session or "").partition(_LINK_MARK)
        if link is None and called:
            link = callback_link(self._variant.processes[process], called, operation)
        message = incoming.message
        if (names := self._variant.dialect.behaviour.message_properties) and (http := incoming.http):
            message = Message(message.parts, message.headers, names.of_request(http.url, http.headers))
        request = Request(process, link, operation, message, session or None, sender)
        self._scheduler.post(lambda: self._receive(request, answer))

    def _receive(self, request: Request, answer: Answer) -> None:
        def once(outcome: Outcome) -> None:
            if self._open.pop(once, None) is not None:
                timer.cancel()
                answer(self._as_sent(outcome, request.operation))

        def expire() -> None:
            waits = "no instance has taken the request" if exchange.instance is None else "the instance is still busy"
            once(Failure("timeout", f"{request.process} gave no reply in {self._timeout:g}s: {waits}"))

        timer = self._scheduler.later(self._timeout, expire)
        self._open[once] = exchange = self._session.send(request, once)

    def _as_sent(self, outcome: Outcome, operation: Operation) -> Outcome:
        if isinstance(outcome, Failure):
            return Fault(SERVER, None, outcome.reason, True)
        if isinstance(outcome, Fault) and outcome.data and (kind := operation.faults.get(outcome.name)):
            return replace(outcome, data=self._variant.dialect.behaviour.fault_detail(kind, outcome.data))
        return outcome

    def to_mock(self, call: PartnerCall, answer: Answer) -> bool:
        taken = self._mocks is not None and self._mocks.offer(channel_of(call), call.message, answer, call)
        if isinstance(taken, str):
            answer(Failure("unreachable", taken))
        return bool(taken)

    def to_instance(self, call: PartnerCall, request: Request, answer: Answer) -> Exchange:
        return self._session.send(request, answer)

    def to_live(self, call: PartnerCall, answer: Answer) -> None:
        peer, address, reply_to = call.peer, self.address_of(call), self.served.get((call.process, call.link))
        named = None if address and self._admits(address) else self._addresses.get(call.link)
        if named is None:
            self._variant.descriptors[call.process].refuse_call(call.link)
        service = self._service(call.process, call.link, "partnerRole")
        if not (address := named or address or service.address):
            remedy = "give its port a soap:address, or name a URL under `partners`"
            answer(Failure("unreachable", f"the partner link '{call.link}' has no address; {remedy}"))
            return
        address = address if named else self._as_served(address)
        answers = peer.context if peer and isinstance(peer.context, Incoming) else None
        session = call.session + (_LINK_MARK + call.link if (call.process, call.link) in self._own_paths else "")
        caller, route = (
            self._variant.processes[call.process],
            {"reply_to": reply_to, "session": session, "answers": answers},
        )
        to = partner_destination(caller, call.link, self._scope, address, self._partner_timeout, **route)

        def landed(outcome: Outcome) -> None:
            if isinstance(outcome, Failure) and outcome.barred:
                # The caller must hear of it even if a handler of the process takes the failure for a partner's.
                self._give_up(f"{call.link}.{call.operation.name} was not called: {outcome.reason}", call.instance)
            answer(outcome)

        post = self._scheduler.post
        service.call(
            self._resources.transport, to, call.operation.name, call.message, lambda got: post(lambda: landed(got))
        )

    def _as_served(self, address: str) -> str:
        """The address at which a process is served, if this is the one that its WSDL gives it."""
        address = self._variant.dialect.behaviour.complete_address(address)
        own = (url for offer, url in self.served.items() if self._variant.address(*offer, "myRole") == address)
        return next(own, address)

    def _note(self, event: TraceEvent) -> None:
        self._running = event.instance
        if type(event) is InstanceEnded:
            self.forget(event.instance)
        if type(event) is InstanceEnded and event.state != "completed":
            where = f"{event.activity.place}: " if event.activity else ""
            how = f"ended with the fault {local_name(event.fault)}" if event.fault else "exited"
            self._tell(f"{where}instance {event.instance} {how}: {event.reason}")

    def _give_up(self, error: str, instance: int) -> None:
        """Fail the open requests of an instance that has reached what TASSA does not do. The others go on."""
        self._tell(f"error: {error}")
        for answer, exchange in list(self._open.items()):
            if exchange.instance == instance:
                answer(Failure("exited", f"TASSA cannot run this instance: {error}"))


def _own_paths(composition: Composition, paths: Mapping[tuple[str, str], str]) -> dict[tuple[str, str], str]:
    """A path for each link that may be called back and offers the same port type as another link of its process."""
    found = {}
    for name, process in composition.processes.items():
        starting = {each.link.name for each in process.starts}
        for link in (each.name for each in process.partner_links if each.name not in starting):
            if twins := [paths.get((name, each)) for each in twins_of(process, link)]:
                usual = paths.get((name, link))
                found[name, link] = path_for(None, name, link) if usual is None or usual in twins else usual
    return found
