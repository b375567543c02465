"""Event handlers, which are enabled while a scope's own activity runs (WS-BPEL 2.0 §12.7)."""

import functools
from collections.abc import Callable
from typing import TypeAlias

from tassa.bpel.model.activities import OnMessage, Scope
from tassa.bpel.model.thrown import ProcessFault
from tassa.engines.embedded.activities.alarm_handlers import CompiledAlarm, ScopeAlarm
from tassa.engines.embedded.activities.inbound import accept, describe
from tassa.engines.embedded.runtime.frames import ScopeFrame, Step
from tassa.engines.embedded.runtime.instance import Delivery, EmbeddedInstance
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.routing import InboundRoute
from tassa.engines.embedded.runtime.tasks import Run, TaskGroup, Terminated
from tassa.engines.protocol import OUTLASTED_SCOPE, InstanceWait

#: Waits for events until it is terminated, and starts each one's handler in the group.
Listen: TypeAlias = Callable[[ScopeFrame, TaskGroup], Run]
#: Compiles the scope of an onEvent in two steps: making its frame, and running in it once the message is stored there.
CompileScope: TypeAlias = Callable[[Scope, Program], tuple[Callable[[ScopeFrame], ScopeFrame], Step]]


def with_event_handlers(scope: Scope, body: Step, program: Program, compile_scope: CompileScope) -> Step:
    on_events = [_on_event(handler, program, compile_scope) for handler in scope.events]
    on_alarms = [CompiledAlarm(handler, program) for handler in scope.alarms]

    def listen(listener: Callable[[], Run], instance: EmbeddedInstance) -> Run:
        if instance.first:
            yield from instance.loop.wait_among(instance.awaiting_first, None)
        yield from listener()

    def step(frame: ScopeFrame) -> Run:
        instance, group = frame.instance, TaskGroup(frame.instance.loop)
        events: list[Callable[[], Run]] = [functools.partial(each, frame, group) for each in on_events]
        alarms = [ScopeAlarm(each, frame, group) for each in on_alarms]
        listening = [group.spawn(listen(each, instance)) for each in events + [each.listen for each in alarms]]

        def set_alarms() -> None:
            for each in () if instance.first else alarms:
                each.set()

        def main() -> Run:
            set_alarms()
            yield from body(frame)
            set_alarms()  # a scope that takes the first message may end without ever giving another task a turn
            for task in listening:
                task.terminate()
            for each in alarms:
                each.is_disabled = True

        group.spawn(main())
        try:
            yield from group.join()
        except (ProcessFault, Terminated):
            if not any(each.hangs_scope for each in alarms):
                raise
        if any(each.hangs_scope for each in alarms):
            instance.loop.current.shields += 1  # not even a fault in a parallel branch ends the scope now
            yield from instance.loop.wait_among([], InstanceWait(scope.ref, OUTLASTED_SCOPE))

    return step


def _on_event(handler: OnMessage, program: Program, compile_scope: CompileScope) -> Listen:
    assert isinstance(handler.body, Scope)
    (enter, run), ref = compile_scope(handler.body, program), handler.body.ref

    def listen(outer: ScopeFrame, group: TaskGroup) -> Run:
        task, router = outer.instance.loop.current, outer.instance.session.router

        def take(delivery: Delivery) -> None:
            frame = enter(outer)
            if fault := accept(frame, handler.message, delivery, ref):
                task.resume(fault)
            else:
                group.spawn(run(frame))

        route = InboundRoute(outer, handler.message, False, take, task.resume)
        router.enable(route)
        task.block(InstanceWait(ref, describe(outer, handler.message), "branch"), lambda: router.disable(route))
        yield

    return listen
