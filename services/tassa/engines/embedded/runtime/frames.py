"""The state of one execution of a scope: a slot for each thing that it declares, and those of the scopes around it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from tassa.bpel.model.declarations import WHOLE, Link, Variable
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.contracts.messages.model import AllProperties
from tassa.engines.embedded.runtime.tasks import Run, Task
from tassa.xml.nodes import local_name
from tassa.xml.parser import Element

if TYPE_CHECKING:
    from tassa.engines.embedded.runtime.instance import EmbeddedInstance

#: The key of the message exchange that an activity uses when it names none.
DEFAULT_EXCHANGE = object()
_NO_LINKS: Mapping[Link, LinkSlot] = {}
NO_PROPERTIES = AllProperties()
#: The names of the elements on the way from a value's root to one within it.
TagPath: TypeAlias = tuple[str, ...]


class VariableCell:
    """A variable's value. Its trees are shared with messages and literals, and copied on the first write into them."""

    __slots__ = ("headers", "initialised", "owned", "parts", "properties", "unmeasured", "variable")

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.parts: dict[str, Element] = {}
        self.headers: dict[str, Element] = {}
        #: What lies beside its message, where the dialect keeps that. It is replaced, never changed.
        self.properties: Mapping[str, str | None] = NO_PROPERTIES
        #: The parts whose trees nothing else refers to.
        self.owned: set[str] = set()
        #: The parts that the engine initialised, each with the elements in it that were given whole since.
        self.initialised: Mapping[str, frozenset[TagPath]] = {}
        #: About how many bytes were copied into it since its size was last measured.
        self.unmeasured = 0

    def read(self, part: str) -> Element:
        if part not in self.parts:
            raise self.uninitialized(part)
        return self.parts[part]

    def replace(self, parts: dict[str, Element], headers: dict[str, Element]) -> None:
        self.parts, self.headers = parts, headers
        self.owned.clear()

    def share(self) -> Mapping[str, Element]:
        self.owned.clear()
        return dict(self.parts)

    def uninitialized(self, part: str = WHOLE) -> ProcessFault:
        name = f"{self.variable.name}.{part}" if part else self.variable.name
        return standard_fault("uninitializedVariable", f"${name} is read before anything was written to it")


class ValueSlot:
    """A partner link's assigned address, a correlation set's values, or just the identity of a message exchange."""

    __slots__ = ("frame", "value")

    def __init__(self, frame: ScopeFrame) -> None:
        self.frame = frame
        self.value: Any = None


class LinkSlot:
    """The status of a link in one execution of its flow, and the tasks that wait for it.

    The other fields are for `lost_links.py`.
    """

    __slots__ = ("created_in", "has_second_status", "is_lost", "joined", "status", "waiting")

    def __init__(self, created_in: int) -> None:
        self.status: bool | None = None
        self.waiting: list[Task] = []
        #: `TaskLoop.runs` when the flow began.
        self.created_in = created_in
        #: All the links of its target, once that has been reached.
        self.joined: list[LinkSlot] = []
        self.has_second_status = self.is_lost = False


class Installed(Struct):
    """A completed scope that can be compensated. Its frame is the snapshot (WS-BPEL 2.0 §12.4.2)."""

    name: str | None
    order: int
    compensate: Callable[[ScopeFrame], Run]


class ScopeFrame:
    """One execution of a scope or a handler: the values of all that is declared in it and around it."""

    __slots__ = (
        "exits_on_fault",
        "fault",
        "handled",
        "installed",
        "instance",
        "isolation",
        "linked_at",
        "links",
        "parent",
        "slots",
        "succeeded",
    )

    def __init__(self, instance: EmbeddedInstance, parent: ScopeFrame | None) -> None:
        self.instance = instance
        self.parent = parent
        self.slots: dict[object, Any] = dict(parent.slots) if parent else {}
        #: Those that the frame's own flow declares. They are not among the slots, which every scope within would copy.
        self.links: Mapping[Link, LinkSlot] = _NO_LINKS
        #: Where the scopes that complete within this frame are installed.
        self.installed: list[Installed] = []
        #: Within a handler: what its <compensate> acts on, and the fault that its <rethrow> throws.
        self.handled: list[Installed] = parent.handled if parent else []
        self.fault: ProcessFault | None = parent.fault if parent else None
        self.exits_on_fault: bool = parent.exits_on_fault if parent else False
        #: Within an isolated scope: the statuses of links that leave it, which show only once it ends.
        self.isolation: Isolation | None = parent.isolation if parent else None
        #: When a link first left this frame, on the instance's counter.
        self.linked_at: int | None = None
        self.succeeded = False

    def link(self, link: Link) -> LinkSlot:
        frame = self
        while link not in frame.links and frame.parent:
            frame = frame.parent
        return frame.links[link]

    def within(self, other: ScopeFrame) -> bool:
        frame: ScopeFrame | None = self
        while frame and frame is not other:
            frame = frame.parent
        return frame is other

    def write(self, variable: Variable, parts: Mapping[str, Element], headers: tuple[Element, ...] = ()) -> None:
        cell: VariableCell = self.slots[variable]
        cell.initialised = {}
        cell.replace(dict(parts), {local_name(str(header.tag)): header for header in headers})
        self.instance.written[variable] = cell


class Isolation(Struct, eq=False):
    """An isolated scope's hold on the variables and partner links that it uses."""

    uses: tuple[object, ...]
    leaving: frozenset[object]
    withheld: list[tuple[LinkSlot, bool]]


#: A compiled activity. One that cannot block does its work at once and returns None.
Perform: TypeAlias = Callable[[ScopeFrame], Run | None]
#: A compiled activity with its links and events around it.
Step: TypeAlias = Callable[[ScopeFrame], Run]
