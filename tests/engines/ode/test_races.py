"""Differences that come from when ODE does a thing. Each has its name, and nothing else is given that name."""

import queue
from functools import partial

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.deployed import DeployedPackage
from tassa.engines.ode.engine import OdeEngine
from tassa.runner.compare.both_engines import run_on_both
from tassa.runner.compare.ode_deviations import ENDLESS
from tassa.runner.compare.ode_races import OWN_TIME, RUNS_ON
from tassa.runner.plan.planning import plan
from tests.engines.ode.stories import Story, project_of, runner_on
from tests.engines.ode.test_differences import OTHERS
from tests.engines.workbench import (
    ASK,
    BEGIN,
    START,
    TELL,
    assign,
    caught,
    copy,
    note,
    process,
    reply,
    replying,
    sequence,
    throw,
    wait,
)

WITHIN = "steps: [{call: P.run, with: '1', within: %s}]"
TOLD = "mocks: {supplier.tell: [{}]}, steps: [{call: P.run, with: '1'}]"
TELL_NEXT = TELL.replace('"in"', '"next"')
HALF_DONE = f"<assign>{copy('2', '$next.p')}{copy('$answer.p', '$n')}</assign>"


def beside(ours, theirs, engine=None, max_activities=None):
    """Compares two stories. With no engine, the second is run on the embedded one, and stands for what ODE did."""
    first, second = project_of(ours), project_of(theirs)
    with (
        runner_on(first, EmbeddedEngine(max_activities)) as one,
        runner_on(second, engine or EmbeddedEngine()) as other,
    ):
        [result] = run_on_both(one, other, plan(first).batches[0])
    return result


def waiting(seconds, keys):
    return Story(replying(wait(seconds)), keys=keys)


@pytest.mark.parametrize(
    ("within", "theirs", "name"),
    [("3s", 4, OWN_TIME), ("[3s, 9s]", 4, OWN_TIME), ("[3s, 60s]", 30, None), ("[2s, 9s]", 1, None)],
)
def test_only_a_reply_that_is_a_little_later_is_put_down_to_ode_s_own_time(within, theirs, name):
    result = beside(waiting(2, WITHIN % within), waiting(theirs, WITHIN % within))
    assert result.disagreement.deviation == name


def test_a_timer_that_ode_was_never_seen_to_fire_does_not_pass():
    assert beside(waiting(2, WITHIN % "3s"), waiting(3600, WITHIN % "3s")).verdict == "fail"


def test_an_instance_that_stands_still_at_no_timer_is_not_put_down_to_ode_s_own_time():
    theirs = waiting(4, WITHIN % "3s")
    ours = theirs._replace(bpel=theirs.bpel.replace("PT4S", "PT0S"))
    assert beside(ours, theirs).disagreement.deviation is None


def test_ode_is_too_slow_for_a_within_that_leaves_it_no_time(ode_url):
    story = waiting(1, WITHIN % "1s")
    result = beside(story, story, OdeEngine(ode_url))
    assert (result.verdict, result.disagreement.deviation) == ("fail", OWN_TIME)


def test_ode_may_not_have_acted_on_a_timer_at_the_very_end_of_a_wait(ode_url):
    bpel = process(sequence(START.format(""), BEGIN, reply(), wait(1), *[ASK.format("")] * 8, wait(1)))
    steps = "[{call: P.run, with: '1'}, {wait: 2s}, {assert: {state: completed}}]"
    story = Story(bpel, keys=f"mocks: {{supplier.ask: [{{reply: x}}]}}, steps: {steps}")
    assert beside(story, story, OdeEngine(ode_url)).disagreement.deviation == OWN_TIME


def flow(*branches, keys=TOLD):
    bpel = replying(assign("1", "$next.p"), caught(f"<flow>{''.join(branches)}</flow>", "<empty/>"))
    return Story(bpel, keys=keys, dialect="ode")


def test_ode_sends_what_a_faulting_branch_has_half_written(ode_url):
    story = flow(TELL_NEXT, HALF_DONE)
    # ODE starts the branches in any order, and the engines agree if the invoke comes first.
    results = (beside(story, story, OdeEngine(ode_url)) for _ in range(20))
    assert next(each.disagreement for each in results if each.disagreement).deviation == RUNS_ON


@pytest.mark.parametrize(("their_reply", "name"), [("a", RUNS_ON), ("b", None)])
def test_a_half_written_message_excuses_no_other_difference(their_reply, name):
    def story(first, ending):
        # The assign starts only after a wait, so the invoke is sent in every order.
        racing = caught(f"<flow>{sequence(wait(0), HALF_DONE)}{TELL_NEXT}</flow>", "<empty/>")
        return Story(replying(assign(first, "$next.p"), racing, note(ending)), keys=TOLD)

    result = beside(story("1", "a"), story("2", their_reply))
    assert result.disagreement.deviation == name


def test_another_message_is_not_put_down_to_a_fault_that_comes_after_it():
    ours, theirs = (flow(sequence(wait(1), throw()), sequence(assign(each, "$next.p"), TELL_NEXT)) for each in "23")
    result = beside(ours, theirs)
    assert (result.verdict, result.disagreement.deviation) == ("fail", None)


def test_a_refusal_that_arrives_while_the_trace_is_read_is_not_taken_for_a_hang(ode_url, monkeypatch):
    held, send, instances = queue.SimpleQueue(), DeployedPackage.send, DeployedPackage.instances

    def sending(package, request, link, session, answer):
        send(package, request, link, session, lambda outcome: held.put(partial(answer, outcome)))

    def reading(package):
        while not held.empty():
            held.get()()
        return instances(package)

    monkeypatch.setattr(DeployedPackage, "send", sending)
    monkeypatch.setattr(DeployedPackage, "instances", reading)
    name = "ODE serves only the operations that the binding has"
    assert beside(OTHERS[name], OTHERS[name], OdeEngine(ode_url)).disagreement.deviation == name


def test_an_endless_loop_is_named_where_it_keeps_ode_busy(installation, own_state, monkeypatch):
    monkeypatch.setenv("TASSA_MAX_ODE_SECONDS", "5")
    bpel = replying("<while><condition>true()</condition><empty/></while>")
    story = Story(bpel, keys="must_end: true, steps: [{call: P.run, with: '1', within: 8s}]")
    result = beside(story, story, OdeEngine(), max_activities=1000)
    assert (result.verdict, result.disagreement.deviation) == ("error", ENDLESS)
