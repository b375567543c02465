"""Applies the steps of a template to a composition. The result is standard WS-BPEL 2.0, like the original."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from random import Random

from tassa.bpel.activities import Activity, Invoke, Pick, Receive
from tassa.bpel.composition import Composition
from tassa.bpel.process import Process
from tassa.errors import InputError
from tassa.faults.addresses import DEFAULT_PROXY, Detour
from tassa.templates.answers import injection_of, isolation_of
from tassa.templates.editing import Editor
from tassa.templates.isolation import isolate_activity, isolate_invoke, needs_a_partner
from tassa.templates.readdressing import readdress, start_counting
from tassa.templates.steps import Inject, Isolate, TemplateStep, sites_of
from tassa.xml.nodes import XSD, qname

__all__ = ["DEFAULT_PROXY", "TemplateStep", "transform"]


@dataclass
class _Change:
    """Of several isolations of one activity the last counts. Injections add up, and strike an isolated answer too."""

    isolate: Isolate | None = None
    injects: list[Inject] = field(default_factory=list)


def transform(
    original: Composition, steps: Iterable[TemplateStep], seed: int, proxy: str = DEFAULT_PROXY
) -> Composition:
    """`proxy` is the address of ProxyInvoke. Processes that no step touches are shared with the original."""
    if not proxy.startswith(("http://", "https://")) or any(mark in proxy for mark in "?# "):
        raise InputError(f"'{proxy}' cannot be the address of ProxyInvoke; give an http or https URL with no query")
    changes: dict[Process, dict[Activity, _Change]] = {}
    for step in steps:
        for process, activity in sites_of(step, original):
            change = changes.setdefault(process, {}).setdefault(activity, _Change())
            if isinstance(step, Isolate):
                change.isolate = step
            else:
                change.injects.append(step)
    variant = original
    for process, changed in changes.items():
        variant = _Rewriting(variant, process, seed, proxy).apply(changed)
    return variant


class _Rewriting:
    def __init__(self, composition: Composition, process: Process, seed: int, proxy: str) -> None:
        self._composition = composition
        self._process = process
        self._seed = seed
        self._proxy = proxy
        self._editor = Editor(process)
        self._counters: list[str] = []
        #: The original link of each that was added.
        self._links: dict[str, str] = {}

    def apply(self, changes: dict[Activity, _Change]) -> Composition:
        process = self._process
        activities = list(process.walk())
        # Innermost first, since rewriting an activity copies its handlers.
        for activity in reversed(activities):
            if (change := changes.get(activity)) is None:
                continue
            site = f"{process.name}.{activity.ref.id if activity.ref else 0}"
            random = Random(f"{self._seed}:{site}")
            if isinstance(activity, Invoke):
                self._rewrite_invoke(activity, change, site, random)
            elif change.isolate:
                isolate_activity(self._editor, activity, change.isolate, random)
        if self._counters:
            starts = [each for each in activities if isinstance(each, Receive | Pick) and each.create_instance]
            start_counting(self._editor, self._counters, starts)
        return self._wired(self._composition.with_process(self._editor.read()))

    def _rewrite_invoke(self, invoke: Invoke, change: _Change, site: str, random: Random) -> None:
        process, operation = self._process, invoke.request.operation
        schemas = process.contracts.schemas
        answer = isolation_of(change.isolate, operation, schemas, random) if change.isolate else None
        if answer is not None and not change.injects and not needs_a_partner(invoke, process):
            isolate_invoke(self._editor, invoke, answer)
            return
        detour = Detour(
            site,
            self._seed,
            tuple(injection_of(step, operation, schemas, random) for step in change.injects),
            answer,
            one_way=operation.output is None,
            wrapper=self._wrapper(invoke),
            endpoint=self._composition.address(process.name, invoke.partner, "partnerRole"),
        )
        counter = None
        if any(step.nth for step in change.injects):
            counter = self._editor.fresh(f"executions_{site.rpartition('.')[2]}")
            self._editor.declare(self._editor.root, "variable", counter, ("type", qname(XSD, "int")))
            self._counters.append(counter)
        self._links[readdress(self._editor, invoke, self._proxy, detour, counter)] = invoke.partner

    def _wrapper(self, invoke: Invoke) -> str | None:
        port, name = (
            self._composition.port(self._process.name, invoke.partner, "partnerRole"),
            invoke.request.operation.name,
        )
        bound = port.binding.operations.get(name) if port else None
        return qname(bound.output.namespace, f"{name}Response") if bound and bound.style == "rpc" else None

    def _wired(self, variant: Composition) -> Composition:
        """Each new link has the service and the failure handling of the one that it stands in for."""
        if not self._links:
            return variant
        old, added = variant.descriptors[self._process.name], self._links.items()
        new = replace(
            old,
            invokes={**old.invokes, **{name: old.invokes[link] for name, link in added if link in old.invokes}},
            recovery={**old.recovery, **{name: old.recovery[link] for name, link in added if link in old.recovery}},
        )
        return replace(variant, descriptors={**variant.descriptors, self._process.name: new})
