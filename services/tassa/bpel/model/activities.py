"""The activities of a process, with every name resolved. `element` is the XML that each was read from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec import Struct

from tassa.bpel.gaps import Gap
from tassa.bpel.model.declarations import (
    BpelExpression,
    Copy,
    Correlation,
    CorrelationSet,
    Link,
    MessageExchange,
    PartnerLink,
    Variable,
)
from tassa.bpel.model.extras import Effect, MessageExtras
from tassa.contracts.wsdl.model import Operation
from tassa.errors import Place
from tassa.events.trace import ActivityRef, BranchRef
from tassa.xml.parser import Element


class ProcessNode(Struct, frozen=True, eq=False):
    """A part of a process, which is equal only to itself."""


class LinkSource(ProcessNode, frozen=True):
    """A link that leaves an activity. `branches` are those for true and for false, where there is a condition."""

    link: Link
    condition: BpelExpression | None
    branches: tuple[BranchRef | None, BranchRef | None]


class Activity(ProcessNode, frozen=True, kw_only=True):
    """What every activity has. `ref` is None for one that a template added.

    An activity with `gaps` ends its case in an error. `unsupported` names the first, if a template can stand in for it.
    """

    ref: ActivityRef | None
    name: str | None
    element: Element
    place: Place
    targets: tuple[Link, ...] = ()
    join: BpelExpression | None = None
    sources: tuple[LinkSource, ...] = ()
    suppress_join_failure: bool = False
    gaps: tuple[Gap, ...] = ()
    unsupported: str | None = None

    @property
    def children(self) -> tuple[Activity, ...]:
        return ()

    def walk(self) -> Iterator[Activity]:
        """This activity and all within it, handlers included."""
        pending = [self]
        while pending:
            activity = pending.pop()
            yield activity
            pending.extend(reversed(activity.children))

    def leaving_links(self) -> set[Link]:
        """The links that start at or within this activity and are declared outside it."""
        declared = {link for each in self.walk() if isinstance(each, Flow) for link in each.links}
        return {source.link for each in self.walk() for source in each.sources} - declared


class Interaction(ProcessNode, frozen=True):
    """One message that comes in or goes out. It lies in `variable`, or part by part in `parts`.

    A message of one part may instead lie child by child in `fields`, which are by qualified name.
    """

    link: PartnerLink
    operation: Operation
    variable: Variable | None
    parts: Mapping[str, Variable]
    correlations: tuple[Correlation, ...]
    exchange: MessageExchange | None = None
    fields: Mapping[str, Variable] = {}
    extras: MessageExtras | None = None


class Alarm(ProcessNode, frozen=True):
    """When a <wait> ends or an <onAlarm> goes off."""

    duration: BpelExpression | None
    deadline: BpelExpression | None
    every: BpelExpression | None = None


class Catch(ProcessNode, frozen=True):
    """A fault handler. One with neither `fault` nor `variable` is the catchAll."""

    fault: str | None
    variable: Variable | None
    body: Activity
    element: Element


class Arm(ProcessNode, frozen=True):
    """One arm of an <if>. The last is the else: it has no condition, and no body where the process gives none."""

    condition: BpelExpression | None
    body: Activity | None
    branch: BranchRef | None


class OnMessage(ProcessNode, frozen=True):
    """An arm of a pick, or an onEvent, whose body is then a `Scope` that also holds the message's variables."""

    message: Interaction
    body: Activity
    element: Element
    branch: BranchRef | None = None


class OnAlarm(ProcessNode, frozen=True):
    """An <onAlarm> of a pick or of an event handler."""

    alarm: Alarm
    body: Activity
    element: Element
    branch: BranchRef | None = None


class Recovery(Struct, frozen=True):
    """What an invoke does when its partner fails: how often it tries again, and whether it then throws a fault."""

    fault_on_failure: bool = False
    retries: int = 0
    delay: float = 0.0


class Empty(Activity, frozen=True, kw_only=True):
    """An <empty>."""


class Extension(Activity, frozen=True, kw_only=True):
    """A vendor's activity. One with no `effect` is not run."""

    effect: Effect | None = None


class Exit(Activity, frozen=True, kw_only=True):
    """An <exit>."""


class Rethrow(Activity, frozen=True, kw_only=True):
    """A <rethrow>."""


class Throw(Activity, frozen=True, kw_only=True):
    """A <throw>."""

    fault: str
    variable: Variable | None


class Compensate(Activity, frozen=True, kw_only=True):
    """A <compensate> or, with a `target`, a <compensateScope>."""

    target: str | None


class Validate(Activity, frozen=True, kw_only=True):
    """A <validate>."""

    variables: tuple[Variable, ...]


class Wait(Activity, frozen=True, kw_only=True):
    """A <wait>."""

    alarm: Alarm


class Assign(Activity, frozen=True, kw_only=True):
    """An <assign>."""

    copies: tuple[Copy, ...]
    validate: bool


class Receive(Activity, frozen=True, kw_only=True):
    """A <receive>."""

    message: Interaction
    create_instance: bool


class Reply(Activity, frozen=True, kw_only=True):
    """A <reply>."""

    message: Interaction
    fault: str | None


class Invoke(Activity, frozen=True, kw_only=True):
    """An <invoke>. `partner` is the name of the link in the original process, which a template may have replaced."""

    request: Interaction
    response: Interaction | None
    partner: str
    recovery: Recovery | None = None
    catches: tuple[Catch, ...] = ()
    compensation: Activity | None = None
    exit_on_standard_fault: bool = False

    @property
    def children(self) -> tuple[Activity, ...]:
        return (*(catch.body for catch in self.catches), *filter(None, [self.compensation]))


class Sequence(Activity, frozen=True, kw_only=True):
    """A <sequence>."""

    activities: tuple[Activity, ...]

    @property
    def children(self) -> tuple[Activity, ...]:
        return self.activities

    def links_from_last(self) -> set[Link]:
        """The links that leave its last activity."""
        return self.activities[-1].leaving_links() if self.activities else set()


class Flow(Activity, frozen=True, kw_only=True):
    """A <flow>."""

    activities: tuple[Activity, ...]
    links: tuple[Link, ...]

    @property
    def children(self) -> tuple[Activity, ...]:
        return self.activities


class If(Activity, frozen=True, kw_only=True):
    """An <if>."""

    arms: tuple[Arm, ...]

    @property
    def children(self) -> tuple[Activity, ...]:
        return tuple(arm.body for arm in self.arms if arm.body)


class Loop(Activity, frozen=True, kw_only=True):
    """A <while> or a <repeatUntil>. `again` is the branch into the body, and `done` the one out of the loop."""

    condition: BpelExpression
    body: Activity
    again: BranchRef | None
    done: BranchRef | None

    @property
    def children(self) -> tuple[Activity, ...]:
        return (self.body,)


class While(Loop, frozen=True, kw_only=True):
    """A <while>."""


class RepeatUntil(Loop, frozen=True, kw_only=True):
    """A <repeatUntil>."""


class Pick(Activity, frozen=True, kw_only=True):
    """A <pick>."""

    messages: tuple[OnMessage, ...]
    alarms: tuple[OnAlarm, ...]
    create_instance: bool

    @property
    def children(self) -> tuple[Activity, ...]:
        return (*(arm.body for arm in self.messages), *(arm.body for arm in self.alarms))


class Scope(Activity, frozen=True, kw_only=True):
    """A scope, or the process itself. `initial` copies the variables' initial values."""

    body: Activity
    variables: tuple[Variable, ...] = ()
    initial: tuple[Copy, ...] = ()
    partner_links: tuple[PartnerLink, ...] = ()
    correlation_sets: tuple[CorrelationSet, ...] = ()
    exchanges: tuple[MessageExchange, ...] = ()
    catches: tuple[Catch, ...] = ()
    compensation: Activity | None = None
    termination: Activity | None = None
    events: tuple[OnMessage, ...] = ()
    alarms: tuple[OnAlarm, ...] = ()
    isolated: bool = False
    exit_on_standard_fault: bool = False

    @property
    def children(self) -> tuple[Activity, ...]:
        return (
            self.body,
            *(handler.body for handler in self.events),
            *(handler.body for handler in self.alarms),
            *(catch.body for catch in self.catches),
            *filter(None, [self.compensation, self.termination]),
        )


class ForEach(Activity, frozen=True, kw_only=True):
    """A <forEach>. `counter` is among the variables of `body`. `branches` is the completion condition."""

    counter: Variable
    start: BpelExpression
    final: BpelExpression
    parallel: bool
    branches: BpelExpression | None
    successful_only: bool
    body: Scope

    @staticmethod
    def is_count(number: float) -> bool:
        """Whether a number is an xsd:unsignedInt, as the counter values and `branches` must be."""
        return number.is_integer() and 0 <= number < 2**32

    @property
    def children(self) -> tuple[Activity, ...]:
        return (self.body,)
