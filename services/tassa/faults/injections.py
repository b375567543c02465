"""The faults that can be injected into a call, and their order: what reaches the partner, what comes back, and when."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from msgspec import Struct

from tassa.contracts.message_shape import MessageShape
from tassa.contracts.messages import Answer, Failure, Fault, Message, Outcome
from tassa.faults.damage import with_noise, without_field

UNDECLARED = Fault("{urn:tassa:faults}undeclared", None, "injected by TASSA")
INTERRUPTED = Failure("interrupted", "the connection was closed with no answer (injected by TASSA)")

Later: TypeAlias = Callable[[float, Callable[[], None]], object]
Forward: TypeAlias = Callable[[Message, Answer], None]


class Injection(Struct, frozen=True):
    """`wait` is in seconds and `noise` in percent. `drop` is a field's path, such as `offer.price`.

    `nth` limits it to that execution of the invoke within an instance, counted from 1.
    """

    wait: float = 0.0
    noise: float = 0.0
    replace: bool = False
    drop: str | None = None
    interrupt: bool = False
    fault: Fault | None = None
    nth: int | None = None

    @property
    def damages(self) -> bool:
        return bool(self.noise or self.replace or self.drop)


def delay(injections: Sequence[Injection]) -> float:
    return sum(each.wait for each in injections)


def refusal(injections: Sequence[Injection]) -> Fault | Failure | None:
    """What answers in the partner's place, which then never gets the request. The last injection decides."""
    refusals = (INTERRUPTED if each.interrupt else each.fault for each in reversed(injections))
    return next(filter(None, refusals), None)


def noise_of(injections: Sequence[Injection]) -> float:
    return min(100.0, sum(each.noise for each in injections))


def altered(message: Message, injections: Sequence[Injection], random: Random, shape: MessageShape) -> Message:
    """With its values replaced and its fields dropped, but no noise yet."""
    for each in injections:
        if each.replace:
            message = shape.randomized(message, random)
        if each.drop:
            message = without_field(message, each.drop)
    return message


def damaged(
    message: Message, injections: Sequence[Injection], random: Random, shape: MessageShape
) -> Message | Failure:
    message, noise = altered(message, injections, random, shape), noise_of(injections)
    return with_noise(message, noise, random) if noise else message


class Interception(Struct, frozen=True):
    """One call under faults. They strike its reply, or the request where that is all there is; `shape` is of that."""

    injections: Sequence[Injection]
    random: Random
    shape: MessageShape
    one_way: bool
    later: Later

    def call(self, request: Message, forward: Forward, answer: Answer) -> None:
        if refused := refusal(self.injections):
            self._delayed(lambda: answer(refused))
        elif self.one_way:
            sent = damaged(request, self.injections, self.random, self.shape)
            self._delayed(lambda: forward(sent, answer) if isinstance(sent, Message) else answer(sent))
        else:
            forward(request, lambda outcome: self._delayed(lambda: answer(self._reply(outcome))))

    def _reply(self, outcome: Outcome) -> Outcome:
        """The partner's own faults and failures pass through untouched."""
        return damaged(outcome, self.injections, self.random, self.shape) if isinstance(outcome, Message) else outcome

    def _delayed(self, action: Callable[[], None]) -> None:
        if seconds := delay(self.injections):
            self.later(seconds, action)
        else:
            action()
