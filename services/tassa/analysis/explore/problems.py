"""What is wrong in a run, whatever its process is for; and the expectation with which a test would show it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tassa.analysis.explore import attempts
from tassa.analysis.explore.attempts import Attempt
from tassa.analysis.explore.results import Kind
from tassa.analysis.explore.signs import activity_of, exchanged, is_refused, outputs, text_of, values_in
from tassa.analysis.probing.bench import Bench
from tassa.analysis.probing.observations import Observation, Sent
from tassa.analysis.probing.variables import uses_in
from tassa.bpel.activities import Invoke, Pick, Receive
from tassa.bpel.namespaces import bpel
from tassa.bpel.process import received_by
from tassa.contracts.fields import Data
from tassa.contracts.message_shape import MessageShape
from tassa.contracts.messages import Failure, Fault, Message
from tassa.events.trace import ActivityCompleted, ActivityRef, FaultThrown, InstanceStarted, MessageExchanged
from tassa.xml.nodes import local_name


class Problem(NamedTuple):
    """A test shows it by adding `expecting` to the call `sent`, `steps` after its last, and the `required` mocks."""

    kind: Kind
    at: ActivityRef
    reason: str
    sent: Sent | None = None
    expecting: dict[str, Data] | None = None
    steps: tuple[Data, ...] = ()
    required: dict[str, Data] | None = None


@dataclass(frozen=True)
class Trial:
    """`base` is the same case without the attempt, and `paths` are those on which valid input succeeds."""

    bench: Bench
    seen: Observation
    base: Observation | None = None
    attempt: Attempt | None = None
    paths: frozenset[frozenset[object]] = frozenset()


def uncaught_faults(trial: Trial) -> Iterator[Problem]:
    for ended in trial.seen.ends.values():
        if ended.fault and ended.activity and ended.fault != bpel("missingReply"):
            yield Problem(
                "uncaught_fault", ended.activity, f"nothing catches {local_name(ended.fault)}: {ended.reason}"
            )


def missing_replies(trial: Trial) -> Iterator[Problem]:
    for sent in trial.seen.sent:
        outcome = sent.outcome
        is_unanswered = isinstance(outcome, Fault) and outcome.name == bpel("missingReply")
        is_exited = isinstance(outcome, Failure) and outcome.kind == "exited"
        if (is_unanswered or is_exited) and (receive := exchanged(trial.seen, sent, "receive")):
            ended = trial.seen.ends.get(sent.instance or 0)
            how = f"exits at {ended.activity.label}" if is_exited and ended and ended.activity else "ends"
            yield Problem("no_reply", receive, f"the process {how} without a reply to {sent.request.operation.name}")


def hangs(trial: Trial) -> Iterator[Problem]:
    seen = trial.seen
    # A forEach ends by itself, and a count at the edge of its type is meant to take long.
    if seen.endless and _spinning(seen).kind != "forEach" and not (trial.attempt and "maximum" in trial.attempt.text):
        yield Problem("hang", _spinning(seen), "it goes round without end", steps=({"assert": {"state": "completed"}},))
    processes = {each.instance: each.process for each in seen.events(InstanceStarted)}
    for instance, waits in seen.waits.items() if seen.is_idle and not seen.endless else ():
        is_owing = any(each.instance == instance and each.outcome is None for each in seen.sent)
        stuck = [each for each in waits if each.activity and _is_stuck(trial, each.activity, is_owing)]
        # Where one branch waits for a partner, those that wait for it by a link are not the cause.
        for wait in [
            each for each in stuck if each.activity and each.activity.kind in ("invoke", "receive", "pick")
        ] or stuck[:1]:
            assert wait.activity is not None
            state = {"assert": {"state": "completed", "process": processes[instance]}}
            yield Problem(
                "hang", wait.activity, f"it waits for ever for {wait.what}", steps=() if is_owing else (state,)
            )


def broken_replies(trial: Trial) -> Iterator[Problem]:
    for sent in trial.seen.sent:
        operation, outcome = trial.bench.called(_label(sent)).operation, sent.outcome
        is_fault = isinstance(outcome, Fault) and not outcome.uncaught
        shape, message = (
            (operation.fault(outcome.name)[1], outcome.data)
            if isinstance(outcome, Fault) and is_fault
            else (operation.reply, outcome)
        )
        if (
            shape
            and isinstance(message, Message)
            and (notes := shape.notes(message))
            and (reply := exchanged(trial.seen, sent, "reply"))
        ):
            valid = {"one_of": [{"validate": "true"}, {"expect_fault": "any", "validate": "true"}]}
            yield Problem("reply_breaks_schema", reply, " ".join(notes[:3]), sent, valid)


def accepted_inputs(trial: Trial) -> Iterator[Problem]:
    """Accepted means: on a path on which valid input succeeds, or with the bad value passed on."""
    attempt, seen = trial.attempt, trial.seen
    if not (attempt and attempt.fault == attempts.INVALID_INPUT and trial.base and _succeeds(trial)):
        return
    sent = next((each for each in seen.sent if _label(each) == trial.bench.called(attempt.call).label), None)
    receive = sent and exchanged(seen, sent, "receive")
    if sent and receive and (path_of(seen) in trial.paths or _violations(trial, seen) > _violations(trial, trial.base)):
        reason = "the process takes input that breaks its schema, and carries on as if it were valid"
        yield from _refusal_wanted(Problem("invalid_input_accepted", receive, reason), seen, sent)


def accepted_damage(trial: Trial) -> Iterator[Problem]:
    """Accepted means: the process succeeds, and has used what was damaged."""
    attempt, seen, base = trial.attempt, trial.seen, trial.base
    damages = (attempts.NOISE, attempts.REPLACED, attempts.MISSING)
    if not (attempt and attempt.invoke and attempt.fault in damages and base and _succeeds(trial)):
        return
    invoke = activity_of(trial.bench.project.composition, attempt.invoke)
    assert isinstance(invoke, Invoke)
    sound, damaged = ([each.outcome for each in one.asked if each.call.activity == invoke.ref] for one in (base, seen))
    if list(map(text_of, sound)) == list(map(text_of, damaged)) or not all(
        isinstance(each, Message) for each in damaged
    ):
        return
    if attempt.fault == attempts.MISSING and _violations(trial, seen, invoke) <= _violations(trial, base, invoke):
        return  # the field is optional
    before, after = outputs(base), outputs(seen)
    foreign = (
        {one for each in damaged for one in values_in(each)}
        - _values_sent(base)
        - {one for each in sound for one in values_in(each)}
    )
    is_used = any(after[key] != before[key] for key in after.keys() & before.keys())
    is_used = is_used or (attempt.fault == attempts.REPLACED and _is_read(trial, invoke))
    if (is_used and path_of(seen) == path_of(base)) or (foreign - {"true", "false"}) & _values_sent(seen):
        events = [each for each in seen.events(MessageExchanged) if each.role == "reply" or each.activity == invoke.ref]
        is_before_reply = any(events[-1].role == "reply" and events[-1].instance == each.instance for each in seen.sent)
        sent = next((each for each in reversed(seen.sent) if each.request.operation.output and is_before_reply), None)
        problem = Problem(
            "corrupt_data_accepted", attempt.invoke, "the process uses a damaged answer, and reports success"
        )
        yield from _refusal_wanted(problem, seen, sent)


CHECKS: list[Callable[[Trial], Iterator[Problem]]] = [
    uncaught_faults,
    missing_replies,
    hangs,
    broken_replies,
    accepted_inputs,
    accepted_damage,
]


def path_of(seen: Observation) -> frozenset[object]:
    """Through the processes that the case calls. What their partners make of a message is not their doing."""
    own = {each.request.process for each in seen.sent}
    return frozenset(each for each in seen.covered if each.process in own)


def _label(sent: Sent) -> str:
    return f"{sent.request.process}.{sent.request.operation.name}"


def _succeeds(trial: Trial) -> bool:
    """A fault that the process throws and catches is a sign that it has noticed."""
    thrown = [Counter(each.activity for each in one.events(FaultThrown)) for one in (trial.seen, trial.base) if one]
    is_ended = trial.seen.waits.keys() <= (trial.base.waits.keys() if trial.base else set())
    return trial.seen.is_healthy and is_ended and thrown[0] <= thrown[-1] and not is_refused(trial.seen)


def _refusal_wanted(problem: Problem, seen: Observation, sent: Sent | None) -> Iterator[Problem]:
    """With no reply to refuse in, the process should at least not go on to its last call."""
    if sent and sent.request.operation.output:
        yield problem._replace(sent=sent, expecting={"expect_fault": "any"})
        return
    completed = [each.activity for each in seen.events(ActivityCompleted) if each.instance == seen.sent[-1].instance]
    last = next((each for each in reversed(completed) if each.kind == "invoke"), None)
    if last and last != problem.at:
        count = sum(each.label == last.label for each in completed) - 1
        yield problem._replace(steps=({"assert": {"activity": last.label, "count": str(count)}},))


def _violations(trial: Trial, seen: Observation, answering: Invoke | None = None) -> int:
    """In all that the processes sent, or else in the answers to one invoke."""
    processes, count = trial.bench.project.composition.processes, 0
    for each in seen.asked:
        operation, schemas = each.call.operation, processes[each.call.process].contracts.schemas
        if not answering:
            count += len(MessageShape(schemas, operation.input.parts).notes(each.call.message))
        elif each.call.activity == answering.ref and operation.output and isinstance(each.outcome, Message):
            count += len(MessageShape(schemas, operation.output.parts).notes(each.outcome))
    return count + (0 if answering else len(list(broken_replies(Trial(trial.bench, seen)))))


def _values_sent(seen: Observation) -> set[str]:
    messages = [*(each.outcome for each in seen.sent), *(each.call.message for each in seen.asked)]
    return {value for each in messages for value in values_in(each)}


def _is_read(trial: Trial, invoke: Invoke) -> bool:
    assert invoke.ref is not None
    return not uses_in(invoke.element).writes.isdisjoint(
        uses_in(trial.bench.project.composition.processes[invoke.ref.process].root).reads
    )


def _is_stuck(trial: Trial, ref: ActivityRef, is_owing: bool) -> bool:
    """An instance may wait for its client as long as it likes, unless it owes it a reply. And a wait that the case
    has without any fault only shows that the case sends too little.
    """
    composition = trial.bench.project.composition
    activity = activity_of(composition, ref)
    if not isinstance(activity, Receive | Pick):
        return ref.kind != "scope"
    if trial.base is None or any(each.activity == ref for waits in trial.base.waits.values() for each in waits):
        return False
    clients = {each.link for each in composition.processes[ref.process].starts}
    # Changed input may well need messages that the case does not have.
    is_struck = bool(trial.attempt and trial.attempt.step is None)
    return is_struck and (is_owing or clients.isdisjoint(each.link for each in received_by(activity)))


def _spinning(seen: Observation) -> ActivityRef:
    """The innermost loop that holds most of the run."""
    lasts = {ref: at for at, ref in enumerate(seen.started) if ref.kind in ("while", "repeatUntil", "forEach")}
    done = Counter(each.activity for each in seen.events(ActivityCompleted))
    running = [ref for ref, at in lasts.items() if at < len(seen.started) / 2 and seen.started.count(ref) > done[ref]]
    return max(running, key=lasts.__getitem__, default=Counter(seen.started).most_common(1)[0][0])
