"""Turns the history of one of ODE's instances into the events that the embedded engine would emit."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeAlias

from tassa.bpel.model import activities as model
from tassa.bpel.model.activities import Activity, Interaction
from tassa.bpel.model.process import received_by
from tassa.contracts.messages.model import Fault, Message
from tassa.dialects.ode.invokes import name_fault, parked
from tassa.dialects.ode.namespaces import ACTIVITY_FAILURE
from tassa.engines.ode.gaps import refuse_fault_rules, refuse_gaps
from tassa.engines.ode.history import InstanceHistory
from tassa.engines.ode.instrument import Marker, MarkerKind
from tassa.engines.ode.management import ActivityInfo, FaultInfo, InstanceInfo, Management
from tassa.engines.ode.packaging import PackedProcess
from tassa.engines.ode.pending_messages import NO_ADDRESS, Invocation, content_of
from tassa.engines.protocol import OUTLASTED_SCOPE, InstanceWait, Needs, Peer
from tassa.engines.recovery import called, failure_in
from tassa.events import trace
from tassa.events.trace import ActivityRef, Emit, FaultThrown, State

#: Told of a message that an activity received or, if it is a reply, sent.
Exchanged: TypeAlias = Callable[["OdeInstance", Activity, Interaction], None]

UNKNOWN_FAULT = "unknown"

_STATES: dict[str, State] = {"COMPLETED": "completed", "FAILED": "faulted", "TERMINATED": "exited"}
_BLOCKING = (model.Receive, model.Pick, model.Wait, model.Invoke)
# These never end normally, so they count as completed as soon as they start.
_COMPLETE_FIRST = (model.Throw, model.Rethrow, model.Exit)


class OdeInstance:
    """One instance on ODE. `at` is the time of the latest event on the case's clock, which began at `epoch`."""

    def __init__(
        self, number: int, packed: PackedProcess, management: Management, epoch: float, emit: Emit, exchanged: Exchanged
    ) -> None:
        self.number = number
        self.packed = packed
        self.history = InstanceHistory(management, packed.process.scope, packed.marks)
        self.state: State = "waiting"
        self.ending: trace.InstanceEnded | None = None
        self.seen: InstanceInfo | None = None
        self.invocations: dict[int, Invocation] = {}
        self.peers: dict[str, Peer] = {}
        self.at = 0.0
        self._epoch = epoch
        self._emit = emit
        self._exchanged = exchanged
        self._told: set[tuple[int, str]] = set()
        self._running: list[Activity] = []
        self._unfinished: list[Activity] = []
        self._ran: Counter[Activity] = Counter()
        self._looping: set[Activity] = set()
        self._thrown: FaultThrown | None = None
        self._caught = True

    def catch_up(self, info: InstanceInfo) -> None:
        """Emits the events since the last call.

        `info` is older than the history that is read now, so an end is never emitted before what led to it.
        """
        if self.seen is None:
            process = self.packed.process
            refuse_gaps(process.scope, *self.packed.descriptor.gaps_at_start(process.starts))
        self.seen = info
        executions = self.history.read(info.root_scope) if info.root_scope is not None else []
        marks = self.packed.marks
        marked = [(each, marks[each.name]) for each in executions if each.name in marks and each.started is not None]
        self._sort_out({each.id for each, _ in marked if each.ended or each.failure})
        for execution, _ in marked:
            if execution.kind == "OInvoke" and execution.id in self.invocations:
                self._follow(self.invocations[execution.id], execution)
        for execution, news in marked:
            if (execution.id, execution.name) not in self._told:
                self._told.add((execution.id, execution.name))
                self.at = max(self.at, (execution.started or 0) - self._epoch)
                for mark in news:
                    self._tell(mark, execution)
        self._running = [
            last.activity for each, (*_, last) in marked if last.sign is MarkerKind.STARTED and not each.ended
        ]
        if info.status in _STATES:
            self._end(_STATES[info.status], info)

    @property
    def computing(self) -> bool:
        """Whether it is running without waiting for anything outside. ODE saves a long run every two seconds."""
        if self.state != "waiting":
            return False
        answered = (each for each in self.invocations.values() if each.running and each.outcome and not each.parked)
        blocked = any(isinstance(each, _BLOCKING) for each in self._innermost()) or self._hung_scopes()
        return not blocked or any(not self._retries_later(each) for each in answered)

    @property
    def timed(self) -> bool:
        """Whether a timer of ODE's may move it on."""
        return any(
            isinstance(each, model.Wait) or (isinstance(each, model.Pick | model.Scope) and each.alarms)
            for each in self._listening()
        ) or any(map(self._retries_later, self.invocations.values()))

    def expects(self) -> Iterator[Interaction]:
        return (message for activity in self._listening() for message in received_by(activity))

    def held(self, message: Interaction) -> list[str] | None:
        """What the message's variable holds now, which tells two messages of one operation apart."""
        values = self.history.variables(message.variable) if message.variable else []
        return content_of(Message(values[0].parts)) if values else None

    def waits(self) -> Iterator[InstanceWait]:
        yield from (InstanceWait(each.ref, OUTLASTED_SCOPE) for each in self._hung_scopes())
        for activity in self._listening():
            wanted = [f"the message {each.link.name}.{each.operation.name}" for each in received_by(activity)]
            needs: Needs = "message" if isinstance(activity, model.Receive | model.Pick) else "branch"
            if isinstance(activity, model.Wait) or (isinstance(activity, model.Pick | model.Scope) and activity.alarms):
                wanted.append("its timer, which ODE runs in real time")
                needs = "message" if isinstance(activity, model.Pick) else "time"
            if wanted:
                yield InstanceWait(activity.ref, " or ".join(wanted), needs)
        for each in self.invocations.values():
            if each.running and self.state == "waiting":
                what = f"the {'next try' if self._retries_later(each) else 'answer'} of {called(each.activity)}"
                failure = self._failure(each) or each.parked or ""
                needs = "time" if self._retries_later(each) else "message"
                yield (
                    InstanceWait(each.activity.ref, parked(called(each.activity), failure))
                    if each.parked
                    else InstanceWait(each.activity.ref, what, needs)
                )

    def _innermost(self) -> list[Activity]:
        running = set(self._running)
        return [each for each in self._running if running.isdisjoint(each.children)]

    def _listening(self) -> list[Activity]:
        if self.state != "waiting":
            return []
        scopes = [each for each in self._running if isinstance(each, model.Scope)]
        found, hung = dict.fromkeys([self.packed.process.scope, *scopes, *self._innermost()]), self._hung_scopes()
        return [each for each in found if each not in hung]

    def _hung_scopes(self) -> list[model.Scope]:
        """The scopes that have not ended, though their activity and an alarm's handler have, and nothing else runs."""
        if self.state != "waiting":
            return []
        running, begun = set(self._running), {*self._unfinished, *self._ran}
        return [
            scope
            for scope in dict.fromkeys([self.packed.process.scope, *self._unfinished])
            if isinstance(scope, model.Scope) and running.isdisjoint(scope.children)
            if scope.body in begun and any(each.body in begun for each in scope.alarms)
        ]

    def _failure(self, invocation: Invocation) -> str | None:
        outcome, operation = invocation.outcome, invocation.activity.request.operation
        return None if outcome is None else failure_in(outcome, operation, name_fault)

    def will_retry(self, invocation: Invocation) -> bool:
        retries = self.packed.descriptor.recovery_of(invocation.activity).retries
        return invocation.running and invocation.calls <= retries and bool(self._failure(invocation))

    def _retries_later(self, invocation: Invocation) -> bool:
        return self.will_retry(invocation) and self.packed.descriptor.recovery_of(invocation.activity).delay > 0

    def _sort_out(self, over: set[int]) -> None:
        """Decides which execution of an invoke had which answer.

        Parallel executions may send the same request. Whichever ends first had the first answer.
        """
        known = self.invocations
        for mine in [each for each in over & known.keys() if known[each].running and known[each].outcome is None]:
            twins = (each for each in known.keys() - over if known[each].activity is known[mine].activity)
            if (other := next((each for each in twins if known[each].outcome is not None), None)) is not None:
                known[mine], known[other] = known[other], known[mine]

    def _follow(self, invocation: Invocation, execution: ActivityInfo) -> None:
        invoke, outcome = invocation.activity, invocation.outcome
        if invocation.running and execution.ended and not invocation.parked:
            if failure := self._failure(invocation):
                self._throw(invoke.ref, ACTIVITY_FAILURE, f"{called(invoke)} failed: {failure}")
            elif isinstance(outcome, Fault) and isinstance(name := name_fault(invoke.request.operation, outcome), str):
                self._throw(invoke.ref, name, f"{called(invoke)} answered with this fault")
        invocation.running, invocation.parked = not execution.ended, execution.failure

    def _tell(self, mark: Marker, execution: ActivityInfo) -> None:
        activity = mark.activity
        if mark.message:
            self._exchanged(self, activity, mark.message)
        if mark.branch and (mark.sign is not MarkerKind.ITERATED or activity in self._looping):
            self._emit(trace.BranchTaken(self.at, self.number, mark.branch))
        match mark.sign:
            case MarkerKind.STARTED:
                self._start(activity, execution)
            case MarkerKind.COMPLETED:
                self._complete(activity)
            case MarkerKind.ITERATED:
                self._looping.add(activity)
            case MarkerKind.CAUGHT if mark.catch:
                self._catch(activity, mark.catch)
            case MarkerKind.PASSED if self._ran[activity]:
                self._ran[activity] -= 1
            case MarkerKind.PASSED if activity.ref:
                self._emit(trace.ActivitySkipped(self.at, self.number, activity.ref))

    def _start(self, activity: Activity, execution: ActivityInfo) -> None:
        refuse_gaps(activity)
        self._unfinished.append(activity)
        self._looping.discard(activity)
        if activity.ref:
            self._emit(trace.ActivityStarted(self.at, self.number, activity.ref))
            if isinstance(activity, _COMPLETE_FIRST):
                self._emit(trace.ActivityCompleted(self.at, self.number, activity.ref))
        if isinstance(activity, model.Invoke):
            self.invocations[execution.id] = Invocation(activity, running=not execution.ended, parked=execution.failure)
        elif isinstance(activity, model.Throw):
            self._throw(activity.ref, activity.fault, "the process threw it")
        elif isinstance(activity, model.Rethrow):
            self._caught = False

    def _complete(self, activity: Activity) -> None:
        self._ran[activity] += 1
        if not self._finish(activity):
            return
        if isinstance(activity, model.Reply):
            self._exchanged(self, activity, activity.message)
        elif isinstance(activity, model.Invoke):
            mine = (each for each in reversed(self.invocations.values()) if each.activity is activity)
            next(each for each in mine if not each.completed).completed = True
        if activity.ref:
            self._emit(trace.ActivityCompleted(self.at, self.number, activity.ref))

    def _catch(self, owner: Activity, catch: model.Catch) -> None:
        thrown = self._thrown
        if self._caught or thrown is None:
            reason = "ODE reports neither the cause of a fault that was caught nor, under a catchAll, its name"
            thrown = self._throw(self._culprit(owner), catch.fault or UNKNOWN_FAULT, reason)
        self._emit(trace.FaultCaught(self.at, self.number, thrown.activity, thrown.fault))
        self._caught = True
        ended = set(owner.body.walk()) if isinstance(owner, model.Scope) else {owner}
        for activity in ended:
            self._finish(activity)

    def _finish(self, activity: Activity) -> bool:
        if unfinished := activity in self._unfinished:
            self._unfinished.remove(activity)
        return unfinished

    def _culprit(self, within: Activity, line: int | None = None) -> ActivityRef | None:
        """The activity that threw: the one at the line that ODE names, or else the last unfinished one to start."""
        inside = set(within.walk())
        refs = [each.ref for each in reversed(self._unfinished) if each.ref and each in inside]
        # An activity whose join condition failed never started.
        refs += [each.ref for each in inside if each.ref and each.targets and each.place.line == line]
        above = [ref for ref in refs if line and ref.place.line <= line]
        return max(above, key=lambda ref: ref.place.line) if above else next(iter(refs), None)

    def _throw(self, ref: ActivityRef | None, fault: str, reason: str) -> FaultThrown:
        self._thrown, self._caught = FaultThrown(self.at, self.number, ref, self._named(fault), reason), False
        self._emit(self._thrown)
        for origin in self.packed.process.origins.values() if ref and ref.kind == "invoke" else ():
            if origin.activity == ref and origin.partner:
                self.packed.descriptor.refuse_fault(origin.partner, self._thrown.fault)
                refuse_fault_rules(self.packed.descriptor, origin.partner, self._thrown.fault)
        for each in self.invocations.values():
            if each.activity.ref == ref and not each.calls and not each.completed:
                # Before it calls, an invoke can fault only on its variable or its correlations.
                request = each.activity.request
                sound = fault == UNKNOWN_FAULT and not request.correlations and self.held(request) is not None
                each.failed = sound or (fault == ACTIVITY_FAILURE and NO_ADDRESS not in reason)
        return self._thrown

    def _named(self, fault: str) -> str:
        return self.packed.process.dialect.failure_fault if fault == ACTIVITY_FAILURE else fault

    def _end(self, state: State, info: InstanceInfo) -> None:
        self.state, self.at = state, max(self.at, info.last_active - self._epoch)
        self.ending = trace.InstanceEnded(self.at, self.number, state)
        if info.fault:
            thrown = self._uncaught(info.fault)
            self.ending = trace.InstanceEnded(self.at, self.number, state, thrown.fault, thrown.reason, thrown.activity)
        elif state == "exited":
            ref = next((each.ref for each in self._unfinished if isinstance(each, model.Exit)), None)
            self.ending = trace.InstanceEnded(self.at, self.number, state, None, "the process ran an exit", ref)
        self._emit(self.ending)

    def _uncaught(self, fault: FaultInfo) -> FaultThrown:
        if self._thrown and not self._caught and self._thrown.fault == self._named(fault.name):
            return self._thrown
        culprit = self._culprit(self.packed.process.scope, self.packed.place(fault.line).line)
        return self._throw(culprit, fault.name, fault.explanation or "ODE gives no reason")
