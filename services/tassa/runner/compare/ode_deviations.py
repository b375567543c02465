"""The known deviations of ODE that the embedded engine does not follow, and how each is told from a defect.

Those that it follows are in `dialects/ode/quirks.py`. A rule here excuses a difference, so it must not fit any other.
"""

import re
from collections import Counter
from collections.abc import Callable, Container

from msgspec import Struct

from tassa.bpel.composition import Composition
from tassa.bpel.model import activities as model
from tassa.bpel.namespaces import bpel
from tassa.engines.protocol import TooManyActivities
from tassa.events.results import CaseResult
from tassa.events.trace import ActivityCompleted, ActivityStarted, FaultThrown, MessageExchanged
from tassa.runner.compare.trace_diff import TraceDifference
from tassa.xml.nodes import text_of

_NEVER_THROWN = {
    *map(bpel, ("conflictingReceive", "conflictingRequest", "ambiguousReceive")),
    *map(bpel, ("mismatchedAssignmentFailure", "unsupportedReference", "invalidExpressionValue")),
}
_CLOCK = re.compile(r"current-(date|time)|currentEventDateTime")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d|T?\d\d:\d\d:\d\d(\.\d+)?)+(Z|[+-]\d\d:\d\d)?")
_INSTANCE = re.compile(r"\$[\w.-]+:pid\b")
_METADATA = re.compile(r"<(\w+:)?EndpointReference\b.*<(\w+:)?Metadata\b", re.DOTALL)
_STRICT_XPATH = re.compile(r"saxon\.trans\.XPathException|No Such Function|(over|a|be a) node-set", re.IGNORECASE)
_STILL_BUSY = re.compile("wedged after it was given|did not come to rest|made no progress")


class Evidence(Struct, frozen=True):
    """A case's two results, and one difference between them."""

    embedded: CaseResult
    ode: CaseResult
    parting: TraceDifference
    composition: Composition


class Deviation(Struct, frozen=True):
    """A known deviation of ODE. One that `decides` changes what happens next; any other changes only a value."""

    name: str
    fits: Callable[[Evidence], bool]
    decides: bool = True


def deviation_in(evidence: Evidence) -> Deviation | None:
    return next((each for each in DEVIATIONS if each.fits(evidence)), None)


def deviation_behind(error: str, embedded: CaseResult) -> str | None:
    """The known deviation that explains an error of ODE's, if one does."""
    if TooManyActivities.SIGN in embedded.reason and _STILL_BUSY.search(error):
        return ENDLESS
    return next((name for sign, name in BREAKDOWNS.items() if re.search(sign, error)), None)


def _own_value(evidence: Evidence) -> bool:
    """Whether only a date or an instance's number differs, in a process that reads such a value."""
    source = " ".join(text_of(each.root) for each in evidence.composition.processes.values())
    numbers = {str(each.instance) for each in evidence.embedded.trace} if _INSTANCE.search(source) else set()

    def agree(ours: str, theirs: str) -> bool:
        if _CLOCK.search(source):
            ours, theirs = _MOMENT.sub("now", ours), _MOMENT.sub("now", theirs)
        pattern = "".join(r"\d+" if piece in numbers else re.escape(piece) for piece in re.split(r"(\d+)", ours))
        return bool(re.fullmatch(pattern, theirs))

    differences = evidence.parting.differences
    return bool(differences) and all(agree(each.expected, each.actual) for each in differences)


def _endpoint_metadata(evidence: Evidence) -> bool:
    differences = evidence.parting.differences
    added = re.compile(r"EndpointReference\.(Metadata|session(\[\d\])?)$")
    return bool(differences) and all(added.search(each.path) for each in differences)


def _refused_for_metadata(evidence: Evidence) -> bool:
    """Whether the case ended on ODE because a step or a mock did not expect that metadata."""
    embedded, ode = evidence.embedded, evidence.ode
    if ode.verdict == "fail" and ode.reason == embedded.reason:
        # The case had failed before, so its reason does not show that the last request went unanswered.
        last = next((each for each in reversed(ode.trace) if isinstance(each, MessageExchanged)), None)
        return bool(last and last.role == "request" and _METADATA.search(last.body)) and evidence.parting.ode == "none"
    return bool(re.search(r"EndpointReference\.Metadata: expected nothing, [^;]*$", ode.reason))


def _unbound_operation(evidence: Evidence) -> bool:
    return "ODE refused the request: Binding operation not found" in evidence.ode.reason


def _only_in(one: CaseResult, other: CaseResult) -> list[tuple[int, FaultThrown]]:
    """The faults of one trace, with their positions, at activities at which the other has fewer."""
    matched = Counter(each.activity for each in other.trace if isinstance(each, FaultThrown))
    found = []
    for position, event in enumerate(one.trace):
        if isinstance(event, FaultThrown):
            matched[event.activity] -= 1
            if matched[event.activity] < 0:
                found.append((position, event))
    return found


def _fault_not_thrown(evidence: Evidence) -> bool:
    return any(
        position <= evidence.parting.position and each.fault in _NEVER_THROWN
        for position, each in _only_in(evidence.embedded, evidence.ode)[:1]
    )


def _strict_expression(evidence: Evidence) -> bool:
    before = evidence.embedded.trace[: evidence.parting.position + 1]
    begun = {each.activity for each in before if isinstance(each, ActivityStarted)}
    return any(
        each.activity in begun and _STRICT_XPATH.search(each.reason)
        for _, each in _only_in(evidence.ode, evidence.embedded)[:1]
    )


def _several_starts(evidence: Evidence) -> bool:
    """Whether the difference comes after an instance took a message at a second start activity."""
    taken: dict[int, set[object]] = {}
    activities = (each for process in evidence.composition.processes.values() for each in process.scope.walk())
    starts = {each.ref for each in activities if isinstance(each, model.Receive | model.Pick) and each.create_instance}
    for event in evidence.embedded.trace[: evidence.parting.position + 1]:
        if isinstance(event, MessageExchanged) and event.role == "receive" and event.activity in starts:
            taken.setdefault(event.instance, set()).add(event.activity)
    return any(len(each) > 1 for each in taken.values())


def _completion_condition(evidence: Evidence) -> bool:
    """Whether a loop with a completion condition has begun, and its branches got further on one engine."""
    before = evidence.embedded.trace[: evidence.parting.position + 1]
    begun = {each.activity for each in before if isinstance(each, ActivityStarted)}
    for loop in (each for process in evidence.composition.processes.values() for each in process.scope.walk()):
        if isinstance(loop, model.ForEach) and loop.branches and (loop.parallel or loop.successful_only):
            inside = {each.ref for each in loop.walk()}
            ours, theirs = (Counter(_steps(each, inside)) for each in (evidence.embedded, evidence.ode))
            if loop.ref in begun and ours != theirs:
                return True
    return False


def _compensation_order(evidence: Evidence) -> bool:
    """Whether the same compensation handlers ran, in another order."""
    activities = (each for process in evidence.composition.processes.values() for each in process.scope.walk())
    handlers = (each.compensation for each in activities if isinstance(each, model.Scope | model.Invoke))
    inside = {each.ref for handler in handlers if handler for each in handler.walk() if each.ref}
    ours, theirs = (_steps(each, inside) for each in (evidence.embedded, evidence.ode))
    is_reordered = ours != theirs and Counter(ours) == Counter(theirs)
    return evidence.parting.activity in inside and evidence.parting.in_order and is_reordered


def _steps(result: CaseResult, among: Container[object]) -> list[object]:
    steps = (each for each in result.trace if isinstance(each, ActivityStarted | ActivityCompleted))
    return [(type(each), each.activity) for each in steps if each.activity in among]


DEVIATIONS = (
    Deviation("ODE has its own clock and instance numbers", _own_value, decides=False),
    Deviation("ODE adds metadata to an endpoint reference", _endpoint_metadata, decides=False),
    Deviation("ODE adds metadata to an endpoint reference", _refused_for_metadata),
    Deviation("ODE serves only the operations that the binding has", _unbound_operation),
    Deviation("ODE omits some of the standard's checks", _fault_not_thrown),
    Deviation("ODE has a stricter XPath", _strict_expression),
    Deviation("ODE may compensate quick scopes in any order", _compensation_order),
    Deviation("ODE mishandles several start activities", _several_starts),
    Deviation("ODE counts the branches of a completion condition otherwise", _completion_condition),
)

ENDLESS = "ODE never leaves an endless loop"

#: The other deviations by which ODE gives no verdict, known by the text of the error.
BREAKDOWNS = {
    r"undeclared variable \"null\"|InvokeNoInputMessage|OutputVariableMustBe": "ODE refuses fromParts and toParts",
    r"AliasUndeclaredMessage": "ODE refuses a property alias for an element or a type",
    r"MessageVariableRequired": "ODE refuses an element variable in place of a message",
    r"must be defined with 'element=QName'": "ODE refuses a fault whose part has a type",
    r"NumberFormatException": "ODE crashes on a numeric variable that holds no number",
    r"DOM Level 3 Not implemented": "ODE crashes on a property of deploy.xml that is plain text",
    r"EndpointFactory\.convert": "ODE crashes on reading an endpoint that it cannot call",
    r"BpelRuntimeContextImpl\.reply": "ODE crashes in place of missingRequest",
    r"MessageRouteDAOImpl": "ODE crashes on a receive that ends before it has waited",
    r"No ENTRY for RESPONSE CHANNEL": "ODE crashes when two receives wait for one operation",
}
