"""Links that turn false after they were true, as on ODE (`EngineBehaviour.sequence_loses_links`).

When one of ODE's sequences ends, it sends a second status, false, down each link that leaves the activity at which it
ended. A target that still waits for another link takes the second. One that is reached later takes either, by chance,
and here the second.
"""

from collections.abc import Iterable

from tassa.bpel.model.activities import Sequence
from tassa.bpel.model.declarations import Link
from tassa.bpel.model.thrown import ProcessFault
from tassa.engines.embedded.runtime.frames import LinkSlot, Perform, ScopeFrame
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.runtime.tasks import Run, Terminated


def sequence_that_loses_links(activity: Sequence, program: Program) -> Perform:
    steps = [(program.step(child), program.leaving(child)) for child in activity.activities]

    def perform(frame: ScopeFrame) -> Run:
        for step, leaving in steps:
            try:
                yield from step(frame)
            except (ProcessFault, Terminated):
                _send_second_status(frame, leaving)
                raise
        _send_second_status(frame, steps[-1][1])

    return perform


def reach_target(frame: ScopeFrame, targets: Iterable[Link]) -> None:
    """Tells the links that their target now listens, and gives it the second statuses that have come."""
    slots = [frame.link(link) for link in targets]
    for slot in slots:
        slot.joined = slots
        # If nothing has waited since the flow began, ODE usually reaches the target before the source ends.
        is_late = slot.created_in != frame.instance.loop.runs
        if slot.has_second_status and (is_late or _join_waits(slot)):
            _lose(slot)


def lost_among(frame: ScopeFrame, targets: Iterable[Link]) -> str:
    """What to add to the reason for a `joinFailure`."""
    lost = next((link.name for link in targets if frame.link(link).is_lost), None)
    return f"; ODE may lose the link '{lost}', which leaves the activity at which a sequence ended" if lost else ""


def _send_second_status(frame: ScopeFrame, links: Iterable[Link]) -> None:
    for slot in (each for each in map(frame.link, links) if each.status):
        slot.has_second_status = True
        if _join_waits(slot):
            _lose(slot)


def _join_waits(slot: LinkSlot) -> bool:
    return any(each.status is None for each in slot.joined)


def _lose(slot: LinkSlot) -> None:
    slot.status, slot.is_lost = False, True
