"""A scope's alarms under the `ode` dialect: when the scope hangs, and when it does not."""

import pytest

from tassa.dialects.ode.quirks import Quirk
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.engines.protocol import OUTLASTED_SCOPE
from tests.engines.ode.quirk_stories import EVERY_TWO_SECONDS
from tests.engines.ode.stories import FAULTED, Story, alarmed, compared, shows
from tests.engines.ode.test_races import beside
from tests.engines.workbench import assign, caught, note, outcomes, replying, sequence, throw, wait

AFTER_A_SECOND, AT_ONCE = "<for>'PT1S'</for>", "<for>'PT0S'</for>"
SLOW = sequence(wait(2), note("#"))
FAULTING = sequence(wait(2), throw())
OUTLASTED = alarmed(AFTER_A_SECOND, SLOW, wait(2))
GROWING = "<repeatEvery>concat('PT', $n + 1, 'S')</repeatEvery>"

#: Each has its reply, or else what the failure says.
STORIES = {
    "a handler that ends first": (alarmed(AFTER_A_SECOND, note("#"), wait(2)), "#"),
    "a fault after the handler": (caught(alarmed(AFTER_A_SECOND, note("#"), FAULTING), FAULTED), "#fault"),
    "a handler that its scope's fault terminates": (caught(alarmed(AFTER_A_SECOND, SLOW, FAULTING), FAULTED), OUTLASTED_SCOPE),
    "a handler that a parallel fault terminates": (
        caught(f"<flow>{alarmed(AFTER_A_SECOND, SLOW, wait(9))}{FAULTING}</flow>", FAULTED), OUTLASTED_SCOPE
    ),
    "a scope that runs again": (
        f'<while><condition>$n &lt; 2</condition>{sequence(assign("$n + 1", "$n"), alarmed(AT_ONCE, note("#"), wait(1)))}</while>',
        "##",
    ),
    "a late handler that faults": (caught(alarmed(AFTER_A_SECOND, sequence(SLOW, throw()), wait(2)), FAULTED), "#fault"),
    "a late repeating handler that faults": (
        caught(alarmed(EVERY_TWO_SECONDS, sequence(SLOW, throw()), wait(3)), FAULTED), "#fault"
    ),
    "an interval that changes": (alarmed(GROWING, sequence(note("#"), assign("9", "$n")), wait(3)), "#"),
    "a fault beside a scope that hangs": (
        caught(f"<flow>{OUTLASTED}{sequence(wait(4), throw())}</flow>", FAULTED), OUTLASTED_SCOPE
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", STORIES)
def test_the_embedded_engine_gives_what_ode_gives(name):
    activity, expected = STORIES[name]
    shows(Story(replying(activity), dialect="ode"), EmbeddedEngine(), expected)


@pytest.mark.parametrize("name", STORIES)
def test_ode_gives_that(name, ode_url):
    activity, expected = STORIES[name]
    shows(Story(replying(activity), dialect="ode"), OdeEngine(ode_url), expected)


def test_a_handler_of_the_process_hangs_it_on_both_engines(ode_url):
    handlers = f"<eventHandlers><onAlarm>{AFTER_A_SECOND}<scope>{SLOW}</scope></onAlarm></eventHandlers>"
    keys = "steps: [{call: P.run, with: '1'}, {wait: 3s}, {assert: {state: completed}}]"
    result = compared(Story(replying(wait(2), handlers=handlers), keys=keys, dialect="ode"), OdeEngine(ode_url))
    assert (result.verdict, result.disagreement) == ("fail", None)


@pytest.mark.parametrize(("time", "body"), [(AT_ONCE, "<empty/>"), (AFTER_A_SECOND, wait(1))])
def test_a_handler_that_waits_for_nothing_hangs_no_scope(time, body):
    assert outcomes(alarmed(time, sequence(*["<empty/>"] * 9), body), note("on"), dialect="ode") == {"on"}


def test_ode_may_hang_at_an_alarm_that_is_due_at_once(ode_url):
    story = Story(replying(alarmed(AT_ONCE, note("#"), "<empty/>")), dialect="ode")
    results = (compared(story, OdeEngine(ode_url)) for _ in range(30))
    hung = next(each for each in results if each.disagreement)
    assert (hung.verdict, hung.disagreement.deviation) == ("fail", Quirk.OUTLASTING_ALARM_HANGS.value)


def test_a_scope_that_hangs_excuses_no_earlier_difference():
    ours = Story(replying("<empty/>", OUTLASTED))
    theirs = Story(replying(caught(throw(), "<empty/>"), OUTLASTED), dialect="ode")
    assert beside(ours, theirs).disagreement.deviation is None
