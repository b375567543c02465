"""One case on ODE: the runner's requests, ODE's calls to partners, and the trace that ties them to activities.

ODE reports nothing by itself, so the session polls it whenever a message passes, and at intervals.
"""

import time
from collections.abc import Callable, Sequence

from tassa import limits
from tassa.bpel.model.activities import Activity, Interaction, Reply
from tassa.bpel.model.process import Process
from tassa.contracts.messages.model import Answer, Failure, Fault, Message, Outcome
from tassa.engines.ode.calls import OdeCalls
from tassa.engines.ode.deployed import NO_SERVICE, DeployedPackage
from tassa.engines.ode.instance import OdeInstance
from tassa.engines.ode.management import InstanceInfo
from tassa.engines.ode.pending_messages import ON_ITS_WAY, OdeCall, PendingRequest, content_of
from tassa.engines.protocol import AmbiguousLink, InstanceWait, Partners, Request, VariableValue
from tassa.engines.scheduler import Scheduler, Timer
from tassa.errors import ToolError
from tassa.events.trace import Emit, InstanceStarted, MessageExchanged, State, VariableWritten
from tassa.xml.nodes import local_name, serialize, text_of

_FIRST_LOOK, _SLOWEST_LOOK = 0.05, 0.4
#: For how long `sync` believes that a waiting receive will take a message. ODE does not say when correlations differ.
_ROUTING = 3.0
_SUSPICIOUS = 1.0


class OdeSession:
    """The `Session` of a case on ODE. `release` is called when it closes."""

    def __init__(
        self,
        deployed: DeployedPackage,
        scheduler: Scheduler,
        partners: Partners,
        emit: Emit,
        partner_timeout: float,
        release: Callable[[], None],
    ) -> None:
        self._deployed = deployed
        self._scheduler = scheduler
        self._emit = emit
        self._release = release
        self._instances: dict[int, OdeInstance] = {}
        self._requests: list[PendingRequest] = []
        self._calls = OdeCalls(deployed.package.token, scheduler, partners, emit, partner_timeout, self._stir)
        self._changed = time.monotonic()
        self._timer: Timer | None = None
        self._closed = self._crashed = False
        deployed.take = self._take

    def send(self, request: Request, answer: Answer) -> PendingRequest:
        if not self._deployed.usable:
            raise ToolError("the instances of this case were lost when ODE failed")
        pending = PendingRequest(request, self._link_for(request), answer)
        if request.session and (request.session, pending.link) not in self._calls.sessions:
            _require_correlation(self._deployed.package.processes[request.process].process, pending)
        self._requests.append(pending)
        if pending.link:
            self._post_requests()
        else:
            pending.sent = pending.taken = pending.answered = True
            problem = f"no activity of {request.process} receives '{request.operation.name}'"
            self._scheduler.soon(lambda: answer(Failure("unreachable", problem)))
        return pending

    @property
    def stalled(self) -> bool:
        """Whether nothing more can happen.

        An instance that waits for a message may yet be called back, unless no partner has heard of it.
        """
        instances = self._instances.values()
        invocations = [each for instance in instances for each in instance.invocations.values()]
        running = [each for each in invocations if each.running]
        if self._busy(ON_ITS_WAY) or any(each.timed for each in instances) or not all(each.parked for each in running):
            return False
        return bool(running) or not (invocations and any(any(each.expects()) for each in instances))

    def sync(self) -> None:
        limit = self._deployed.management.timeout
        deadline = time.monotonic() + limit
        while True:
            self._look()
            self._scheduler.settle()
            if not self._deployed.usable or not self._busy(_ROUTING):
                return
            if time.monotonic() > deadline:
                problem = f"{self._deployed.title} did not come to rest on ODE in {limit:g}s"
                raise ToolError(f"{problem}; mend its loop, or raise {limits.ODE_SECONDS.setting}")
            time.sleep(min(max((time.monotonic() - self._changed) / 4, 0.01), _SLOWEST_LOOK))

    def state(self, instance: int) -> State:
        return self._numbered(instance).state

    def waits(self, instance: int) -> Sequence[InstanceWait]:
        return list(self._numbered(instance).waits())

    def variables(self, instance: int) -> Sequence[VariableValue]:
        with self._deployed.guarded():
            values = self._numbered(instance).history.variables()
        self._deployed.package.restore(part for each in values for part in each.parts.values())
        return values

    def close(self) -> None:
        if self._closed:
            return
        self._closed = self._calls.closed = True
        self._deployed.take = None
        try:
            if self._deployed.usable:
                self._clear()
                # ODE keeps a message that nothing took for whoever asks next, and only a new deployment is rid of it.
                # A call that it has yet to send would reach the next case likewise.
                calls = (each.calls for one in self._instances.values() for each in one.invocations.values())
                if self._crashed or not all(each.taken for each in self._requests) or not all(calls):
                    self._deployed.abandon()
        finally:
            self._release()

    def _clear(self) -> None:
        with self._deployed.guarded():
            for known, instance in self._instances.items():
                for each in self.variables(instance.number):
                    simple = each.variable.type
                    parts = (text_of(p) if simple and not len(p) else serialize(p) for p in each.parts.values())
                    named = each.variable.scope, each.variable.name
                    self._emit(VariableWritten(self._scheduler.now, instance.number, *named, "".join(parts)))
                self._deployed.management.delete(known)
        self._deployed.hang_up()

    def _numbered(self, number: int) -> OdeInstance:
        return next(each for each in self._instances.values() if each.number == number)

    def _link_for(self, request: Request) -> str:
        """The link for a request: one on which an instance waits for it if possible, and "" if none receives it."""
        process = self._deployed.package.processes[request.process].process
        mine = [each for each in self._instances.values() if each.packed.process is process]
        for instance in mine:
            links = {each.link.name for each in instance.expects() if _receives(each, request, request.link)}
            if len(links) > 1:
                raise AmbiguousLink(request, list(links), instance.number)
        likely = [*(message for instance in mine for message in instance.expects()), *process.starts, *process.inbound]
        return next((each.link.name for each in likely if _receives(each, request, request.link)), "")

    def _post_requests(self) -> None:
        """Sends the requests that are ready.

        ODE takes each request on a thread of its own, so one that might overtake another is held back.
        """
        for pending in (each for each in self._requests if not each.sent):
            process = self._deployed.package.processes[pending.request.process].process
            ahead = (each for each in self._requests if each.sent and each.request.process == process.name)
            recent = time.monotonic() - self._changed < _ROUTING
            if len(process.inbound) < 2 or not any(not each.taken and self._is_due(each, recent) for each in ahead):
                self._post(pending)

    def _post(self, pending: PendingRequest) -> None:
        def arrived(outcome: Outcome) -> None:
            pending.outcome = outcome
            pending.arrived.set()
            self._scheduler.post(self._look)

        pending.sent, request = True, pending.request
        session = self._calls.sessions.get((request.session, pending.link))
        self._deployed.send(request, pending.link, session, arrived)
        self._stir()

    def _stir(self) -> None:
        self._changed = time.monotonic()
        self._look_later()

    def _busy(self, routing: float) -> bool:
        if self._calls.pending or any(each.computing for each in self._instances.values()):
            return True
        recent = time.monotonic() - self._changed < routing
        return any(
            not pending.sent
            or (not pending.taken and self._is_due(pending, recent))
            or (not pending.answered and (pending.outcome is not None or self._owes_answer(pending)))
            for pending in self._requests
        )

    def _is_due(self, pending: PendingRequest, recent: bool) -> bool:
        if pending.instance or isinstance(pending.outcome, Failure | Fault):
            return False
        process = self._deployed.package.processes[pending.request.process].process
        waiting = (each for one in self._instances.values() if one.packed.process is process for each in one.expects())
        return any(
            _receives(each, pending.request, pending.link) for each in (*process.starts, *(waiting if recent else ()))
        )

    def _owes_answer(self, pending: PendingRequest) -> bool:
        faulted = pending.instance is not None and self.state(pending.instance) == "faulted"
        return pending.request.operation.output is None or pending.reply is not None or faulted

    def _take(self, call: OdeCall) -> None:
        """Queues a call from ODE. It runs on the listener's thread."""
        self._calls.inbox.put(call)
        self._scheduler.post(self._look)

    def _look_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        quiet = time.monotonic() - self._changed
        self._timer = self._scheduler.later(min(max(quiet / 2, _FIRST_LOOK), _SLOWEST_LOOK), self._look)

    def _look(self) -> None:
        if self._closed or not self._deployed.usable:
            return
        # ODE answers once it has saved, so only what had arrived before the trace was read is explained by it.
        arrived = [each for each in self._requests if each.arrived.is_set() and not each.answered]
        with self._deployed.guarded():
            found = self._deployed.instances()
            if self._instances.keys() - {info.id for info in found}:
                raise self._removed()
            for info in found:
                self._follow(info)
            self._calls.pass_on(self._instances.values())
            for pending in (each for each in arrived if not each.answered):
                pending.answered = True
                pending.answer(self._outcome(pending))
        self._post_requests()
        if (quiet := time.monotonic() - self._changed) > _SUSPICIOUS and not self._crashed:
            self._check_progress(quiet)
        self._look_later()

    def _removed(self) -> ToolError:
        self._instances.clear()
        self._crashed = True
        return ToolError(f"{self._deployed.title} was removed from ODE while it ran; run the case again")

    def _check_progress(self, quiet: float) -> None:
        """Raises ToolError if ODE has crashed or is stuck.

        An exception in ODE undoes the step that raised it, and shows nowhere but in its log.
        """
        title = self._deployed.title
        if cause := self._deployed.crash(self._instances):
            self._crashed = True
            raise ToolError(f"ODE failed inside ({cause}) while it ran {title}, and will never answer")
        if quiet > self._deployed.management.timeout and self._busy(0):
            self._crashed = True
            self._deployed.abandon()
            raise ToolError(f"ODE made no progress in {quiet:.0f}s while it ran {title}; its log may say why")

    def _follow(self, info: InstanceInfo) -> None:
        instance = self._instances.get(info.id)
        if instance is None:
            if info.root_scope is None:
                return
            packed, epoch = self._deployed.package.by_namespace(info.namespace), self._scheduler.epoch
            number = len(self._instances) + 1
            instance = OdeInstance(number, packed, self._deployed.management, epoch, self._emit, self._exchanged)
            self._instances[info.id] = instance
            instance.at = max(info.started - epoch, 0.0)
            self._emit(InstanceStarted(instance.at, number, packed.process.name))
        if instance.state == "waiting" and info != instance.seen:
            instance.catch_up(info)
            self._deployed.note_progress()
            self._changed = time.monotonic()
            if instance.ending and instance.ending.state == "exited":
                self._give_up_on(instance.number, instance.ending.reason)
            if instance.ending and not any(each.instance == instance.number for each in self._requests):
                # The start activity itself faulted, so no mark shows that it took the message.
                for start in instance.packed.process.starts:
                    for pending in self._untaken(instance, start)[:1]:
                        pending.instance, pending.taken = instance.number, True

    def _give_up_on(self, instance: int, reason: str) -> None:
        """Fails the open requests of an instance that has exited.

        After an exit ODE sometimes fails the open requests, and sometimes leaves them to time out.
        """
        for pending in self._requests:
            if pending.instance == instance and pending.request.operation.output and not pending.reply:
                pending.answered = True
                pending.answer(Failure("exited", f"the instance exited without a reply: {reason}"))

    def _untaken(self, instance: OdeInstance, message: Interaction) -> list[PendingRequest]:
        mine = (each for each in self._requests if each.request.process == instance.packed.process.name)
        return [each for each in mine if each.sent and not each.taken and _receives(message, each.request, each.link)]

    def _exchanged(self, instance: OdeInstance, activity: Activity, message: Interaction) -> None:
        where = instance.at, instance.number, activity.ref
        named = message.link.name, message.operation.name
        if isinstance(activity, Reply):
            mine = (each for each in self._requests if each.instance == instance.number and each.reply is None)
            if not (unreplied := [each for each in mine if _receives(message, each.request, each.link)]):
                return
            deadline = time.monotonic() + ON_ITS_WAY
            while not any(each.arrived.wait(0.002) for each in unreplied) and time.monotonic() < deadline:
                pass
            pending = max(unreplied, key=lambda each: each.arrived.is_set())
            pending.reply = activity
            sent = pending.outcome.data if isinstance(pending.outcome, Fault) else pending.outcome
            text = sent.as_text() if isinstance(sent, Message) else ""
            self._emit(MessageExchanged(*where, "reply", *named, text, activity.fault))
        elif untaken := self._untaken(instance, message):
            held = instance.held(message) if len(untaken) > 1 else None
            pending = max(untaken, key=lambda each: content_of(each.request.message) == held)
            pending.instance, pending.taken = instance.number, True
            if pending.request.sender:
                instance.peers[pending.link] = pending.request.sender
            self._emit(MessageExchanged(*where, "receive", *named, pending.request.message.as_text()))

    def _outcome(self, pending: PendingRequest) -> Outcome:
        """What ODE's answer to a request means.

        ODE's faults look alike on the wire, so the trace says which kind this one is.
        """
        outcome = pending.outcome
        assert outcome is not None
        if isinstance(outcome, Failure):
            self._deployed.management.check()
        if not isinstance(outcome, Fault):
            return outcome
        if pending.reply and pending.reply.fault:
            return Fault(pending.reply.fault, outcome.data, local_name(pending.reply.fault))
        ending = self._numbered(pending.instance).ending if pending.instance and not pending.reply else None
        if ending and ending.fault:
            return Fault(ending.fault, outcome.data, ending.reason, uncaught=True)
        if NO_SERVICE.search(outcome.reason):
            raise self._removed()
        if outcome.reason.startswith("Timeout or execution error"):
            raise ToolError(f"ODE stopped waiting for the reply of {pending.request.process}, which took too long")
        return Failure("malformed", f"ODE refused the {'reply' if pending.reply else 'request'}: {outcome.reason}")


def _receives(message: Interaction, request: Request, link: str | None) -> bool:
    mine, theirs = message.operation, request.operation
    return (mine.port_type, mine.name) == (theirs.port_type, theirs.name) and link in (None, message.link.name)


def _require_correlation(process: Process, callback: PendingRequest) -> None:
    """Raises ToolError for a callback that ODE could not route.

    With no correlation, ODE routes a callback by the link that was invoked, which a template may have replaced.
    """
    moved = any(each.partner == callback.link != each.request.link.name for each in process.invokes)
    takers = [each for each in process.inbound if _receives(each, callback.request, callback.link)]
    if moved and not any(each.correlations or each in process.starts for each in takers):
        problem = f"ODE cannot route the callback {callback.link}.{callback.request.operation.name} under this template"
        raise ToolError(f"{problem}; give its receive a correlation, mock the partner, or use the embedded engine")
