"""Decides who answers an invoke: its template, else a mock, else a process of the project, else a live partner."""

from abc import ABC, abstractmethod
from collections.abc import Container, Mapping

from tassa.bpel.composition import Composition
from tassa.bpel.inbound_links import callback_link, links_receiving
from tassa.bpel.model.process import Process
from tassa.contracts.messages.model import Answer
from tassa.engines.protocol import Exchange, PartnerCall, Peer, Request
from tassa.errors import ToolError
from tassa.faults.addresses import is_detour
from tassa.faults.injections import Later
from tassa.partners.in_process_proxy import InjectionKey, Preemption, proxy_invoke


class InvokeRouter(ABC):
    """The order in which an invoke is offered to those who may answer it, and the routing between processes.

    Give `take` to an engine as its partners. A run and a host each say how to reach their mocks, their instances and
    live partners. `variant` is what the engine runs, and `wiring` decides which process provides a link.
    """

    #: Where the processes listen on the network, by process and link. It is None unless they are hosted.
    served: Mapping[tuple[str, str], str] | None = None
    #: The links whose live address comes before a process that provides them.
    live_first: Container[str] = ()

    def __init__(
        self, variant: Composition, wiring: Composition, later: Later, struck: dict[InjectionKey, bool]
    ) -> None:
        self._variant, self._wiring, self._later, self._struck = variant, wiring, later, struck
        #: The calls that went to processes and may be called back on one of several links, each with its exchange.
        self._asked: dict[Exchange, PartnerCall] = {}

    @abstractmethod
    def to_mock(self, call: PartnerCall, answer: Answer) -> bool:
        """Whether a mock has taken the call."""

    @abstractmethod
    def to_instance(self, call: PartnerCall, request: Request, answer: Answer) -> Exchange:
        """Hands the call to the engine, as a request for one of its processes."""

    @abstractmethod
    def to_live(self, call: PartnerCall, answer: Answer) -> None:
        """Makes the call over the network, or refuses it."""

    def preempted(self, call: PartnerCall, why: Preemption) -> None:
        """Is told of each call that the template answers."""
        return

    def take(self, call: PartnerCall, answer: Answer) -> None:
        if call.address and is_detour(call.address):
            proxy_invoke(self._variant, call, answer, self.route, self.preempted, self._later, self._struck)
        else:
            self.route(call, answer)

    def route(self, call: PartnerCall, answer: Answer) -> None:
        """Routes a call that the template has let through."""
        if not self.to_mock(call, answer):
            self.to_partner(call, answer)

    def to_partner(self, call: PartnerCall, answer: Answer) -> None:
        """Routes a call that no mock has taken."""
        if (request := self._request_for(call)) is None:
            names = self._variant.dialect.behaviour.message_properties
            if names and (name := names.not_sent(call.message.properties)):
                problem = f"TASSA does not put the message property '{name}' on the wire; mock or isolate {call.link}"
                raise ToolError(problem, call.activity.place if call.activity else None)
            self.to_live(call, answer)
            return
        exchange = self.to_instance(call, request, answer)
        if twins_of(self._wiring.processes[call.process], call.link):
            self._asked[exchange] = call

    def address_of(self, call: PartnerCall) -> str | None:
        """The address that the process assigned to the link or, if it is hosted, the ReplyTo of whoever called it."""
        return call.address or (call.peer.address if call.peer and self.served is not None else None)

    def forget(self, instance: int) -> None:
        """Drops what is known of the calls to an instance that has ended."""
        self._asked = {each: call for each, call in self._asked.items() if each.instance != instance}

    def _request_for(self, call: PartnerCall) -> Request | None:
        """The call as a request for a process of the project, or None if it reaches none."""
        peer, address = call.peer or Peer(), self.address_of(call)
        if (not address and call.link in self.live_first) or not (found := self._provider(call, peer, address)):
            return None
        if self.served is None:
            sender = Peer(self._wiring.address(call.process, call.link, "myRole"), call.session, call)
            calls_back = isinstance(peer.context, PartnerCall) and peer.context.process == found[0]
        else:
            sender = Peer(self.served.get((call.process, call.link)), call.session)
            calls_back = peer.address == address
        session = peer.session if calls_back else None
        return Request(*found, call.operation, call.message, session, sender, call.is_abandoned)

    def _provider(self, call: PartnerCall, peer: Peer, address: str | None) -> tuple[str, str | None] | None:
        """The process that a call reaches, and the link that takes it there."""
        wiring, asker = self._wiring, peer.context
        if isinstance(asker, PartnerCall) and address in (None, peer.address):
            process = wiring.processes[asker.process]
            if links_receiving(process, call.operation):
                return asker.process, callback_link(process, asker.link, call.operation)
        for offer, served in (self.served or {}).items():
            link = wiring.link(*offer) if served == address else None
            if link and link.my_role and link.my_role.name == call.operation.port_type:
                return offer
        provider = wiring.provider(call.process, call.link, call.operation, address)
        return provider and (provider[0].name, self._link_called_back(call, address, provider[0].name) or provider[1])

    def _link_called_back(self, call: PartnerCall, address: str | None, process: str) -> str | None:
        """The link on which `process` called the instance that now calls it back on another link.

        It is None if there is no such call, or if an address or `deploy.xml` names another link.
        """
        wiring = self._wiring
        is_wired = call.link in wiring.descriptors[call.process].invokes
        is_assigned = address not in (None, wiring.address(call.process, call.link, "partnerRole"))
        for exchange, asker in reversed(self._asked.items()):
            is_its_caller = exchange.instance == call.instance and asker.process == process
            if not is_its_caller or callback_link(wiring.processes[process], asker.link, call.operation) is None:
                continue
            if wiring.address(process, asker.link, "myRole") == address if is_assigned else not is_wired:
                return asker.link
        return None


def twins_of(process: Process, link: str) -> list[str]:
    """The other links on which a process offers the same port type as on this one."""
    offered = {each.name: each.my_role.name for each in process.partner_links if each.my_role}
    return [name for name in offered if name != link and offered[name] == offered.get(link)]
