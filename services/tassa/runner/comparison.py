"""`--engine both`: one result from a case's two."""

from collections.abc import Iterator

from msgspec.structs import replace

from tassa.bpel.composition import Composition
from tassa.events.results import CaseResult, Disagreement
from tassa.runner.deviations import Evidence, deviation_in
from tassa.runner.partings import Parting, partings


def compare(embedded: CaseResult, ode: CaseResult, composition: Composition) -> CaseResult:
    """The embedded engine's result, with the first point at which ODE's parts from it.

    A difference that no known deviation explains fails the case. Where ODE gave no verdict, neither does the case.
    """
    both = replace(embedded, engine="both", notes=tuple(dict.fromkeys((*embedded.notes, *ode.notes))))
    unjudged = ode.verdict in ("error", "inconclusive") and ode.verdict != embedded.verdict
    found = [] if unjudged or embedded.verdict == "error" else partings(embedded.trace, ode.trace, composition)
    found += _in_results(embedded, ode)
    if not found:
        return both
    # A deviation in one value, such as a date, must not excuse what else differs.
    explained = [(each, deviation_in(Evidence(embedded, ode, each, composition))) for each in found]
    parting, deviation = explained[0]
    if deviation and not deviation.decides:
        parting, deviation = next((pair for pair in explained if pair[1] is None or pair[1].decides), explained[0])
    if unjudged and deviation is None:
        return replace(ode, engine="both", reason=f"on ODE: {ode.reason}")
    disagreement = Disagreement(parting.what, parting.embedded, parting.ode, deviation.name if deviation else None)
    if deviation or embedded.verdict == "error":
        return replace(both, disagreement=disagreement)
    reason = f"the engines differ in {parting.what}"
    reason += f"; on the embedded engine: {embedded.reason}" if embedded.reason else ""
    reason += f"; on ODE: {ode.reason}" if ode.reason and ode.reason != embedded.reason else ""
    activity = parting.activity or embedded.activity
    return replace(both, verdict="fail", reason=reason, known_defect=None, activity=activity, disagreement=disagreement)


def _in_results(embedded: CaseResult, ode: CaseResult) -> Iterator[Parting]:
    end = len(embedded.trace)
    if "error" not in (embedded.verdict, ode.verdict):
        theirs = {(step.place, step.name): step for step in reversed(ode.steps)}
        for key, step in {(step.place, step.name): step for step in reversed(embedded.steps)}.items():
            if (other := theirs.get(key)) and step.fault != other.fault:
                faults = (f"the fault {each.fault}" if each.fault else "no fault" for each in (step, other))
                yield Parting(end, f"the answer to the step {step.name}", next(faults), next(faults))
    if _verdict(embedded) != _verdict(ode):
        told = (f"{_verdict(each)}{f': {each.reason}' if each.reason else ''}" for each in (embedded, ode))
        yield Parting(end, "the verdict", next(told), next(told))


def _verdict(result: CaseResult) -> str:
    return "known defect" if result.known_defect else result.verdict
