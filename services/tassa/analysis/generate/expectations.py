"""Turns a scenario into a test that expects what was observed, less what differs from one run to the next."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tassa.adapters.protocol import Shape
from tassa.analysis.generate.tried import Tried, calls_to
from tassa.analysis.scenarios.defects import Defect, defect_in
from tassa.analysis.scenarios.fields import expectation_of
from tassa.analysis.scenarios.model import (
    CHOSEN_ANSWER,
    DEFAULT_TIMEOUT,
    GONE,
    Scenario,
    channel_of,
    common_to,
    timeout_for,
)
from tassa.analysis.scenarios.observations import InvokeRecord, Observation, SentCall
from tassa.analysis.scenarios.runner import ScenarioRunner
from tassa.contracts.messages.fields import Data
from tassa.contracts.messages.model import Accepted, Fault, Message
from tassa.events.trace import ActivityCompleted
from tassa.faults.injections import INTERRUPTED
from tassa.project.yaml.message_literal import literal
from tassa.xml.nodes import local_name

#: The most cases that pinning one scenario takes.
MOST_CASES = 16

_MOST_RULES = 8
#: How late a real engine may act on a timer.
_ENGINE_SECONDS = 2


def as_passing_test(run: Tried, name: str) -> tuple[Scenario, Observation] | None:
    """A passing test of a run that has no defect, and what it was seen to do. None if no such test passes."""
    runner = run.runner
    scenario = replace(run.scenario, steps=_steps_taken(run))
    tried = runner.as_probe(scenario, f"{run.rest}s" if run.rest else None)
    first, *others = (runner.run(tried, later=later) for later in range(3))
    if defect_in(first.result.trace):
        return None
    alike = [first, *(each for each in others if _outline(each) == _outline(first))]
    # A race shows only in some orders, so a process with parallel branches is given more of them.
    is_parallel = any(each.kind in ("flow", "forEach") for each in first.started)
    for strict in (True, False) if len(alike) > len(others) else ():
        test = _test(run, scenario, alike, strict)
        checks = (runner.run(test, later=later, saved_as=name) for later in range(3, 9 if is_parallel else 4))
        if all(each.result.verdict == "pass" and not defect_in(each.result.trace) for each in checks):
            return test, first
    test = _test(run, scenario, alike, True).put(("keys", "seed"), str(runner.seed))
    return (test, first) if runner.run(test, saved_as=name).result.verdict == "pass" else None


def as_known_defect(run: Tried, defect: Defect, name: str) -> tuple[Scenario, Observation] | None:
    """A test that fails on the defect. It pins nothing, so that any repair passes. None if it does not show it."""
    runner, patience = run.runner, timeout_for(max(each.seconds for each in run.seen.sent))
    scenario = runner.expecting(replace(run.scenario, steps=_steps_taken(run)), CHOSEN_ANSWER)
    # The seed keeps the order of branches and the generated values under which the defect showed.
    keys = {"known_defect": defect.text, **scenario.keys, **patience, "seed": str(runner.seed)}
    steps = [*scenario.steps, *([{"wait": f"{run.rest}s"}] if run.rest else []), *defect.steps]
    test = replace(scenario, steps=steps, keys=keys)
    seen = runner.run(test, saved_as=name)
    return (test, seen) if seen.result.known_defect and defect_in(seen.result.trace) == defect else None


def _steps_taken(run: Tried) -> list[Data]:
    """The run's steps, up to the first call that was never answered."""
    silent = (path for path, sent in zip(run.scenario.calls(), run.seen.sent, strict=False) if _is_silent(sent))
    return run.scenario.steps[: next((int(path[1]) + 1 for path in silent), None)]


def _is_silent(sent: SentCall) -> bool:
    return not isinstance(sent.outcome, Message | Accepted | Fault)


def _outline(seen: Observation) -> object:
    """What must be the same in two runs for one test to fit both: the kinds of answer, and the invokes."""
    outcomes = [(type(each.outcome), getattr(each.outcome, "name", None)) for each in seen.sent]
    return outcomes, Counter(each.call.activity for each in seen.asked)


def _test(run: Tried, scenario: Scenario, seen: Sequence[Observation], strict: bool) -> Scenario:
    runner, first = run.runner, seen[0]
    for path, sent in zip(scenario.calls(), zip(*(each.sent for each in seen), strict=True), strict=False):
        step = scenario.at(path)
        scenario = scenario.put(path, step | _expectation(runner, step["call"], sent, first.until))
    mocks = {label: _rules(runner, label, rules, seen, strict) for label, rules in scenario.mocks.items()}
    steps = [*scenario.steps, *_waits(run.rest, first), *_assertions(run, first)]
    is_timed = all("within" in scenario.at(path) for path in scenario.calls())
    patience = {} if is_timed else timeout_for(max(each.seconds for one in seen for each in one.sent))
    # A mock with no rules must never be called. That is untrue of a call which the template has answered.
    invoked = {channel_of(ref.process, runner.invokes[ref]) for ref in runner.invokes_in(first)}
    required = {label: rules for label, rules in mocks.items() if rules or not runner.played(label).channels & invoked}
    # Such a call still needs a mock if its partner has an address, or the test would count as a live one.
    unused = {key: rules for key, rules in scenario.mocks.items() if key not in required and _is_live(runner, key)}
    return replace(scenario, steps=steps, mocks=unused, required=required, keys=scenario.keys | patience)


def _is_live(runner: ScenarioRunner, label: str) -> bool:
    return any(link in runner.project.sections["partners"].mapping() for _, link, _ in runner.played(label).channels)


def _expectation(runner: ScenarioRunner, label: str, sent: Sequence[SentCall], until: float) -> dict[str, Data]:
    operation, outcome, seconds = runner.called(label).operation, sent[0].outcome, sent[0].seconds
    if _is_silent(sent[0]):
        return {"expect_timeout": f"{max(DEFAULT_TIMEOUT, math.ceil(until))}s"}
    expected: dict[str, Data] = {}
    if isinstance(outcome, Fault):
        name, shape = operation.fault(outcome.name)
        detail = shape and _stable(shape, [each.outcome.data for each in sent])  # type: ignore[union-attr]
        written = local_name(name) if shape else outcome.name
        expected["expect_fault"] = {"name": written, "detail": detail} if detail else written
    elif operation.reply and (reply := _stable(operation.reply, [each.outcome for each in sent])):
        expected["expect"] = reply
    if seconds >= 1 and all(each.seconds == seconds for each in sent):
        expected["within"] = [f"{math.floor(seconds)}s", f"{math.ceil(seconds * 1.1) + 1}s"]
    return expected


def _stable(shape: Shape, messages: Sequence[object]) -> Data:
    """The expectation that fits all those messages."""
    return common_to([expectation_of(shape, each) if isinstance(each, Message) else GONE for each in messages])


def _rules(
    runner: ScenarioRunner, label: str, rules: list[Data], seen: Sequence[Observation], strict: bool
) -> list[Data]:
    """The rules of a test's mock.

    With `strict` each request has its own, and otherwise they fit what all have in common.
    """
    shape = runner.played(label).operation.request
    calls = [[each for each in calls_to(runner, one, label) if each.outcome is not INTERRUPTED] for one in seen]
    if not calls[0]:
        return []
    if len(rules) == 1:
        calls = [sorted(each, key=_place) for each in calls]
    wanted = [
        _fit(shape, [each.call.message for each in same]) | _headers(runner, shape, same)
        for same in zip(*calls, strict=False)
    ]
    turns = [(key, len(list(same))) for key, same in itertools.groupby(zip(wanted, _answers(rules), strict=False))]
    if strict and len(turns) <= _MOST_RULES:
        return [{**fit, **answer, "times": str(times)} for (fit, answer), times in turns]
    common = {key: value for key, value in common_to(wanted).items() if value}
    return [{"when": {}, **common, **rule} for rule in rules]


def _fit(shape: Shape, requests: Sequence[Message]) -> dict[str, Data]:
    """The keys of a rule that fits all those requests, and their properties."""
    properties = common_to([literal(dict(each.properties)) for each in requests])
    return {"when": _stable(shape, requests) or {}, **({"when_properties": properties} if properties else {})}


def _headers(runner: ScenarioRunner, shape: Shape, calls: Sequence[InvokeRecord]) -> dict[str, Data]:
    """The key that fits the headers which an invoke takes from its header variables."""
    invoke = runner.invokes.get(calls[0].call.activity) if calls[0].call.activity else None
    if not (invoke and invoke.request.extras and invoke.request.extras.header_variables):
        return {}
    headers = common_to([literal(shape.header_data(each.call.message)) for each in calls])
    return {"when_headers": headers} if headers else {}


def _place(asked: InvokeRecord) -> tuple[int, str]:
    return asked.call.activity.id if asked.call.activity else 0, asked.call.message.as_text()


def _answers(rules: list[Data]) -> Iterator[Data]:
    for rule in rules:
        answer = {key: value for key, value in rule.items() if key != "times"}
        if len(callbacks := answer.get("callback", ())) == 1:
            answer["callback"] = callbacks[0]
        yield from itertools.repeat(answer, int(rule["times"])) if "times" in rule else itertools.repeat(answer)


def _waits(rest: int, seen: Observation) -> Iterator[Data]:
    """The closing steps that let `rest` seconds pass.

    Where a timer ends the instance, they show that it is not early, and leave a real engine time to act on it.
    """
    ended = seen.ends.get(seen.sent[-1].instance or 0)
    if rest and ended and ended.at > seen.result.steps[-1].at + rest - 1:
        yield from ({"wait": f"{rest - 1}s"}, {"assert": {"state": "waiting"}}) if rest > 1 else ()
        yield {"wait": f"{1 + _ENGINE_SECONDS}s"}
    elif rest:
        yield {"wait": f"{rest}s"}


def _assertions(run: Tried, seen: Observation) -> Iterator[Data]:
    """Steps for what replies and mocks do not show: how often a partner was called, and how the instance ended."""
    instance = seen.sent[-1].instance
    completed = Counter(each.activity.label for each in seen.events(ActivityCompleted) if each.instance == instance)
    invokes = {each.call.activity.label for each in seen.asked if each.call.activity}
    for label in sorted(each for each in invokes if completed[each] > 1):
        yield {"assert": {"activity": label, "count": str(completed[label])}}
    state = ended.state if (ended := seen.ends.get(instance or 0)) else "waiting"
    if state != "completed" or run.rest or isinstance(seen.sent[-1].outcome, Accepted):
        yield {"assert": {"state": state}}
