"""Scopes, with their fault, compensation and termination handlers (WS-BPEL 2.0 §12)."""

import contextlib
import functools
from collections.abc import Callable

from tassa.bpel.model.activities import Activity, Compensate, Scope
from tassa.bpel.model.thrown import ProcessFault, Replay, described, standard_fault
from tassa.bpel.namespaces import STANDARD_FAULTS, bpel
from tassa.bpel.reading.context import listed
from tassa.contracts.messages.model import Fault
from tassa.engines.embedded.activities.assign.activity import compile_copies
from tassa.engines.embedded.activities.event_handlers import with_event_handlers
from tassa.engines.embedded.activities.fault_handlers import caught_value, filled_variable, select_catch
from tassa.engines.embedded.activities.isolated_scopes import Isolator
from tassa.engines.embedded.activities.links import eliminate
from tassa.engines.embedded.runtime.activity_wrapper import traced
from tassa.engines.embedded.runtime.frames import (
    DEFAULT_EXCHANGE,
    Installed,
    Perform,
    ScopeFrame,
    Step,
    ValueSlot,
    VariableCell,
)
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, Terminated
from tassa.events.trace import FaultCaught


def compile_scope(activity: Scope, program: Program) -> Perform:
    return CompiledScope(activity, program).run


def compile_compensate(activity: Compensate, program: Program) -> Perform:
    return lambda frame: _compensate(frame.handled, frame, activity.target)


class CompiledScope:
    """A scope with its handlers, ready to run.

    `own_exchange` is for the process, an onEvent and a parallel forEach, which each have a default exchange.
    """

    def __init__(self, scope: Scope, program: Program, *, own_exchange: bool = False) -> None:
        self._scope = scope
        self._program = program
        self._slotted = (*scope.partner_links, *scope.correlation_sets, *scope.exchanges)
        self._own_exchange = own_exchange
        self._lasting = scope.correlation_sets if program.behaviour.lasting_correlations else ()
        self._compensates_own = program.behaviour.compensates_nearest_scope
        initial = () if program.behaviour.no_initial_values else scope.initial
        self._initialize = compile_copies(initial, program) if initial else None
        self._body = program.step(scope.body)
        if scope.events or scope.alarms:
            self._body = with_event_handlers(scope, self._body, program, _compile_event_scope)
        self._catches = {catch: program.step(catch.body) for catch in scope.catches}
        self._compensation = program.step(scope.compensation) if scope.compensation else _compensate_all
        self._termination = program.step(scope.termination) if scope.termination else _compensate_all
        self._exits_on_fault = scope.exit_on_standard_fault and not program.behaviour.no_exit_on_fault
        self._leaving = program.leaving(*scope.children)
        self._isolator = Isolator(scope, program) if scope.isolated and not program.behaviour.no_isolation else None
        #: For a caller that has put something into the frame first. It includes the scope's own events.
        self.run_entered: Step = traced(scope, self.run_in)

    def enter(self, outer: ScopeFrame) -> ScopeFrame:
        frame = ScopeFrame(outer.instance, outer)
        frame.exits_on_fault = self._exits_on_fault
        slots = frame.slots
        for variable in self._scope.variables:
            slots[variable] = VariableCell(variable)
        for declared in self._slotted:
            slots[declared] = ValueSlot(frame)
        for lasting in self._lasting:
            slots[lasting] = frame.instance.lasting_slots.setdefault(lasting, slots[lasting])
        if self._compensates_own:
            frame.handled = frame.installed
        if self._own_exchange:
            slots[DEFAULT_EXCHANGE] = ValueSlot(frame)
        return frame

    def run(self, outer: ScopeFrame) -> Run:
        return self.run_in(self.enter(outer))

    def run_in(self, frame: ScopeFrame) -> Run:
        """Runs the scope in a frame that `enter` gave."""
        if self._isolator and not frame.isolation:
            return self._isolator.isolate(frame, self._execute(frame))
        return self._execute(frame)

    def _replay(self, frame: ScopeFrame, replay: Replay | None) -> Run:
        """Run the scope again for as long as that is asked for, each time with nothing left from the time before."""
        while replay:
            if not self._scope.ref or replay.scope not in (None, self._scope.name):
                raise replay
            # A counter or an event's message is given to the scope, and stays.
            own = {each.get("name") for each in listed(self._scope.element, "variables", "variable")}
            frame.slots.update((each, VariableCell(each)) for each in self._scope.variables if each.name in own)
            frame.slots.update((each, ValueSlot(frame)) for each in self._scope.correlation_sets)
            frame.installed.clear()
            try:
                replay = None
                yield from self._execute(frame, is_replay=True)
            except Replay as again:
                replay = again

    def _execute(self, frame: ScopeFrame, *, is_replay: bool = False) -> Run:
        if self._initialize:
            try:
                self._initialize(frame)
            except ProcessFault as fault:
                raise standard_fault("scopeInitializationFailure", fault.reason) from None
        try:
            yield from self._body(frame)
            _require_replies(frame, settle=False)
        except ProcessFault as fault:
            frame.instance.report(fault, self._scope.ref, frame)
            try:
                yield from _shielded(frame, self._handle(frame, fault))
            except Replay as replay:
                if is_replay:  # the loop goes on, so that many replays need no deep stack
                    raise
                yield from self._replay(frame, replay)
        except Terminated:
            if self._program.behaviour.termination_compensates_nothing:
                frame.installed.clear()
            with contextlib.suppress(ProcessFault):  # a termination handler's fault goes no further (§12.6)
                yield from _shielded(frame, self._termination(_handler_frame(frame)))
            raise
        else:
            self._install(frame)
        eliminate(frame, self._leaving)

    def _handle(self, frame: ScopeFrame, fault: ProcessFault) -> Run:
        if isinstance(fault, Replay) or fault.name in self._program.dialect.uncatchable_faults:
            raise fault
        if self._program.behaviour.own_faults_have_data:
            _add_data(fault, self._program)
        catch = select_catch(self._scope.catches, fault, self._program)
        handler = _handler_frame(frame)
        handler.fault = fault.with_traceback(None)
        self._eliminate_all_but(frame, catch.body if catch else None)
        if catch is None:
            if self._scope.catches and self._program.behaviour.catches_replace_default_handler:
                _hand_to_outer_scope(frame)
            yield from _compensate_all(handler)
            raise fault
        instance = frame.instance
        instance.emit(FaultCaught(instance.scheduler.now, instance.id, fault.activity, fault.name))
        if catch.variable:
            handler.slots[catch.variable] = VariableCell(catch.variable)
        if fault.data and (variable := filled_variable(catch, self._program)):
            handler.write(variable, caught_value(variable, fault.data))
        yield from self._catches[catch](handler)
        _require_replies(frame, settle=True)

    def _eliminate_all_but(self, frame: ScopeFrame, handler: Activity | None) -> None:
        if self._leaving:
            alive = self._program.leaving(handler)
            eliminate(frame, (link for link in self._leaving if link not in alive))

    def _install(self, frame: ScopeFrame) -> None:
        frame.succeeded = True
        if frame.parent and (self._scope.compensation or frame.installed):
            order = next(frame.instance.counter) if frame.linked_at is None else frame.linked_at
            frame.parent.installed.append(Installed(self._scope.name, order, functools.partial(self._undo, frame)))

    def _undo(self, snapshot: ScopeFrame, invoker: ScopeFrame) -> Run:
        handler = _handler_frame(snapshot)
        handler.isolation = invoker.isolation
        run = self._run_compensation(handler)
        return self._isolator.isolate(handler, run) if self._isolator and not handler.isolation else run

    def _run_compensation(self, handler: ScopeFrame) -> Run:
        try:
            yield from self._compensation(handler)
        except ProcessFault:
            if self._program.behaviour.drops_compensation_fault:
                return
            # The handler's own partial work is undone before its fault goes on (§12.4.4.3).
            yield from _compensate(handler.installed, handler)
            raise
        _require_replies(handler.parent or handler, settle=True)


def _compile_event_scope(scope: Scope, program: Program) -> tuple[Callable[[ScopeFrame], ScopeFrame], Step]:
    compiled = CompiledScope(scope, program, own_exchange=True)
    return compiled.enter, compiled.run_entered


def _add_data(fault: ProcessFault, program: Program) -> None:
    """Gives its data to a fault that the engine threw. One that a <throw> named stays as it is."""
    is_own = fault.name in STANDARD_FAULTS or fault.name == program.dialect.failure_fault
    kind = program.process.runtime_message
    if kind and is_own and fault.data is None and not (fault.activity and fault.activity.kind == "throw"):
        fault.data = described(kind, fault.reason)


def _hand_to_outer_scope(frame: ScopeFrame) -> None:
    """Lets the scope around compensate what has completed in this one, though not by name."""
    if frame.parent:
        frame.parent.installed.extend(Installed(None, each.order, each.compensate) for each in frame.installed)
    frame.installed.clear()


def _handler_frame(frame: ScopeFrame) -> ScopeFrame:
    handler = ScopeFrame(frame.instance, frame)
    handler.handled = frame.installed
    return handler


def _shielded(frame: ScopeFrame, run: Run) -> Run:
    """Run a handler to its end. A termination that comes meanwhile takes effect only then (§12.6)."""
    task = frame.instance.loop.current
    task.shields += 1
    try:
        yield from run
    except ProcessFault:
        if not task.doomed or task.shields > 1:
            raise
    finally:
        task.shields -= 1
    if task.doomed and not task.shields:
        raise Terminated


def _compensate_all(handler: ScopeFrame) -> Run:
    return _compensate(handler.handled, handler)


def _compensate(installed: list[Installed], invoker: ScopeFrame, name: str | None = None) -> Run:
    """Run compensation handlers, latest first. Each runs at most once; a fault in one drops the rest (§12.4.4)."""
    chosen = [each for each in installed if name in (None, each.name)]
    installed[:] = [each for each in installed if name not in (None, each.name)]
    for each in sorted(chosen, key=lambda each: each.order, reverse=True):
        yield from each.compensate(invoker)


def _require_replies(frame: ScopeFrame, *, settle: bool) -> None:
    """Throw missingReply for a request that nothing could answer once the frame is gone (§12.2).

    With `settle`, the same requests do not raise it again in the scopes around.
    """
    requests = frame.instance.requests.values()
    if orphans := [request for request in requests if not request.orphaned and request.frame.within(frame)]:
        if frame.instance.program.behaviour.no_missing_reply:
            return
        if frame.instance.program.behaviour.missing_reply_to_caller:
            for key in [key for key, request in frame.instance.requests.items() if request.frame.within(frame)]:
                unanswered = Fault(bpel("missingReply"), None, "the scope ended without a reply", uncaught=True)
                frame.instance.requests.pop(key).delivery.answer(unanswered)
            return
        for request in orphans:
            request.orphaned = settle
        first = orphans[0]
        fault = standard_fault("missingReply", f"{first.link}.{first.delivery.request.operation.name} got no reply")
        frame.instance.report(fault, first.activity, frame)
        raise fault
