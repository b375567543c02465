"""Invoke (WS-BPEL 2.0 §10.3), and what the dialect makes of a partner that fails."""

from collections.abc import Generator
from typing import Any, Literal

from tassa.bpel.activities import Invoke, Recovery
from tassa.bpel.declarations import WHOLE
from tassa.bpel.thrown import FaultData, ProcessFault
from tassa.contracts.messages import Accepted, Failure, Fault, Message, Outcome
from tassa.engines.embedded.frames import Frame, Perform
from tassa.engines.embedded.messaging import compose, correlate, store
from tassa.engines.embedded.program import Program
from tassa.engines.embedded.tasks import Run, nothing
from tassa.engines.protocol import PartnerCall, Wait
from tassa.events.trace import MessageExchanged
from tassa.xml.nodes import local_name


def compile_invoke(activity: Invoke, program: Program) -> Perform:
    return _Invoke(activity, program).perform


class _Invoke:
    def __init__(self, activity: Invoke, program: Program) -> None:
        self._activity = activity
        self._operation = activity.request.operation
        self._dialect = program.dialect
        self._name = f"{activity.partner}.{self._operation.name}"
        self._wait = Wait(activity.ref, f"the answer of {self._name}")

    def perform(self, frame: Frame) -> Run:
        request, response, operation = self._activity.request, self._activity.response, self._operation
        message = compose(frame, request, operation.input)
        if request.correlations:
            correlate(frame, request, operation.input, message)
        outcome = yield from self._call(frame, message)
        if self._failure(outcome):
            outcome = yield from self._recover(frame, message, outcome)
        if isinstance(outcome, Fault):
            raise self._thrown(outcome)
        if response and operation.output and isinstance(outcome, Message):
            if response.correlations:
                correlate(frame, response, operation.output, outcome)
            store(frame, response, outcome)

    def _call(self, frame: Frame, message: Message) -> Generator[None, Any, Outcome]:
        instance, activity = frame.instance, self._activity
        session, task = instance.session, instance.loop.current
        answers: list[Outcome] = []
        waiting = False

        def answer(outcome: Outcome) -> None:
            answers.append(outcome)
            if waiting:
                task.resume()

        def release() -> None:
            nonlocal waiting
            waiting = False
            timer.cancel()

        self._trace(frame, "request", message)
        address, peer = frame.slots[activity.request.link].value, instance.peers.get(activity.partner)
        called = instance.program.process.name, instance.id, activity.ref, activity.partner, self._operation
        session.partners(PartnerCall(*called, message, instance.token, address, peer), answer)
        if not answers:
            limit = session.partner_timeout
            timer = instance.scheduler.later(limit, lambda: answer(Failure("timeout", f"no answer in {limit:g}s")))
            waiting = True
            task.block(self._wait, release)
            yield
        outcome = answers[0]
        if isinstance(outcome, Message):
            self._trace(frame, "response", outcome)
        elif isinstance(outcome, Fault):
            self._trace(frame, "response", outcome.data, outcome.name)
        return outcome

    def _trace(
        self, frame: Frame, role: Literal["request", "response"], message: Message | None, fault: str | None = None
    ) -> None:
        instance, activity = frame.instance, self._activity
        where = activity.ref, role, activity.partner, self._operation.name
        text = message.as_text() if message else ""
        instance.emit(MessageExchanged(instance.scheduler.now, instance.id, *where, text, fault))

    def _failure(self, outcome: Outcome) -> str | None:
        """Why the outcome is no usable answer, if it is not."""
        if isinstance(outcome, Failure):
            return outcome.reason
        if isinstance(outcome, Accepted) and self._operation.output:
            return "it accepted the request and sent no reply"
        if isinstance(outcome, Fault) and self._dialect.parks_failures and outcome.name not in self._operation.faults:
            return f"it sent the fault {local_name(outcome.name)}, which the operation does not declare"
        return None

    def _recover(self, frame: Frame, message: Message, outcome: Outcome) -> Generator[None, Any, Outcome]:
        instance, ref = frame.instance, self._activity.ref
        descriptor = instance.session.composition.descriptors[instance.program.process.name]
        recovery = self._activity.recovery or descriptor.recovery.get(self._activity.partner) or Recovery()
        for _ in range(0 if recovery.fault_on_failure else recovery.retries):
            yield from instance.loop.sleep(recovery.delay, Wait(ref, f"the next try of {self._name}"))
            outcome = yield from self._call(frame, message)
            if not self._failure(outcome):
                return outcome
        problem = f"{self._name} failed: {self._failure(outcome)}"
        if self._dialect.parks_failures and not recovery.fault_on_failure:
            remedy = "add ext:failureHandling with faultOnFailure to get a fault that a handler can catch"
            parked = Wait(ref, f"an operator, since ODE parks an invoke whose partner fails ({problem}); {remedy}")
            instance.loop.current.block(parked, nothing)
            yield
        raise ProcessFault(self._dialect.failure_fault, problem)

    def _thrown(self, fault: Fault) -> ProcessFault:
        declared, data = self._operation.faults.get(fault.name), None
        if declared:
            data = FaultData(fault.data.parts if fault.data else {}, declared)
        elif fault.data and fault.data.parts:
            data = FaultData({WHOLE: next(iter(fault.data.parts.values()))})
        reason = f"{self._name} answered with this fault{f': {fault.reason}' if fault.reason else ''}"
        return ProcessFault(fault.name, reason, data)
