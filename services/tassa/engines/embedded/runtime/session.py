"""The instances of one case, on one scheduler."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tassa import limits
from tassa.bpel.composition import Composition
from tassa.bpel.model.declarations import BpelExpression
from tassa.contracts.messages.model import Accepted, Answer, Failure, Outcome
from tassa.engines.embedded.runtime.frames import ScopeFrame
from tassa.engines.embedded.runtime.instance import Delivery, EmbeddedInstance
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.routing import Router
from tassa.engines.protocol import InstanceWait, Partners, Request, TooManyActivities, VariableValue
from tassa.engines.scheduler import Scheduler
from tassa.errors import Place
from tassa.events.trace import Emit, State, VariableWritten
from tassa.xml.nodes import serialize, text_of

_UNCLAIMED_SECONDS = 3600


class ActivityBudget:
    """How many more activities may run."""

    __slots__ = ("left", "total")

    def __init__(self, total: int) -> None:
        self.total = self.left = total

    def exhausted(self, place: Place) -> TooManyActivities:
        problem = f"the case is past the limit of {self.total:,} executed activities, and {TooManyActivities.SIGN}"
        return TooManyActivities(f"{problem}; mend the loop, or raise {limits.ACTIVITIES.setting}", place)


class EmbeddedSession:
    """The embedded engine's state for one case: its instances, and the messages on their way to them."""

    stalled = False
    #: Is shown each condition just before it is evaluated.
    watch: Callable[[BpelExpression, ScopeFrame], None] | None = None

    def __init__(
        self,
        composition: Composition,
        programs: Mapping[str, Program],
        scheduler: Scheduler,
        partners: Partners,
        emit: Emit,
        partner_timeout: float,
        max_activities: int,
        serving: bool,
    ) -> None:
        self.composition = composition
        self.scheduler = scheduler
        self.partners = partners
        self.emit = emit
        self.partner_timeout = partner_timeout
        self.message_bytes = limits.MESSAGE_BYTES.value
        self.router = Router()
        #: What functions keep for the length of the case.
        self.case_data: dict[object, Any] = {}
        self.token = f"urn:tassa:session:{int(scheduler.epoch * 1e6):x}"
        self._programs = programs
        self._serving = serving
        self._budget = ActivityBudget(max_activities)
        self._instances: dict[int, EmbeddedInstance] = {}
        self._created = 0
        self._arrivals: deque[Delivery] = deque()
        self._deliveries: list[Delivery] = []

    def budget(self) -> ActivityBudget:
        return ActivityBudget(self._budget.total) if self._serving else self._budget

    def send(self, request: Request, answer: Answer) -> Delivery:
        delivery = Delivery(request, answer)
        self._arrivals.append(delivery)
        if not self._serving:
            self._deliveries.append(delivery)
        # Each action takes the oldest message, so the seed never reorders what one sender sent.
        self.scheduler.soon(self._dispatch)
        return delivery

    def sync(self) -> None:
        self.scheduler.settle()

    def state(self, instance: int) -> State:
        return self._instances[instance].state

    def waits(self, instance: int) -> Sequence[InstanceWait]:
        return [task.wait for task in self._instances[instance].loop.tasks if task.wait]

    def variables(self, instance: int) -> Sequence[VariableValue]:
        written = self._instances[instance].written
        return [VariableValue(variable, cell.parts) for variable, cell in written.items() if cell.parts]

    def close(self) -> None:
        now = self.scheduler.now
        for number, instance in self._instances.items():
            for variable, cell in instance.written.items():
                value = ""
                for part in cell.parts.values():
                    value += text_of(part) if variable.type and not len(part) else serialize(part)
                self.emit(VariableWritten(now, number, variable.scope, variable.name, value))
            instance.close()
        for delivery in self._deliveries:  # a sender keeps its delivery, whose answer refers to the sender
            delivery.answer = _unheard
        self._instances.clear()
        self._arrivals.clear()
        self._deliveries.clear()

    def ended(self, instance: EmbeddedInstance) -> None:
        self.router.forget(instance)
        if self._serving:
            del self._instances[instance.id]

    def _dispatch(self) -> None:
        if not self._arrivals:
            return
        delivery = self._arrivals.popleft()
        request = delivery.request
        program = self._programs[request.process]
        if not program.receives(request):
            delivery.answer(
                Failure("unreachable", f"no activity of {request.process} receives '{request.operation.name}'")
            )
            return
        if request.operation.output is None and program.accepts_at_end:
            delivery.awaits_end = True
        elif request.operation.output is None:
            delivery.answer(Accepted())
        if self.router.deliver(program, delivery):
            return
        if program.starts_with(request):
            self._created += 1
            self._instances[self._created] = EmbeddedInstance(self, program, self._created)
            self._instances[self._created].start(delivery)
            return
        self.router.keep(delivery)
        if seconds := program.behaviour.request_life_span(program.process.root):
            self.scheduler.later(seconds, lambda: self.router.expire(delivery, seconds))
        if self._serving:
            self.scheduler.later(_UNCLAIMED_SECONDS, lambda: self.router.drop(delivery))


def _unheard(outcome: Outcome) -> None:
    """The answer to a message of a session that has closed."""
