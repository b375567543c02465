"""`--engine both`: runs each case on the embedded engine and on ODE, and makes one result of the two."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from tassa.bpel.model import activities as model
from tassa.dialects.ode.quirks import Quirk, following
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.events.results import VERDICTS, CaseResult, Disagreement
from tassa.runner.compare.ode_deviations import Deviation, Evidence, deviation_behind, deviation_in
from tassa.runner.compare.ode_races import race_in
from tassa.runner.compare.trace_diff import TraceDifference, trace_differences
from tassa.runner.plan.planning import Batch
from tassa.runner.runner import Runner

#: How many other orders of parallel branches are tried, before a difference is held to be more than one of order.
_ORDERS = 16

_Explained = tuple[TraceDifference, Deviation | None]


def run_on_both(embedded: Runner, ode: Runner, batch: Batch) -> Iterator[CaseResult]:
    """The embedded engine's results, each with the first point at which ODE's result differs."""
    # A fixed port can be open only once.
    ode.listeners = embedded.listeners
    for index, (ours, theirs) in enumerate(zip(embedded.run(batch), ode.run(batch), strict=True)):
        yield _Comparison(embedded, batch, index, theirs).result(ours)


class _Comparison:
    """Compares one case's results. To explain a difference it runs the case again, unless that calls anything live."""

    def __init__(self, runner: Runner, batch: Batch, index: int, ode: CaseResult) -> None:
        self._runner = runner
        self._batch = batch
        self._index = index
        self._ode = ode
        self._composition = runner.project.composition
        activities = (each for process in self._composition.processes.values() for each in process.scope.walk())
        forks = len(self._composition.processes) > 1 or any(map(_forks, activities))
        self._orders: tuple[int | None, ...] = (None, *range(_ORDERS if forks and not batch.shared else 0))

    def result(self, embedded: CaseResult) -> CaseResult:
        ode = self._ode
        both = replace(embedded, engine="both", notes=tuple(dict.fromkeys((*embedded.notes, *ode.notes))))
        if embedded.verdict == "error":
            return replace(both, notes=(*both.notes, f"on ODE: {_told(ode)}"))
        if ode.verdict == "error" or (ode.verdict == "inconclusive" and embedded.verdict != "inconclusive"):
            return self._unjudged(embedded)
        if (first := self._first_difference(embedded)) is None:
            return both
        parting, deviation = first
        named, is_for_ode = deviation and deviation.name, self._composition.dialect.name == "ode"
        race = None
        if deviation is None and not embedded.live and not self._batch.live:
            own_quirks = frozenset(Quirk if is_for_ode else ())
            if twin := self._twin(own_quirks):
                return self._in_another_order(both, twin)
            named = "; ".join(each.value for each in self._quirks_at_work()) or (race := self._race(own_quirks))
        disagreement = Disagreement(parting.what, parting.embedded, parting.ode, named or None)
        if named:
            if (is_for_ode or race) and embedded.verdict == "pass" != ode.verdict:
                # A known cause does not make a failure on the project's own engine less real. And a race is only
                # the likely cause: a timer that had not fired might never have.
                return replace(ode, engine="both", reason=f"on ODE: {ode.reason}", disagreement=disagreement)
            differs = (f"on ODE: {_told(ode)}",) if _verdict(ode) != _verdict(embedded) else ()
            return replace(both, disagreement=disagreement, notes=(*both.notes, *differs))
        reason = f"the engines differ in {parting.what}"
        reason += f"; on the embedded engine: {embedded.reason}" if embedded.reason else ""
        reason += f"; on ODE: {ode.reason}" if ode.reason and ode.reason != embedded.reason else ""
        activity = parting.activity or embedded.activity
        return replace(
            both, verdict="fail", reason=reason, known_defect=None, activity=activity, disagreement=disagreement
        )

    def _unjudged(self, embedded: CaseResult) -> CaseResult:
        """The result where ODE gave no verdict. The case then has none, however well the cause is known."""
        ode = self._ode
        named = deviation_behind(ode.reason, embedded)
        disagreement = Disagreement("the verdict", _told(embedded), ode.verdict, named) if named else None
        return replace(ode, engine="both", reason=f"on ODE: {ode.reason}", disagreement=disagreement)

    def _in_another_order(self, both: CaseResult, twin: CaseResult) -> CaseResult:
        """The result where only the order of branches differed. If that changes the verdict, the worse one stands."""
        if _verdict(twin) == _verdict(both):
            return both
        worse = max((both, self._ode), key=lambda each: (not each.known_defect) * VERDICTS.index(each.verdict))
        note = "the verdict depends on the order of parallel branches, and ODE took another than the embedded engine"
        return replace(worse, engine="both", notes=(*both.notes, note))

    def _first_difference(self, embedded: CaseResult) -> _Explained | None:
        """The first difference that matters. A known one in a value, such as a date, excuses no other."""
        explained = self._differences(embedded)
        return next((pair for pair in explained if pair[1] is None or pair[1].decides), next(iter(explained), None))

    def _differences(self, embedded: CaseResult) -> list[_Explained]:
        found = [
            *trace_differences(embedded.trace, self._ode.trace, self._composition),
            *_in_results(embedded, self._ode),
        ]
        return [(each, deviation_in(Evidence(embedded, self._ode, each, self._composition))) for each in found]

    def _quirks_at_work(self) -> list[Quirk]:
        """The fewest of ODE's quirks with which the embedded engine does just what ODE did."""
        kept = frozenset(Quirk)
        if self._composition.dialect.name == "ode" or not self._twin(kept):
            return []
        for quirk in Quirk:
            if self._twin(kept - {quirk}):
                kept -= {quirk}
        return [each for each in Quirk if each in kept]

    def _twin(self, quirks: frozenset[Quirk]) -> CaseResult | None:
        """A run on the embedded engine that equals ODE's, apart from values such as dates, or None."""
        for order, again in self._reruns(quirks):
            difference = self._first_difference(again)
            if difference is None or (difference[1] and not difference[1].decides):
                self._orders = (order,)
                return again
        return None

    def _race(self, quirks: frozenset[Quirk]) -> str | None:
        """The name of a race that explains the differences in some order of branches."""
        for _, again in self._reruns(quirks):
            left = (each for each, known in self._differences(again) if known is None or known.decides)
            if name := race_in([Evidence(again, self._ode, each, self._composition) for each in left]):
                return name
        return None

    def _reruns(self, quirks: frozenset[Quirk]) -> Iterator[tuple[int | None, CaseResult]]:
        """The case on the embedded engine with those quirks, in each order of its branches."""
        first, slot = self._runner, self._batch.cases[self._index]
        with (
            contextlib.closing(EmbeddedEngine(adjust=following(quirks))) as engine,
            Runner(first.project, engine, first.transport, first.seed) as runner,
        ):
            runner.snapshots = first.snapshots
            for order in self._orders:
                if self._batch.shared:
                    again = list(runner.run(self._batch))[self._index]
                else:
                    test = first.project.tests[slot.test]
                    again = runner.run_test(test if order is None else replace(test, order=order), slot.row)
                yield order, again


def _forks(activity: model.Activity) -> bool:
    if isinstance(activity, model.Scope):
        return bool(activity.events or activity.alarms)
    return isinstance(activity, model.Flow) or (isinstance(activity, model.ForEach) and activity.parallel)


def _in_results(embedded: CaseResult, ode: CaseResult) -> Iterator[TraceDifference]:
    end = len(embedded.trace)
    theirs = {(step.place, step.name): step for step in reversed(ode.steps)}
    for key, step in {(step.place, step.name): step for step in reversed(embedded.steps)}.items():
        if (other := theirs.get(key)) and step.fault != other.fault:
            faults = (f"the fault {each.fault}" if each.fault else "no fault" for each in (step, other))
            yield TraceDifference(end, f"the answer to the step {step.name}", next(faults), next(faults))
    if (_verdict(embedded), embedded.place) != (_verdict(ode), ode.place):
        yield TraceDifference(end, "the verdict", _told(embedded), _told(ode))


def _verdict(result: CaseResult) -> str:
    return "known defect" if result.known_defect else result.verdict


def _told(result: CaseResult) -> str:
    return _verdict(result) + (f": {result.reason}" if result.reason else "")
