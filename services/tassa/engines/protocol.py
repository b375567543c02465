"""What the runner asks of an engine. Every method is called, and every callback made, on the scheduler's thread.

An engine routes nothing itself: each invoke goes to `Partners`, which may hand it back to the session as a request
for another process. An engine that reaches something that it does not run raises `ToolError` out of the scheduler.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from tassa.bpel.composition import Composition
from tassa.bpel.model.declarations import Variable
from tassa.contracts.messages.model import Answer, Message
from tassa.contracts.wsdl.model import Operation
from tassa.engines.scheduler import Scheduler, Timer
from tassa.errors import ToolError
from tassa.events.trace import ActivityRef, Emit, State
from tassa.xml.parser import Element


class TooManyActivities(ToolError):
    """The process is probably in an endless loop."""

    #: Words of its message, by which a case's reason is known to be this error.
    SIGN = "may be in an endless loop"


class AmbiguousLink(ToolError):
    """A request names no partner link, and an instance waits for its operation on several."""

    def __init__(self, request: "Request", links: Sequence[str], instance: int) -> None:
        process, operation = request.process, request.operation.name
        problem = f"{process} waits for '{operation}' on {' and '.join(sorted(links))}, and the message names no link"
        super().__init__(f"{problem}; send it as a `callback`, or to {process}.{min(links)}.{operation} or its like")
        self.instance = instance


class Peer(Struct, frozen=True):
    """The sender of a request, for a callback to find. The engine keeps it, and reads only `address`."""

    address: str | None = None
    session: str | None = None
    context: object = None


class Request(Struct, frozen=True):
    """A message for a process. With `link` None, it is for the one partner link on which an instance waits for it.

    `session` is the `PartnerCall.session` that this message answers: it picks the instance where no correlation does.
    `is_abandoned` is that of the `PartnerCall` that it comes from.
    """

    process: str
    link: str | None
    operation: Operation
    message: Message
    session: str | None = None
    sender: Peer | None = None
    is_abandoned: Callable[[], bool] = lambda: False


class PartnerCall(Struct, frozen=True):
    """An invoke. `link` is the partner link of the original process, even where a template re-addressed the invoke.

    `address` is None unless the process assigned one to the link. `peer` is whoever last called the instance on `link`.
    `is_abandoned` tells whether the invoke has been terminated before its answer came.
    """

    process: str
    instance: int
    activity: ActivityRef | None
    link: str
    operation: Operation
    message: Message
    session: str
    address: str | None = None
    peer: Peer | None = None
    is_abandoned: Callable[[], bool] = lambda: False


Partners: TypeAlias = Callable[[PartnerCall, Answer], None]


class Exchange(Protocol):
    @property
    def instance(self) -> int | None:
        """The instance that took the request, or None while none has."""


#: What ends a wait: something from outside the instance, a timer, or the progress of another of its branches. An event
#: handler's wait is of the last kind, since it ends with its scope whether or not a message comes.
Needs: TypeAlias = Literal["message", "time", "branch"]


class InstanceWait(Struct, frozen=True):
    """Where an instance is blocked. `what` completes "waiting for …". ODE's waits have no `timer`."""

    activity: ActivityRef | None
    what: str
    needs: Needs = "message"
    timer: Timer | None = None
    #: The project itself asks for a person to step in here.
    is_intended: bool = False


#: The `what` of a scope that hangs. See `EngineBehaviour.outlasting_alarm_hangs`.
OUTLASTED_SCOPE = "its end, which never comes on ODE once an alarm's handler has outlasted the scope's activity"


class VariableValue(Struct, frozen=True):
    """The last written value. A variable that is not a message has one part, named "", even for a simple value."""

    variable: Variable
    parts: Mapping[str, Element]


class Session(Protocol):
    """The instances of one case, or of one shared set."""

    def send(self, request: Request, answer: Answer) -> Exchange:
        """`answer` is called at most once. A one-way request is `Accepted` at once, and waits for its receive."""

    @property
    def stalled(self) -> bool:
        """In real time: whether the engine knows that nothing more will come, as after an invoke was parked."""

    def sync(self) -> None:
        """Let instances run until they block, and emit every event up to now."""

    def state(self, instance: int) -> State: ...

    def waits(self, instance: int) -> Sequence[InstanceWait]: ...

    def variables(self, instance: int) -> Sequence[VariableValue]:
        """Those that have been written, in ended scopes and instances too. Valid until the scheduler runs again."""

    def close(self) -> None:
        """Emit `VariableWritten` for every instance, and drop them."""


class Deployment(Protocol):
    def open(self, scheduler: Scheduler, partners: Partners, emit: Emit, partner_timeout: float) -> Session: ...

    def close(self) -> None: ...


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def real_time(self) -> bool:
        """Whether its sessions need a scheduler in real time."""

    def deploy(self, variant: Composition) -> Deployment: ...

    def close(self) -> None: ...
