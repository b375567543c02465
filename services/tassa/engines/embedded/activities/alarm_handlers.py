"""The alarms among a scope's event handlers (WS-BPEL 2.0 §12.7.2)."""

from tassa.bpel.model.activities import OnAlarm
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.engines.embedded.activities.basic import compile_delay, compile_seconds
from tassa.engines.embedded.runtime.frames import ScopeFrame
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, Task, TaskGroup, Terminated, resume_all
from tassa.engines.protocol import InstanceWait


class CompiledAlarm:
    """An `<onAlarm>` of a scope, ready to run."""

    def __init__(self, handler: OnAlarm, program: Program) -> None:
        self.ref = handler.body.ref
        self.body = program.step(handler.body)
        self.delay = compile_delay(handler.alarm, program)
        self.every = compile_seconds(handler.alarm.every, program) if handler.alarm.every else None
        self.behaviour = program.behaviour


class ScopeAlarm:
    """An alarm in one run of its scope. Its handlers run as tasks of `group`."""

    def __init__(self, alarm: CompiledAlarm, frame: ScopeFrame, group: TaskGroup) -> None:
        self._alarm = alarm
        self._frame = frame
        self._group = group
        self._is_set = False
        self._first_delay: float | None = None
        self._interval: float | None = None
        self._awaiting_handler: list[Task] = []
        self._running_handlers = 0
        #: Whether the scope's own activity has completed.
        self.is_disabled = False
        #: See `EngineBehaviour.outlasting_alarm_hangs`.
        self.hangs_scope = False

    def set(self) -> None:
        """Reads the time, once. An alarm that is already due goes off now, however soon its scope ends."""
        if self._is_set:
            return
        self._is_set = True
        self._first_delay, self._interval = self._alarm.delay(self._frame), self._read_interval()
        if self._first_delay <= 0 and not self._alarm.behaviour.late_due_alarms:
            self._start_handler()
            self._first_delay = None

    def listen(self) -> Run:
        """Starts a handler each time that the alarm goes off."""
        self.set()
        loop = self._frame.instance.loop
        if self._first_delay is not None:
            yield from self._go_off_after(self._first_delay)
        while self._interval is not None:
            if self._alarm.behaviour.repeats_after_handler:
                if self._running_handlers:
                    yield from loop.wait_among(self._awaiting_handler, None)
                self._interval = self._read_interval()
                assert self._interval is not None
            yield from self._go_off_after(self._interval)

    def _read_interval(self) -> float | None:
        interval = self._alarm.every(self._frame) if self._alarm.every else None
        if interval is not None and interval <= 0:
            raise standard_fault("invalidExpressionValue", "<repeatEvery> must be longer than zero")
        return interval

    def _go_off_after(self, seconds: float) -> Run:
        wait = InstanceWait(self._alarm.ref, f"its alarm after {seconds:g}s")
        yield from self._frame.instance.loop.sleep(seconds, wait)
        self._start_handler()

    def _start_handler(self) -> None:
        self._running_handlers += 1
        self._group.spawn(self._handle())

    def _handle(self) -> Run:
        behaviour, scheduler = self._alarm.behaviour, self._frame.instance.scheduler
        started, is_late = scheduler.now, False
        try:
            yield from self._alarm.body(self._frame)
            is_late = self.is_disabled
        except Terminated:
            is_late = True
        except ProcessFault:
            if self.is_disabled or not (self._alarm.every and behaviour.drops_repeating_alarm_fault):
                raise
        # A handler that takes no time may end before the server looks at anything else.
        self.hangs_scope |= behaviour.outlasting_alarm_hangs and is_late and scheduler.now > started
        self._running_handlers -= 1
        resume_all(self._awaiting_handler)
