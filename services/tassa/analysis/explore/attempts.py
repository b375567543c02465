"""All that is tried on a case: each fault at a call, each wrong input, and other orders of its branches."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from tassa.analysis.probing.bench import Bench
from tassa.analysis.probing.faults import injection
from tassa.analysis.probing.fields import boundary_messages, fields_in, invalid_messages
from tassa.analysis.probing.observations import Observation
from tassa.analysis.probing.scenarios import GONE, Scenario
from tassa.bpel.activities import Invoke
from tassa.bpel.process import Process
from tassa.contracts.fields import Data, Path
from tassa.contracts.message_shape import MessageShape
from tassa.contracts.messages import Message
from tassa.events.trace import ActivityRef
from tassa.project.nodes import seconds_in
from tassa.xml.nodes import local_name

WAIT, TIMEOUT, INTERRUPTION, NOISE = "wait", "timeout", "interruption", "noise"
REPLACED, MISSING, UNDECLARED, NO_CALLBACK = "replaced values", "missing field", "undeclared fault", "no callback"
INVALID_INPUT, EDGE_INPUT, ORDER = "invalid input", "input at its edge", "another order"

_MOST_FIELDS = 25
_MOST_INPUTS = 80
_ORDERS = 12


class Attempt(NamedTuple):
    """`fault` is its column in the matrix and `call` its row; `text` says exactly what was done.

    `invoke` is where it strikes, and `step` the call whose input it changes.
    """

    scenario: Scenario
    call: str
    fault: str
    text: str
    invoke: ActivityRef | None = None
    step: Path | None = None


class Site:
    """An invoke of the original process."""

    def __init__(self, bench: Bench, ref: ActivityRef) -> None:
        self.ref = ref
        self._bench = bench
        self._composition = bench.project.composition
        self._process: Process = self._composition.processes[ref.process]
        self._invoke: Invoke = next(each for each in self._process.invokes if each.ref == ref)
        others = (each for one in self._composition.processes.values() for each in one.invokes if each.ref != ref)
        is_ambiguous = any(each.ref and each.ref.label == ref.label for each in others)
        self.label = f"{ref.label} ({ref.place})" if is_ambiguous else ref.label

    def waiting(self, scenario: Scenario, time: str = "10s") -> Attempt:
        return self._attempt(scenario, WAIT, f"a wait of {time}", {"wait": time})

    def faults(self, scenario: Scenario, seen: Observation) -> Iterator[Attempt]:
        """All but the wait. `seen` is a run in which the call left the process, and shows the fields of its reply."""
        operation = self._invoke.request.operation
        yield self.interrupting(scenario)
        longer = round(max(1200, 2 * (seconds_in(scenario.keys.get("partner_timeout", "0")) or 0)))
        yield self._attempt(scenario, TIMEOUT, "a timeout", {"wait": f"{longer}s"})
        for name in map(local_name, operation.faults):
            yield self._attempt(scenario, f"fault {name}", f"the fault {name}", {"fault": name})
        yield self._attempt(scenario, UNDECLARED, "an undeclared fault", {"fault": "undeclared"})
        yield from self._lost_callbacks(scenario)
        if operation.output:
            yield self._attempt(scenario, REPLACED, "replaced values", {"replace": "random"})
            for share in ("1%", "60%"):
                yield self._attempt(scenario, NOISE, f"noise of {share}", {"noise": share})
            for path in islice(self._fields(seen), _MOST_FIELDS):
                yield self._attempt(scenario, MISSING, f"the missing field {path}", {"drop": path})
        # A passing failure, and one that strikes after earlier rounds have done their work.
        for nth in sorted({1, rounds}) if (rounds := seen.started.count(self.ref)) > 1 else ():
            yield self._attempt(scenario, INTERRUPTION, f"an interruption of call {nth}", {"interrupt": "true"}, nth)

    def interrupting(self, scenario: Scenario) -> Attempt:
        return self._attempt(scenario, INTERRUPTION, "an interruption", {"interrupt": "true"})

    def _attempt(
        self, scenario: Scenario, fault: str, text: str, keys: dict[str, Data], nth: int | None = None
    ) -> Attempt:
        step = injection(self._composition, self._process, self._invoke, keys, nth)
        return Attempt(scenario.injecting(step), self.label, fault, f"{text} at {self.label}", self.ref)

    def _lost_callbacks(self, scenario: Scenario) -> Iterator[Attempt]:
        channel, silent = (self._process.name, self._invoke.partner, self._invoke.request.operation.name), scenario
        for label, rules in scenario.mocks.items():
            for number, rule in enumerate(rules) if channel in self._bench.played(label).channels else ():
                silent = silent.put(("mocks", label, number, "callback"), GONE) if "callback" in rule else silent
        if silent is not scenario:
            yield Attempt(silent, self.label, NO_CALLBACK, f"no callback after {self.label}", self.ref)

    def _fields(self, seen: Observation) -> Iterator[str]:
        """As `drop` names them."""
        replies = (each.outcome for each in seen.asked if each.call.activity == self.ref)
        reply, output = (
            next((each for each in replies if isinstance(each, Message)), None),
            self._invoke.request.operation.output,
        )
        if reply and output:
            shape = MessageShape(self._process.contracts.schemas, output.parts)
            paths = (
                [step for step in each.path if isinstance(step, str)] for each in fields_in(shape, shape.data(reply))
            )
            is_nameable = len(output.parts) > 1 or shape.by_part(shape.data(reply))[output.parts[0].name][1] == ()
            names = (".".join(path) for path in paths if path and not any(set(step) & set(".{#") for step in path))
            yield from dict.fromkeys(names) if is_nameable else ()


def inputs(bench: Bench, scenario: Scenario) -> Iterator[Attempt]:
    """Of the first call to each operation."""
    firsts = {scenario.at(path)["call"]: path for path in reversed(list(scenario.calls()))}
    for label, path in reversed(firsts.items()):
        target, message = bench.called(label), scenario.at(path).get("with")
        if not target.process or not message or "${" in repr(message):
            continue
        shape = cast(MessageShape, target.operation.request)
        for fault, vary in ((INVALID_INPUT, invalid_messages), (EDGE_INPUT, boundary_messages)):
            for each in islice(vary(shape, message), _MOST_INPUTS):
                changed = scenario.put((*path, "with"), each.message)
                yield Attempt(changed, label, fault, f"{fault}: {each}", step=path)


def orders(bench: Bench, scenario: Scenario, seen: Observation) -> Iterator[Attempt]:
    """The scheduler takes the branches in other orders, and then each partner is the last to answer."""
    label = f"{seen.sent[0].request.process}.{seen.sent[0].request.operation.name}"
    for order in range(bench.seed + 1, bench.seed + 1 + _ORDERS):
        yield Attempt(scenario.put(("keys", "order"), str(abs(order))), label, ORDER, "another order of the branches")
    for ref in dict.fromkeys(each for each in seen.started if each.kind == "invoke"):
        late = Site(bench, ref).waiting(scenario, "1ms")
        yield Attempt(late.scenario, label, ORDER, f"another order, with {late.call} answered last")
