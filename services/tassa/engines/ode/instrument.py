"""Adds markers to a process, so that ODE's management services show which way it went.

ODE reports that an activity ended, but not whether it completed, faulted or was cut short, and it reports no branches.
So each activity gets a unique name, and an <empty> is added at each point that the trace needs to know of.
"""

import enum
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from msgspec import Struct

from tassa.bpel.draft import Draft
from tassa.bpel.model import activities as model
from tassa.bpel.model.activities import Activity, Catch, Interaction
from tassa.bpel.namespaces import bpel
from tassa.bpel.reading.grammar import ACTIVITY_TAGS
from tassa.engines.ode.source_edits import closing, insert, opening, surround, tag
from tassa.events.trace import BranchRef
from tassa.xml.nodes import serialize

_TRANSITION_TAGS = re.compile(r"^(<[^\s>]*)transitionC|transitionC(?=ondition>$)")


class MarkerKind(enum.Enum):
    """What the start of a marked activity shows."""

    STARTED = enum.auto()
    COMPLETED = enum.auto()
    PASSED = enum.auto()  # a target of links either ran or was skipped
    CHOSE = enum.auto()
    ITERATED = enum.auto()  # the body of a repeatUntil began
    CAUGHT = enum.auto()


class Marker(Struct, frozen=True):
    """What it means when ODE starts an activity of a given name. `message` was received at that point."""

    sign: MarkerKind
    activity: Activity
    branch: BranchRef | None = None
    message: Interaction | None = None
    catch: Catch | None = None


#: The markers of each name, in the order of their events. For one of the process's own activities, STARTED is last.
Marks: TypeAlias = tuple[Marker, ...]


def add_marks(draft: Draft) -> Mapping[str, Marks]:
    """Edits the draft, and returns the marks by the names that ODE will report."""
    marking = _Instrumenter(draft)
    for activity in draft.process.scope.walk():
        marking.plan(activity)
    for activity in draft.process.scope.children:
        marking.place(activity)
    marking.retarget()
    return marking.marks


class _Instrumenter:
    """Plans and places the markers of one process."""

    def __init__(self, draft: Draft) -> None:
        self.marks: dict[str, Marks] = {}
        self._draft = draft
        self._links = itertools.count()
        self._before: defaultdict[Activity, list[Marker]] = defaultdict(list)
        self._after: defaultdict[Activity, list[Marker]] = defaultdict(list)
        #: Scopes that the grammar wants directly under their parent, so that their marks go inside them.
        self._fixed: dict[Activity, Interaction | None] = {}

    def plan(self, activity: Activity) -> None:
        match activity:
            case model.If():
                for arm in activity.arms:
                    self._plan_arm(activity, arm)
            case model.Pick():
                for each in activity.messages:
                    self._before[each.body].append(Marker(MarkerKind.CHOSE, activity, each.branch, each.message))
                for alarm in activity.alarms:
                    self._before[alarm.body].append(Marker(MarkerKind.CHOSE, activity, alarm.branch))
            case model.Loop():
                sign = MarkerKind.CHOSE if isinstance(activity, model.While) else MarkerKind.ITERATED
                self._before[activity.body].append(Marker(sign, activity, activity.again))
            case model.ForEach():
                self._plan_fixed(activity.body)
            case model.Scope():
                for event in activity.events:
                    self._plan_fixed(event.body, event.message)
                for alarm in activity.alarms:
                    self._plan_fixed(alarm.body)
        if isinstance(activity, model.Scope | model.Invoke):
            for catch in activity.catches:
                self._before[catch.body].append(Marker(MarkerKind.CAUGHT, activity, catch=catch))

    def _plan_arm(self, activity: model.If, arm: model.Arm) -> None:
        mark = Marker(MarkerKind.CHOSE, activity, arm.branch)
        if arm.body:
            self._before[arm.body].append(mark)
        elif arm.condition is None and activity.element.find(bpel("else")) is None:
            insert(self._draft.element(activity), tag("else", self._empty(mark)))

    def _plan_fixed(self, scope: Activity, message: Interaction | None = None) -> None:
        if isinstance(scope, model.Scope):
            self._fixed[scope] = message
            for last in (scope.body, *(catch.body for catch in scope.catches)):
                self._after[last].append(Marker(MarkerKind.COMPLETED, scope))

    def place(self, activity: Activity, earlier: Marks = (), *, followed: bool = False) -> Marks:
        """Places an activity's markers.

        Each <empty> costs ODE three stored events, so a marker is attached to the next activity where that is possible.
        `earlier` are attached to this one. If it is `followed` by another in a sequence, those returned are for that
        one.
        """
        element, links = self._draft.element(activity), bool(activity.targets or activity.sources)
        earlier, started = (
            (*earlier, *self._before[activity]),
            Marker(MarkerKind.STARTED, activity, None, self._fixed.get(activity)),
        )
        name = self._name(started) if links else self._name(*earlier, started)
        # ODE leaves out what it does not know, and the marks with it.
        is_vendors = activity.element.tag not in ACTIVITY_TAGS - {bpel("extensionActivity")}
        dropped = is_vendors or isinstance(activity, model.Validate | model.Extension)
        if not dropped:
            element.set("name", name)
        last: Marks = ()
        for child in activity.children:
            last = self.place(child, last, followed=isinstance(activity, model.Sequence))
        if activity in self._fixed:
            return ()
        received = activity.message if isinstance(activity, model.Receive) else None
        done = (
            *last,
            Marker(
                MarkerKind.COMPLETED, activity, activity.done if isinstance(activity, model.Loop) else None, received
            ),
        )
        first = before = after = ""
        if links:
            before, after = self._carry_links(activity, done)
            first, done = self._empty(*earlier), (Marker(MarkerKind.PASSED, activity),) if activity.targets else ()
        done = (*done, *self._after[activity])
        if dropped:
            before, after = before + opening("sequence") + tag("empty", name=name), closing("sequence") + after
        if followed:
            surround(element, first + before, after)
            return done
        if isinstance(activity, model.Sequence) and not links and not activity.links_from_last():
            # Nothing new comes before a start activity here: ODE's event handlers race with it, and must lose.
            insert(element, self._empty(*done))
        elif done or earlier:
            start, end = self._in_order(first, self._empty(*done), is_left=bool(activity.leaving_links()))
            surround(element, start + before, after + end)
        else:
            surround(element, before, after)
        return ()

    def _carry_links(self, activity: Activity, done: Marks) -> tuple[str, str]:
        """Moves an activity's links to a new activity around it, so that it is marked only when it really runs."""
        element = self._draft.element(activity)
        links = list(element.iterchildren(bpel("targets"), bpel("sources")))
        carried = "".join(map(serialize, links))
        for moved in links:
            element.remove(moved)
        return self._in_order(
            "",
            self._empty(*done) + "".join(self._probes(activity)),
            is_left=len(activity.leaving_links()) > len(activity.sources),
            carried=carried,
            suppressJoinFailure="yes" if activity.suppress_join_failure else "no",
        )

    def _in_order(
        self, first: str, last: str, *, is_left: bool, carried: str = "", **attributes: str
    ) -> tuple[str, str]:
        """The markup before and after an activity, which runs `first`, the activity and `last` in that order.

        `carried` are the links of the whole. If links leave the activity (`is_left`), a sequence might lose them, which
        the process itself would not do (`Quirk.SEQUENCE_LOSES_LINKS`). The order then comes from links in a flow.
        """
        if not is_left:
            return opening("sequence", **attributes) + carried + first, last + closing("sequence")
        declared = targets = sources = ""
        if first:
            declared, source, targets = self._new_link()
            first = tag("sequence", source + first)
        if last:
            link, sources, target = self._new_link()
            declared, last = declared + link, tag("sequence", target + last, suppressJoinFailure="yes")
        start = opening("flow", **attributes) + carried + tag("links", declared) + first
        return start + opening("flow") + targets + sources, closing("flow") + last + closing("flow")

    def _new_link(self) -> tuple[str, str, str]:
        """A link's declaration, and the <sources> and <targets> of its ends."""
        name = f"tassa{next(self._links)}"
        source, target = (tag(f"{end}s", tag(end, linkName=name)) for end in ("source", "target"))
        return tag("link", name=name), source, target

    def _probes(self, activity: Activity) -> Iterator[str]:
        """Markers for the conditions of an activity's links.

        ODE does not report a link's status, so it is evaluated again.
        """
        for source in activity.sources:
            if source.condition:
                condition = _TRANSITION_TAGS.sub(r"\1c", serialize(source.condition.element))
                yes, no = (self._empty(Marker(MarkerKind.CHOSE, activity, branch)) for branch in source.branches)
                yield tag("if", condition + yes + tag("else", no))

    def retarget(self) -> None:
        """Gives each compensateScope the new name of its target."""
        for owner in self._draft.process.scope.walk():
            if isinstance(owner, model.Scope):
                enclosed = [each for child in owner.children for each in _down_to_scopes(child)]
                scopes = {
                    each.name: each for each in reversed(enclosed) if isinstance(each, model.Scope | model.Invoke)
                }
                handlers = (*(catch.body for catch in owner.catches), owner.compensation, owner.termination)
                for each in (inner for handler in handlers if handler for inner in handler.walk()):
                    if isinstance(each, model.Compensate) and each.target and each.target in scopes:
                        self._draft.element(each).set("target", self._draft.element(scopes[each.target]).attrib["name"])

    def _name(self, *marks: Marker) -> str:
        name = f"tassa{len(self.marks)}"
        self.marks[name] = marks
        return name

    def _empty(self, *marks: Marker) -> str:
        return tag("empty", name=self._name(*marks)) if marks else ""


def _down_to_scopes(activity: Activity) -> Iterator[Activity]:
    yield activity
    if not isinstance(activity, model.Scope | model.Invoke):
        for child in activity.children:
            yield from _down_to_scopes(child)
