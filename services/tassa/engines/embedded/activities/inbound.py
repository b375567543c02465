"""Receive, pick and reply (WS-BPEL 2.0 §10.4, §11.5)."""

import functools
from collections.abc import Generator, Sequence
from typing import Any

from tassa.bpel.model.activities import Interaction, Pick, Receive, Reply
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.contracts.messages.model import Fault
from tassa.engines.embedded.activities.basic import compile_delay
from tassa.engines.embedded.activities.extras import conversation_of
from tassa.engines.embedded.activities.links import eliminate
from tassa.engines.embedded.activities.messaging import compose, correlate, show, store, violation
from tassa.engines.embedded.runtime.activity_wrapper import take_branch
from tassa.engines.embedded.runtime.frames import DEFAULT_EXCHANGE, Perform, ScopeFrame, ValueSlot
from tassa.engines.embedded.runtime.instance import Delivery, OpenRequest
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.routing import InboundRoute
from tassa.engines.embedded.runtime.tasks import Run, resume_all
from tassa.engines.protocol import InstanceWait
from tassa.events.trace import ActivityRef, MessageExchanged
from tassa.xml.nodes import local_name


def compile_receive(activity: Receive, program: Program) -> Perform:
    def perform(frame: ScopeFrame) -> Run:
        yield from _first_of(frame, activity, [activity.message], [])

    return perform


def compile_pick(activity: Pick, program: Program) -> Perform:
    messages = [arm.message for arm in activity.messages]
    delays = [compile_delay(arm.alarm, program) for arm in activity.alarms]
    branches = [arm.branch for arm in activity.messages] + [arm.branch for arm in activity.alarms]
    bodies = [program.step(body) for body in activity.children]

    def perform(frame: ScopeFrame) -> Run:
        seconds = [delay(frame) for delay in delays]
        if program.behaviour.due_alarm_wins and seconds and min(seconds) <= 0:
            chosen = len(messages) + seconds.index(min(seconds))
        else:
            chosen = yield from _first_of(frame, activity, messages, seconds)
        take_branch(frame, branches[chosen])
        eliminate(frame, program.leaving(*(body for arm, body in enumerate(activity.children) if arm != chosen)))
        yield from bodies[chosen](frame)

    return perform


def compile_reply(activity: Reply, program: Program) -> Perform:
    interaction, fault = activity.message, activity.fault
    operation, link = interaction.operation, interaction.link.name
    kind = operation.faults.get(fault) if fault else operation.output

    def perform(frame: ScopeFrame) -> None:
        instance = frame.instance
        key: object = _request_key(frame, interaction)
        if key not in instance.requests and program.behaviour.replies_across_exchanges and not interaction.exchange:
            key = next((each for each, one in instance.requests.items() if _answers(interaction, one)), key)
        if key not in instance.requests and not program.behaviour.no_missing_request:
            raise standard_fault("missingRequest", f"no request of {link}.{operation.name} is open for this reply")
        message = compose(frame, interaction, kind)
        if kind and interaction.correlations:
            correlate(frame, interaction, kind, message)
        if key not in instance.requests:
            return
        now, text = instance.scheduler.now, message.as_text_within(instance.session.message_bytes)
        instance.emit(MessageExchanged(now, instance.id, activity.ref, "reply", link, operation.name, text, fault))
        outcome = Fault(fault, message if message.parts else None, local_name(fault)) if fault else message
        delivery = instance.requests.pop(key).delivery
        delivery.answer(outcome)
        if program.behaviour.late_reply_fails and delivery.request.is_abandoned():
            reason = f"the invoke that this reply to {link}.{operation.name} is for has been terminated"
            raise ProcessFault(program.dialect.failure_fault, reason)

    return perform


def accept(
    frame: ScopeFrame, interaction: Interaction, delivery: Delivery, ref: ActivityRef | None
) -> ProcessFault | None:
    """Take a message at the moment that it is routed, so that the next one sees its correlations."""
    instance, request, link = frame.instance, delivery.request, interaction.link.name
    operation = interaction.operation
    now, text = instance.scheduler.now, request.message.as_text_within(instance.session.message_bytes)
    instance.emit(MessageExchanged(now, instance.id, ref, "receive", link, operation.name, text))
    if instance.awaiting_first:
        resume_all(instance.awaiting_first)
    if request.sender:
        instance.peers[link] = request.sender
    if operation.output:
        key = _request_key(frame, interaction)
        if key in instance.requests and not instance.program.behaviour.no_conflicting_request:
            fault = standard_fault("conflictingRequest", f"an earlier request of {link}.{operation.name} is still open")
            instance.refused.append((delivery, fault))
            return fault
        deeper = key[0].frame if key[0].frame.within(key[1].frame) else key[1].frame
        instance.requests[key] = OpenRequest(delivery, link, deeper, ref)
    try:
        if interaction.correlations:
            correlate(frame, interaction, operation.input, request.message)
        store(frame, interaction, request.message)
    except ProcessFault as fault:
        return fault
    return None


def describe(frame: ScopeFrame, interaction: Interaction) -> str:
    text = f"the message {interaction.link.name}.{interaction.operation.name}"
    for correlation in interaction.correlations:
        if (slot := frame.slots.get(correlation.set)) and slot.value is not None:
            text += f" with {correlation.set.name} {show(slot.value)}"
    return text


def _first_of(
    frame: ScopeFrame, activity: Receive | Pick, messages: Sequence[Interaction], delays: Sequence[float]
) -> Generator[None, Any, int]:
    """Wait for a message or an alarm, and return its position among them all."""
    instance = frame.instance
    task, router = instance.loop.current, instance.session.router
    if not activity.create_instance:
        _require_initiated(frame, messages)

    def take(position: int, delivery: Delivery) -> None:
        task.resume(accept(frame, messages[position], delivery, activity.ref) or position)

    def release() -> None:
        for route in routes:
            router.disable(route)
        if timer:
            timer.cancel()

    starts = activity.create_instance
    routes = [
        InboundRoute(
            frame, message, starts, functools.partial(take, position), task.resume, conversation_of(frame, message)
        )
        for position, message in enumerate(messages)
    ]
    for route in routes:
        router.enable(route)
    what = " or ".join([describe(frame, message) for message in messages])
    timer = None
    if delays:
        timer = instance.scheduler.later(min(delays), lambda: task.resume(len(messages) + delays.index(min(delays))))
        what += f" or its alarm after {min(delays):g}s"
    task.block(InstanceWait(activity.ref, what), release)
    position: int = yield
    return position


def _require_initiated(frame: ScopeFrame, messages: Sequence[Interaction]) -> None:
    """With no other branch to initiate the set, no message could ever fit."""
    instance = frame.instance
    for message in messages:
        for correlation in message.correlations:
            is_lacking = correlation.initiate == "no" and frame.slots[correlation.set].value is None
            if is_lacking and (
                len(instance.loop.tasks) == 1 or correlation.set not in instance.program.process.initiated
            ):
                raise violation(correlation.set.name, "is used before it is initiated")


def _request_key(frame: ScopeFrame, interaction: Interaction) -> tuple[ValueSlot, ValueSlot, str]:
    exchange = frame.slots[interaction.exchange or DEFAULT_EXCHANGE]
    return frame.slots[interaction.link], exchange, interaction.operation.name


def _answers(reply: Interaction, request: OpenRequest) -> bool:
    return (request.link, request.delivery.request.operation.name) == (reply.link.name, reply.operation.name)
