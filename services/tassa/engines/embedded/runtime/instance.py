"""One instance of a process: its tasks, its open requests and how it ends."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from tassa.bpel.model.declarations import CorrelationSet, PartnerLink, Variable
from tassa.bpel.model.thrown import ProcessFault
from tassa.bpel.namespaces import STANDARD_FAULTS, bpel
from tassa.contracts.messages.model import Accepted, Answer, Failure, Fault, Message, Outcome
from tassa.contracts.wsdl.model import Operation
from tassa.engines.embedded.runtime.frames import ScopeFrame, ValueSlot, VariableCell
from tassa.engines.embedded.runtime.signal_state import DetailProperties, Master
from tassa.engines.embedded.runtime.tasks import Task, TaskLoop
from tassa.engines.protocol import Peer, Request
from tassa.events.trace import ActivityRef, FaultThrown, InstanceEnded, InstanceStarted, State

if TYPE_CHECKING:
    from tassa.engines.embedded.runtime.program import Program
    from tassa.engines.embedded.runtime.routing import OperationRoutes
    from tassa.engines.embedded.runtime.session import EmbeddedSession


class Exited(Exception):
    """Ends the instance at once, with no handler run."""

    def __init__(self, activity: ActivityRef | None, reason: str) -> None:
        self.activity = activity
        self.reason = reason


class Delivery:
    """A request on its way to an instance."""

    __slots__ = ("answer", "awaits_end", "instance", "request", "values")

    def __init__(self, request: Request, answer: Answer) -> None:
        self.request = request
        self.answer = answer
        self.instance: int | None = None
        #: It is one-way, and is accepted only once its instance has completed.
        self.awaits_end = False
        #: The message's correlation values, by set, once they have been worked out.
        self.values: dict[object, object] = {}


class OpenRequest(Struct):
    """A request that has been received and not yet answered.

    `frame` is the deeper of those that declare its link and its exchange: it must not end before the reply.
    """

    delivery: Delivery
    link: str
    frame: ScopeFrame
    activity: ActivityRef | None
    orphaned: bool = False


class Conversation(Struct, frozen=True):
    """The calls on one partner link, as one run of its scope has it, to which the process may have given a name."""

    link: PartnerLink
    slot: ValueSlot
    name: str | None


class EmbeddedInstance:
    """A running instance of a process."""

    def __init__(self, session: EmbeddedSession, program: Program, number: int) -> None:
        self.session = session
        self.program = program
        self.descriptor = session.composition.descriptors[program.process.name]
        self.id = number
        self.scheduler = session.scheduler
        self.emit = session.emit
        self.budget = session.budget()
        self.state: State = "waiting"
        self.loop = TaskLoop(self.scheduler, self.advance)
        self.counter = itertools.count()
        #: The frame of the process's own scope.
        self.process_frame: ScopeFrame | None = None
        self.written: dict[Variable, VariableCell] = {}
        self.requests: dict[object, OpenRequest] = {}
        #: Requests whose receipt threw a fault. No reply can reach them, so they are answered with that fault.
        self.refused: list[tuple[Delivery, ProcessFault]] = []
        self.unaccepted: list[Delivery] = []
        #: The routes that are enabled, by the name of their operation.
        self.routes: dict[str, OperationRoutes] = {}
        self.keys: list[object] = []
        #: The correlation sets that outlive their scopes.
        self.lasting_slots: dict[CorrelationSet, ValueSlot] = {}
        self.peers: dict[str, Peer] = {}
        #: Those that may run beside others on the same link, each with its token.
        self._tokens: dict[Conversation, str] = {}
        self.conversations: dict[str, Conversation] = {}
        #: The message that creates the instance, until a start activity takes it, and the tasks that wait for that.
        self.first: Delivery | None = None
        self.awaiting_first: list[Task] = []
        #: The properties of the message that created it, and its signals once it has acted as a master.
        self.start_properties: Mapping[str, str | None] = {}
        self.master: Master | None = None
        #: The slots that isolated scopes hold, and the tasks that wait for each.
        self.isolated: set[object] = set()
        self.awaiting_isolation: dict[object, list[Task]] = {}

    @property
    def token(self) -> str:
        return f"{self.session.token}:{self.id}"

    def token_of(self, conversation: Conversation) -> str:
        """What a callback shows to find its instance, and there its branch."""
        if not conversation.link.my_role or (conversation.slot.frame is self.process_frame and not conversation.name):
            return self.token
        token = self._tokens.setdefault(conversation, f"{self.token}.{len(self._tokens) + 1}")
        self.conversations[token] = conversation
        return token

    def start(self, first: Delivery) -> None:
        self.first = first
        first.instance = self.id
        self.start_properties = first.request.message.properties
        if isinstance(self.start_properties, DetailProperties):
            self.start_properties.detail.is_running = True
        self.emit(InstanceStarted(self.scheduler.now, self.id, self.program.process.name))
        self.loop.spawn(self.program.run(ScopeFrame(self, None)), self._finish)
        self.advance()

    def close(self) -> None:
        """Breaks its circles of references. Freeing it at once is much quicker than a later collection of garbage."""
        self.loop.close()
        self.lasting_slots.clear()
        if self.process_frame:
            self.process_frame.slots.clear()
            self.process_frame = None

    def advance(self) -> None:
        """Run until every task blocks and no message that came early fits."""
        try:
            self.loop.run()
            while self.routes and self.session.router.offer_early(self):
                self.loop.run()
        except Exited as stop:
            self.loop.abandon()
            self.emit(InstanceEnded(self.scheduler.now, self.id, "exited", None, stop.reason, stop.activity))
            self._end("exited", stop)
        while self.refused:
            delivery, fault = self.refused.pop()
            delivery.answer(Fault(fault.name, None, fault.reason))

    def report(self, fault: ProcessFault, activity: ActivityRef | None, frame: ScopeFrame) -> None:
        """Note a fault where it arises, and exit instead where the scope asks for that (WS-BPEL 2.0 §5.2)."""
        if not fault.reported:
            fault.reported, fault.activity = True, activity
            self.emit(FaultThrown(self.scheduler.now, self.id, activity, fault.name, fault.reason))
        if frame.exits_on_fault and fault.name in STANDARD_FAULTS and fault.name != bpel("joinFailure"):
            raise Exited(fault.activity, f"exitOnStandardFault is set, and {fault.reason}")

    def _finish(self, task: Task, fault: ProcessFault | None) -> None:
        if fault is None:
            self.emit(InstanceEnded(self.scheduler.now, self.id, "completed"))
            self._end("completed", ProcessFault(bpel("missingReply"), "the process ended without a reply"))
        else:
            self.emit(InstanceEnded(self.scheduler.now, self.id, "faulted", fault.name, fault.reason, fault.activity))
            self._end("faulted", fault)

    def _end(self, state: State, cause: ProcessFault | Exited) -> None:
        self.state = state
        unanswered = [request.delivery for request in self.requests.values()]
        if state == "completed" and unanswered and self.program.behaviour.no_missing_reply:
            unanswered.clear()
        if state != "completed":
            unanswered += [delivery for delivery, _ in self.refused]
            self.refused.clear()
        if self.first and (self.first.request.operation.output or self.first.awaits_end):
            unanswered.append(self.first)
        self.requests.clear()
        self.session.ended(self)
        for delivery in self.unaccepted:
            delivery.answer(Accepted() if state == "completed" else _last_word(cause, delivery.request.operation))
        for delivery in unanswered:
            delivery.answer(_last_word(cause, delivery.request.operation))


def _last_word(cause: ProcessFault | Exited, operation: Operation) -> Outcome:
    if isinstance(cause, Exited):
        return Failure("exited", f"the instance exited without a reply: {cause.reason}")
    data = None
    if cause.data and cause.data.parts:
        declared = operation.faults.get(cause.name)
        parts = cause.data.parts
        if declared is None or {part.name for part in declared.parts} != parts.keys():
            parts = {declared.parts[0].name if declared and declared.parts else "detail": next(iter(parts.values()))}
        data = Message(parts)
    return Fault(cause.name, data, cause.reason, uncaught=True)
