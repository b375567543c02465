"""Invoke (WS-BPEL 2.0 §10.3), and what the dialect makes of a partner that fails."""

from collections.abc import Generator
from typing import Any, Literal

from msgspec.structs import replace

from tassa.bpel.endpoints import UncallableAddress
from tassa.bpel.model.activities import Interaction, Invoke
from tassa.bpel.model.declarations import WHOLE
from tassa.bpel.model.thrown import FaultData, ProcessFault, described
from tassa.contracts.messages.model import Accepted, Failure, Fault, Message, Outcome
from tassa.engines.embedded.activities.extras import check_assertions
from tassa.engines.embedded.activities.messaging import compose, correlate, store
from tassa.engines.embedded.runtime.frames import Perform, ScopeFrame
from tassa.engines.embedded.runtime.instance import Conversation
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, nothing
from tassa.engines.protocol import InstanceWait, PartnerCall
from tassa.engines.recovery import called, failure_in
from tassa.events.trace import MessageExchanged


def compile_invoke(activity: Invoke, program: Program) -> Perform:
    return _Invoke(activity, program).perform


def _split_correlations(request: Interaction, program: Program) -> tuple[Interaction, Interaction]:
    """The request with the correlations that apply before it is sent, and with those that apply once it succeeded."""
    is_late = program.behaviour.late_invoke_correlation
    late = tuple(each for each in request.correlations if is_late and each.initiate != "no")
    early = tuple(each for each in request.correlations if each not in late)
    return replace(request, correlations=early), replace(request, correlations=late)


class _Invoke:
    def __init__(self, activity: Invoke, program: Program) -> None:
        self._activity = activity
        self._operation = activity.request.operation
        self._dialect = program.dialect
        self._process = program.process
        self._unheard = self._operation.output is None and program.behaviour.ignores_one_way_failure
        self._name_fault = program.behaviour.name_fault
        self._correlation_before, self._correlation_after = _split_correlations(activity.request, program)
        self._name = called(activity)
        self._wait = InstanceWait(activity.ref, f"the answer of {self._name}")

    def perform(self, frame: ScopeFrame) -> Run:
        request, response, operation = self._activity.request, self._activity.response, self._operation
        message = compose(frame, request, operation.input, is_invoke=True)
        if self._correlation_before.correlations:
            correlate(frame, self._correlation_before, operation.input, message)
        outcome = yield from self._call(frame, message)
        if self._failure(outcome):
            outcome = yield from self._recover(frame, message, outcome)
        if isinstance(outcome, Fault):
            raise self._thrown(outcome)
        if self._correlation_after.correlations:
            correlate(frame, self._correlation_after, operation.input, message)
        if response and operation.output and isinstance(outcome, Message):
            if response.correlations:
                correlate(frame, response, operation.output, outcome)
            store(frame, response, outcome)
        elif request.extras:
            check_assertions(frame, request.extras.after)

    def _call(self, frame: ScopeFrame, message: Message) -> Generator[None, Any, Outcome]:
        instance, activity = frame.instance, self._activity
        session, task = instance.session, instance.loop.current
        answers: list[Outcome] = []
        waiting = abandoned = False

        def answer(outcome: Outcome) -> None:
            answers.append(outcome)
            if waiting:
                task.resume()

        def release() -> None:
            nonlocal waiting, abandoned
            waiting, abandoned = False, not answers
            timer.cancel()

        address, peer = frame.slots[activity.request.link].value, instance.peers.get(activity.partner)
        if names := instance.program.behaviour.message_properties:
            address = message.properties.get(names.address) or address
        if isinstance(address, UncallableAddress):
            return Accepted() if self._unheard else Failure("unreachable", address.problem)
        self._trace(frame, "request", message)
        origin = instance.program.process.name, instance.id, activity.ref, activity.partner, self._operation
        link, naming = activity.request.link, self._dialect.extensions.conversation_properties
        name = next(filter(None, map(message.properties.get, naming)), None)
        token = instance.token_of(Conversation(link, frame.slots[link], name))
        session.partners(PartnerCall(*origin, message, token, address, peer, lambda: abandoned), answer)
        if self._unheard:
            return Accepted()
        if not answers:
            limit = session.partner_timeout
            timer = instance.scheduler.later(limit, lambda: answer(Failure("timeout", f"no answer in {limit:g}s")))
            waiting = True
            task.block(self._wait, release)
            yield
        elif instance.program.may_lose_links:
            # Which links are lost depends on the other branches going on during a call, as they do on a server.
            yield from instance.loop.sleep(0, self._wait)
        outcome = answers[0]
        if isinstance(outcome, Message):
            self._trace(frame, "response", outcome)
        elif isinstance(outcome, Fault):
            self._trace(frame, "response", outcome.data, outcome.name)
        return outcome

    def _trace(
        self, frame: ScopeFrame, role: Literal["request", "response"], message: Message | None, fault: str | None = None
    ) -> None:
        instance, activity = frame.instance, self._activity
        where = activity.ref, role, activity.partner, self._operation.name
        text = message.as_text_within(instance.session.message_bytes) if message else ""
        instance.emit(MessageExchanged(instance.scheduler.now, instance.id, *where, text, fault))

    def _failure(self, outcome: Outcome) -> str | None:
        return failure_in(outcome, self._operation, self._name_fault)

    def _recover(self, frame: ScopeFrame, message: Message, outcome: Outcome) -> Generator[None, Any, Outcome]:
        instance = frame.instance
        recovery = instance.descriptor.recovery_of(self._activity)
        for _ in range(recovery.retries):
            yield from instance.loop.sleep(
                recovery.delay, InstanceWait(self._activity.ref, f"the next try of {self._name}")
            )
            outcome = yield from self._call(frame, message)
            if not self._failure(outcome):
                return outcome
        failure = self._failure(outcome) or ""
        if self._dialect.parked and not recovery.fault_on_failure:
            instance.loop.current.block(
                InstanceWait(self._activity.ref, self._dialect.parked(self._name, failure)), nothing
            )
            yield
        reason = f"{self._name} failed: {failure}"
        kind = instance.program.process.runtime_message
        raise ProcessFault(self._dialect.failure_fault, reason, described(kind, reason) if kind else None)

    def _thrown(self, fault: Fault) -> ProcessFault:
        name = self._name_fault(self._operation, fault)
        assert isinstance(name, str)  # any other has been handled as a failure
        declared, data = self._operation.faults.get(name), None
        if declared:
            parts = fault.data.parts if fault.data else {}
            if name != fault.name:
                parts = {declared.parts[0].name: next(iter(parts.values()))}
            data = FaultData(parts, declared)
        elif name in self._dialect.runtime_faults and (kind := self._process.runtime_message):
            given = fault.data.parts if fault.data else {}
            data = FaultData({**described(kind, fault.reason).parts, **given}, kind)
        elif fault.data and fault.data.parts:
            data = FaultData({WHOLE: next(iter(fault.data.parts.values()))})
        reason = f"{self._name} answered with this fault{f': {fault.reason}' if fault.reason else ''}"
        return ProcessFault(name, reason, data)
