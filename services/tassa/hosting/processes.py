"""A project's processes on the embedded engine, with the real clock and real partners."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tassa.adapters.protocol import Destination, Incoming
from tassa.adapters.soap.faults import CLIENT, SERVER
from tassa.adapters.soap.service import SoapService
from tassa.adapters.transport import Transport
from tassa.bpel.composition import Composition, Role
from tassa.contracts.messages import Answer, Failure, Fault, Outcome
from tassa.contracts.wsdl import Operation
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.protocol import Exchange, PartnerCall, Peer, Request
from tassa.engines.scheduler import Scheduler
from tassa.errors import InputError, TassaError
from tassa.events.trace import InstanceEnded, TraceEvent
from tassa.hosting.front import Entrance, path_for, url_for
from tassa.xml.nodes import local_name

Locate = Callable[[PartnerCall], Destination | None]
"""Where the project says that a partner is, if it does."""


@dataclass(frozen=True, eq=False)
class _Hosted(Composition):
    """A process that hands out its own endpoint must name where it really listens."""

    served: Mapping[tuple[str, str], str] = field(default_factory=dict)

    def address(self, process: str, link: str, role: Role) -> str:
        return (role == "myRole" and self.served.get((process, link))) or super().address(process, link, role)


class ProcessHost:
    """`tell` is given a line for each instance that ends badly. A request with no reply after `timeout` gets a fault."""

    def __init__(
        self,
        composition: Composition,
        scheduler: Scheduler,
        transport: Transport,
        tell: Callable[[str], None],
        timeout: float,
        locate: Locate = lambda call: None,
    ) -> None:
        if not composition.processes:
            raise InputError("the project has no .bpel file to serve; add one, or serve its mocks with --mocks")
        self._composition, self._scheduler, self._transport = composition, scheduler, transport
        self._tell, self._timeout, self._locate = tell, timeout, locate
        self._engine = EmbeddedEngine(serving=True)
        self._engine.deploy(composition)  # what cannot be run is refused before the port opens
        self._open: dict[Answer, Exchange] = {}
        self._running = 0
        self._service = functools.cache(self._service_for)
        self._paths = {
            (name, message.link.name): path_for(port and port.address, name, message.link.name)
            for name, process in composition.processes.items()
            for message in process.inbound
            for port in [composition.port(name, message.link.name, "myRole")]
        }

    def entrances(self) -> list[Entrance]:
        """Links that share a port type and a path are one service, whose operations may lie in several processes."""
        groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for offer, path in self._paths.items():
            groups.setdefault((path, self._service(*offer, "myRole").port_type.name), []).append(offer)
        return [
            Entrance(
                ", ".join(f"{process}.{link}" for process, link in offers),
                path,
                self._service(*offers[0], "myRole"),
                functools.partial(self._post, self._receivers(offers), offers[0][0]),
            )
            for (path, _), offers in groups.items()
        ]

    def serve(self, base: str, partner_timeout: float, stopped: Callable[[], bool] = lambda: False) -> None:
        self._served = {offer: url_for(base, path) for offer, path in self._paths.items()}
        self._partner_timeout = partner_timeout
        original = self._composition
        hosted = _Hosted(original.catalog, original.dialect, original.processes, original.descriptors, {}, self._served)
        self._session = self._engine.deploy(hosted).open(self._scheduler, self._invoke, self._note, partner_timeout)
        while not stopped():
            try:
                self._scheduler.run(stopped)
            except TassaError as error:
                self._give_up(error)

    def _service_for(self, process: str, name: str, role: Role) -> SoapService:
        composition, link = self._composition, self._composition.link(process, name)
        port_type = link and (link.my_role if role == "myRole" else link.partner_role)
        assert port_type is not None
        contracts, port = composition.processes[process].contracts, composition.port(process, name, role)
        return SoapService(contracts, port_type, port, catalog=composition.catalog)

    def _receivers(self, offers: list[tuple[str, str]]) -> dict[str, tuple[str, str | None, Operation]]:
        """By operation. Where two links of a process receive it, either may take a request."""
        found: dict[str, tuple[str, str | None, Operation]] = {}
        for process, link in offers:
            for message in self._composition.processes[process].inbound:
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
        request = Request(*receivers[incoming.operation], incoming.message, incoming.session, sender)
        self._scheduler.post(lambda: self._receive(request, answer))

    def _receive(self, request: Request, answer: Answer) -> None:
        def once(outcome: Outcome) -> None:
            if self._open.pop(once, None) is not None:
                timer.cancel()
                answer(Fault(SERVER, None, outcome.reason, True) if isinstance(outcome, Failure) else outcome)

        def expire() -> None:
            waits = "no instance has taken the request" if exchange.instance is None else "the instance is still busy"
            once(Failure("timeout", f"{request.process} gave no reply in {self._timeout:g}s: {waits}"))

        timer = self._scheduler.later(self._timeout, expire)
        self._open[once] = exchange = self._session.send(request, once)

    def _invoke(self, call: PartnerCall, answer: Answer) -> None:
        peer, reply_to = call.peer, self._served.get((call.process, call.link))
        is_callback = peer is not None and peer.address is not None and call.address in (None, peer.address)
        given = None if call.address or is_callback else self._locate(call)
        address = peer.address if peer and is_callback else call.address
        if given is None and (inside := self._inside(call, address)):
            sender = Peer(reply_to, call.session)
            session = peer.session if peer and is_callback else None
            self._session.send(Request(*inside, call.operation, call.message, session, sender), answer)
            return
        address = address or self._composition.address(call.process, call.link, "partnerRole")
        to = given or Destination(address=address)
        if to.address.startswith("urn:tassa:"):
            remedy = "give its port a soap:address, or name a URL under `partners`"
            answer(Failure("unreachable", f"the partner link '{call.link}' has no address; {remedy}"))
            return
        answers = peer.context if peer and isinstance(peer.context, Incoming) else None
        to = Destination(
            address=to.address,
            timeout=self._partner_timeout,
            auth=to.auth,
            tls=to.tls,
            reply_to=reply_to,
            session=call.session,
            answers=answers,
        )
        service = self._service(call.process, call.link, "partnerRole")
        post = self._scheduler.post
        service.call(self._transport, to, call.operation.name, call.message, lambda got: post(lambda: answer(got)))

    def _inside(self, call: PartnerCall, address: str | None) -> tuple[str, str] | None:
        """The process of the project that a call reaches, and its link."""
        for offer, served in self._served.items():
            if served == address and self._service(*offer, "myRole").port_type.name == call.operation.port_type:
                return offer
        provider = self._composition.provider(call.process, call.link, call.operation, address)
        return provider and (provider[0].name, provider[1])

    def _note(self, event: TraceEvent) -> None:
        self._running = event.instance
        if type(event) is InstanceEnded and event.state != "completed":
            where = f"{event.activity.place}: " if event.activity else ""
            how = f"ended with the fault {local_name(event.fault)}" if event.fault else "exited"
            self._tell(f"{where}instance {event.instance} {how}: {event.reason}")

    def _give_up(self, error: TassaError) -> None:
        """The instance that was running has reached what TASSA does not run. The others go on."""
        self._tell(f"error: {error}")
        for answer, exchange in list(self._open.items()):
            if exchange.instance == self._running:
                answer(Failure("exited", f"TASSA cannot run this instance: {error}"))
