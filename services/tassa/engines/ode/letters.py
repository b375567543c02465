"""The messages that pass between the runner and ODE, until the trace shows which activity each belongs to."""

import threading
from dataclasses import dataclass, field

from tassa.bpel.activities import Invoke, Reply
from tassa.contracts.messages import Answer, Message, Outcome
from tassa.engines.protocol import Request


@dataclass(eq=False)
class Letter:
    """A request to a process. `outcome` is set on another thread, and `arrived` says when."""

    request: Request
    link: str
    answer: Answer
    instance: int | None = None
    taken: bool = False
    reply: Reply | None = None
    answered: bool = False
    outcome: Outcome | None = None
    arrived: threading.Event = field(default_factory=threading.Event)


@dataclass(eq=False)
class Call:
    """A request from a process. `session` is the one by which ODE routes a callback that has no correlation."""

    process: str
    link: str
    operation: str
    message: Message
    address: str | None
    session: str | None
    answer: Answer


@dataclass(eq=False)
class Invocation:
    """One execution of an invoke. `calls` counts its tries, and `outcome` is the runner's answer to the last."""

    activity: Invoke
    running: bool = True
    completed: bool = False
    parked: str | None = None
    calls: int = 0
    outcome: Outcome | None = None

    @property
    def due(self) -> bool:
        """Whether ODE has sent its first request, and the runner has not had it yet."""
        waiting = self.running and not self.parked
        return not self.calls and (waiting if self.activity.request.operation.output else self.completed)
