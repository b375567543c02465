"""A compiled process: what all its instances share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tassa.bpel.behaviour import EngineBehaviour
from tassa.bpel.model.activities import Activity, Flow, Interaction, Sequence
from tassa.bpel.model.declarations import CorrelationSet, Link
from tassa.bpel.model.process import Process
from tassa.bpel.namespaces import bpel
from tassa.contracts.wsdl.model import Operation
from tassa.engines.embedded.runtime.properties import PropertyAliases
from tassa.engines.protocol import Request

if TYPE_CHECKING:
    from collections.abc import Callable

    from tassa.engines.embedded.runtime.frames import Step


class Program:
    """A compiled process. `run` runs one instance of it.

    `base` is the program of the process's base, which compiles the activities that the two share. It may also be
    one of the same process, and then compiles all.
    """

    run: Step

    def __init__(
        self,
        process: Process,
        compile_step: Callable[[Activity, Program], Step],
        behaviour: EngineBehaviour,
        base: Program | None = None,
    ) -> None:
        self._base = base
        self._steps: dict[Activity, Step] = {}
        self.process = process
        self.dialect = process.dialect
        self.behaviour = behaviour
        self.checks_variable_data = self.behaviour.variable_data_is_one_node(process.catalog.files)
        self.schemas = process.contracts.schemas
        #: What is compiled only when it is first needed, by the part of the process that it was compiled from.
        self.compiled: dict[object, Any] = {}
        self.properties = PropertyAliases(process.contracts, behaviour)
        self.accepts_at_end = behaviour.accepts_at_end(process.root)
        self._compile_step = compile_step
        self._inbound = _addresses(process.inbound)
        self._starts = _addresses(process.starts)
        self._sets: dict[tuple[str, str], dict[CorrelationSet, None]] = {}
        for message in process.inbound:
            self._sets.setdefault((message.operation.port_type, message.operation.name), {}).update(
                (each.set, None) for each in message.correlations
            )
        self._has_links = next(process.root.iter(bpel("link")), None) is not None
        self._leaving: dict[Activity, tuple[Link, ...]] = {}
        walked = process.scope.walk() if self._has_links and behaviour.sequence_loses_links else ()
        self.may_lose_links = any(isinstance(each, Sequence) and self.leaving(*each.children) for each in walked)

    def step(self, activity: Activity) -> Step:
        if self._base and (activity in self.process.shared or self._base.process is self.process):
            return self._base.step(activity)
        if activity not in self._steps:
            self._steps[activity] = self._compile_step(activity, self)
        return self._steps[activity]

    def receives(self, request: Request) -> bool:
        return (request.link, request.operation.port_type, request.operation.name) in self._inbound

    def starts_with(self, request: Request) -> bool:
        return (request.link, request.operation.port_type, request.operation.name) in self._starts

    def sets_for(self, operation: Operation) -> Iterable[CorrelationSet]:
        return self._sets.get((operation.port_type, operation.name), ())

    def leaving(self, *activities: Activity | None) -> tuple[Link, ...]:
        """The links that start at or within the activities and are declared outside them."""
        if not self._has_links:
            return ()
        return tuple(link for activity in activities if activity for link in self._leaving_one(activity))

    def _leaving_one(self, activity: Activity) -> tuple[Link, ...]:
        if activity not in self._leaving:
            declared = set(activity.links) if isinstance(activity, Flow) else set()
            within = (link for link in self.leaving(*activity.children) if link not in declared)
            self._leaving[activity] = (*(source.link for source in activity.sources), *within)
        return self._leaving[activity]


def _addresses(messages: Iterable[Interaction]) -> set[tuple[str | None, str, str]]:
    return {
        (link, message.operation.port_type, message.operation.name)
        for message in messages
        for link in (None, message.link.name)
    }
