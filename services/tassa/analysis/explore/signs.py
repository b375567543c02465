"""What can be read off a process and a run of it, without knowing what it is for."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tassa.analysis.probing.observations import Observation, Sent
from tassa.bpel.activities import Activity
from tassa.bpel.composition import Composition
from tassa.contracts.messages import Fault, Message, Outcome
from tassa.events.trace import ActivityRef, MessageExchanged

_REFUSAL = re.compile(
    r"invalid|error|reject|refus|denied|declin|fail|unavailable|illegal|not.?valid|abort|cancel", re.I
)


def activity_of(composition: Composition, ref: ActivityRef) -> Activity:
    return next(each for each in composition.processes[ref.process].walk() if each.ref == ref)


def refuses(sent: Sent, before: Outcome | None = None) -> bool:
    """With a fault, or with a reply that has a word of refusal that the earlier one did not."""
    if isinstance(sent.outcome, Fault):
        return True
    return isinstance(sent.outcome, Message) and bool(_refusals(sent.outcome) - _refusals(before))


def is_refused(seen: Observation, base: Observation | None = None) -> bool:
    earlier = [each.outcome for each in base.sent] if base else []
    return any(refuses(each, earlier[at] if at < len(earlier) else None) for at, each in enumerate(seen.sent))


def exchanged(seen: Observation, sent: Sent, role: str) -> ActivityRef | None:
    """The activity that received the call, or replied to it."""
    alike = [
        each for each in seen.sent if (each.instance, each.request.operation) == (sent.instance, sent.request.operation)
    ]
    events = (each for each in seen.events(MessageExchanged) if (each.instance, each.role) == (sent.instance, role))
    found = [each.activity for each in events if each.operation == sent.request.operation.name]
    return found[min(alike.index(sent), len(found) - 1)] if found else None


def outputs(seen: Observation) -> dict[object, list[str]]:
    """The text of all that the processes sent: each reply by its call's position, and each request by its invoke."""
    found: dict[object, list[str]] = defaultdict(list)
    for position, sent in enumerate(seen.sent):
        found[position].append(text_of(sent.outcome))
    for asked in seen.asked:
        found[asked.call.activity].append(asked.call.message.as_text())
    return found


def text_of(outcome: Outcome | None) -> str:
    if isinstance(outcome, Fault):
        return f"{outcome.name} {outcome.uncaught} {text_of(outcome.data)}"
    return outcome.as_text() if isinstance(outcome, Message) else type(outcome).__name__


def values_in(outcome: Outcome | None) -> Iterator[str]:
    for part in outcome.parts.values() if isinstance(outcome, Message) else ():
        for element in part.iter("*"):
            yield from filter(None, (each.strip() for each in (element.text or "", *element.values())))


def _refusals(outcome: Outcome | None) -> set[str]:
    return {word.lower() for value in values_in(outcome) for word in _REFUSAL.findall(value)}
