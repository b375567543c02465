"""The differences that come from when ODE does a thing, and that no order of branches on the embedded engine gives.

They are tried last, since each fits more loosely than a run that equals ODE's.
"""

import re
from collections.abc import Sequence
from math import inf

from tassa.bpel.model import activities as model
from tassa.bpel.model.declarations import Link
from tassa.dialects.ode.quirks import Quirk
from tassa.engines.protocol import OUTLASTED_SCOPE
from tassa.events.results import CaseResult
from tassa.events.trace import ActivityCompleted, ActivityRef, ActivityStarted, FaultThrown, MessageExchanged
from tassa.runner.compare.ode_deviations import Evidence
from tassa.runner.compare.trace_diff import message_differences

OWN_TIME = "ODE takes time of its own"
RUNS_ON = "ODE lets parallel branches run on after a fault"

#: The most seconds by which ODE's own work is held to delay something.
_LAG = 5.0
#: ODE's trace has times in whole milliseconds, from another clock than the case's.
_CLOCK_ERROR = 0.05
_TIME_CHECK = re.compile(r"(a reply |a request |nothing )?within ")


def race_in(differences: Sequence[Evidence]) -> str | None:
    """The race that explains a case's differences, which are given with the earliest first."""
    if differences and _own_time(differences[0]):  # the others come from ODE's case having ended there
        return OWN_TIME
    if differences and _hangs_after_an_alarm(differences[0]):
        return Quirk.OUTLASTING_ALARM_HANGS.value
    if _chance_of_a_link(differences):
        return Quirk.SEQUENCE_LOSES_LINKS.value
    return RUNS_ON if differences and all(map(_runs_on_after_a_fault, differences)) else None


def _own_time(evidence: Evidence) -> bool:
    """Whether both did the same, ODE a little later, and a `within` or the end of a `wait` lay between the two."""
    embedded, ode, parting = evidence.embedded, evidence.ode, evidence.parting
    pairs = zip(_sent(embedded), _sent(ode), strict=False)
    if not all(-_CLOCK_ERROR <= theirs.at - ours.at <= _LAG for ours, theirs in pairs):
        return False
    if parting.what == "the verdict":
        failed = (each for result in (embedded, ode) for each in result.asserts if not each.passed)
        return any(_TIME_CHECK.match(each.text) for each in failed)
    if not (parting.in_order and parting.ode == "none" and ode.steps and ode.verdict == "fail"):
        return False
    # ODE's case ended before a timer that had just gone off on the embedded engine.
    *before, fired = (each.at for each in embedded.trace[: parting.position + 1] if isinstance(each, ActivityCompleted))
    return fired > max(before, default=0) and 0 <= ode.steps[-1].until - fired <= _LAG


def _hangs_after_an_alarm(evidence: Evidence) -> bool:
    """Whether both did the same until ODE's scope hung. Even a quick handler races with its scope there."""
    return evidence.parting.in_order and evidence.parting.ode == "none" and OUTLASTED_SCOPE in evidence.ode.reason


def _chance_of_a_link(differences: Sequence[Evidence]) -> bool:
    """Whether both did the same until the target of a link that ODE may lose, which only one of them then ran."""
    if not differences:
        return False
    embedded, ode, composition = differences[0].embedded, differences[0].ode, differences[0].composition
    # A joinFailure cuts the other branches short, wherever they are.
    positions = [each.parting.position for each in differences if each.parting.ode not in ("none", "not sent")]
    activities = [each for process in composition.processes.values() for each in process.scope.walk()]
    completed = {each.activity for each in ode.trace if isinstance(each, ActivityCompleted)}
    followed = {source.link for each in activities if each.ref in completed for source in each.sources}
    losable = followed & {link for each in activities if isinstance(each, model.Sequence) for link in _losable(each)}
    for target in (each.ref for each in activities if losable.intersection(each.targets)):
        reached = (at for at, each in enumerate(embedded.trace) if getattr(each, "activity", None) == target)
        if _starts(embedded, target) != _starts(ode, target) and next(reached, inf) <= min(positions, default=inf):
            return True
    return False


def _losable(sequence: model.Sequence) -> set[Link]:
    """The links that leave its last activity, or one that may still fault once they are true."""
    from_within = (child.leaving_links() - {each.link for each in child.sources} for child in sequence.children)
    return sequence.links_from_last().union(*from_within)


def _starts(result: CaseResult, activity: ActivityRef | None) -> int:
    return sum(isinstance(each, ActivityStarted) and each.activity == activity for each in result.trace)


def _runs_on_after_a_fault(evidence: Evidence) -> bool:
    """Whether the difference is a message that only ODE sent from a flow, while another of its branches faulted."""
    embedded, ode = evidence.embedded, evidence.ode
    # ODE does not always say which activity threw, so that is taken from the embedded engine.
    faulting = {each.activity for each in embedded.trace if isinstance(each, FaultThrown)}
    faulting -= {each.activity for each in ode.trace if isinstance(each, ActivityCompleted) and not _throws(each)}
    begun = [each for each in ode.trace if isinstance(each, ActivityStarted) and each.activity in faulting]
    parting = evidence.parting
    for sent in (each for each in _sent(ode) if parting.activity == each.activity or parting.what == "the verdict"):
        alike = (each for each in _sent(embedded) if each.activity == sent.activity)
        if all(message_differences(each.body, sent.body) for each in alike) and any(
            each.at <= sent.at and _are_parallel(evidence, each.activity, sent.activity) for each in begun
        ):
            return True
    return False


def _throws(completed: ActivityCompleted) -> bool:
    return completed.activity.kind in ("throw", "rethrow")


def _sent(result: CaseResult) -> list[MessageExchanged]:
    return [each for each in result.trace if isinstance(each, MessageExchanged) and each.role in ("request", "reply")]


def _are_parallel(evidence: Evidence, one: ActivityRef | None, other: ActivityRef | None) -> bool:
    activities = (each for process in evidence.composition.processes.values() for each in process.scope.walk())
    for flow in (each for each in activities if isinstance(each, model.Flow)):
        branches = [{each.ref for each in branch.walk()} & {one, other} for branch in flow.children]
        if {one} in branches and {other} in branches:
            return one != other
    return False
