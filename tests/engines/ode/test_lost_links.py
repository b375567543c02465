"""The links that ODE may lose at the end of a sequence. TASSA's markers must neither cause nor prevent that."""

import pytest

from tassa.bpel.draft import Draft
from tassa.dialects.ode.quirks import Quirk
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.engines.ode.instrument import add_marks
from tassa.xml.parser import parse_message
from tests.dialects.test_ode_checks import warned
from tests.engines.ode.quirk_stories import linked, source, target
from tests.engines.ode.stories import CALL, Story, compared, project_of, runner_on, shows
from tests.engines.ode.test_races import beside
from tests.engines.workbench import ASK, caught, note, sequence, throw

ASKS = ASK.format("")
EMPTY = "<empty/>"
A, B = source("a"), source("b")
LATE_TARGET = sequence(ASKS, ASKS, ASKS, target("a"))
A_AND_C = A.replace("</sources>", '<source linkName="c"/></sources>')
THROW_AFTER_C = sequence('<targets><target linkName="c"/></targets>', throw())
FAULTING_FLOW = f"<flow>{A_AND_C}{THROW_AFTER_C}</flow>"
LINKED_FLOW = FAULTING_FLOW.replace("<flow>", '<flow><sources><source linkName="b"/></sources>')
KEPT, LOST, EITHER = {"#"}, {""}, {"#", ""}

#: The branches of a flow, and the replies that ODE gives.
FLOWS = {
    "a join of two sequences": ((sequence(ASKS, A), sequence(ASKS, B), target("a", "b")), LOST),
    "a target that is reached later": ((sequence(A), LATE_TARGET), EITHER),
    "a source deep in the last activity": ((sequence(EMPTY, f"<scope>{A}</scope>"), LATE_TARGET), EITHER),
    "a sequence that ends in a fault": ((caught(sequence(FAULTING_FLOW, EMPTY), EMPTY), LATE_TARGET), EITHER),
    "a target that waits for no other link": ((sequence(ASKS, A), target("a")), KEPT),
    "the last link of a join": ((A, sequence(ASKS, ASKS, B), target("a", "b")), KEPT),
    "an activity after the source": ((sequence(A, EMPTY), LATE_TARGET), KEPT),
    "a source in an if": ((f"<if><condition>true()</condition>{A}</if>", LATE_TARGET), KEPT),
    "a fault in no sequence": ((caught(FAULTING_FLOW, EMPTY), LATE_TARGET), KEPT),
    "a fault in a source in no sequence": ((caught(LINKED_FLOW, EMPTY), LATE_TARGET, target("b")), KEPT),
}
each_flow = pytest.mark.parametrize("name", FLOWS)


def story(*branches, dialect="ode", suppress="yes"):
    mocks = "mocks: {supplier.ask: [{reply: x}]}, " if ASKS in "".join(branches) else ""
    return Story(linked(*branches, suppress=suppress), keys=mocks + CALL, dialect=dialect)


@each_flow
def test_the_ode_dialect_loses_a_link_wherever_ode_may(name):
    branches, replies = FLOWS[name]
    shows(story(*branches), EmbeddedEngine(), "#" if replies == KEPT else "")
    shows(story(*branches, dialect="standard"), EmbeddedEngine(), "#")


@each_flow
def test_ode_gives_those_replies(name, ode_url):
    branches, replies = FLOWS[name]
    project = project_of(story(*branches))
    with runner_on(project, OdeEngine(ode_url)) as runner:
        results = [runner.run_test(project.tests["T"]) for _ in range(25)]
    assert {parse_message(each.response).text or "" for each in results} == replies


@pytest.mark.parametrize("suppress", ["yes", "no"])
@pytest.mark.parametrize("dialect", ["ode", "standard"])
def test_a_comparison_explains_whichever_ode_does(ode_url, dialect, suppress):
    either = story(sequence(A), LATE_TARGET, dialect=dialect, suppress=suppress)
    found = [compared(either, OdeEngine(ode_url)).disagreement for _ in range(20)]
    assert {each and each.deviation for each in found} == {None, Quirk.SEQUENCE_LOSES_LINKS.value}


@pytest.mark.parametrize("order", range(4))
def test_a_link_is_kept_where_nothing_has_waited(order):
    quick = story(sequence(A), target("a"))
    shows(quick._replace(keys=f"order: {order}, {CALL}"), EmbeddedEngine(), "#")


def test_a_sequence_with_no_activity_is_marked_and_compared():
    ours, theirs = (story("<sequence/>", sequence(A), LATE_TARGET, dialect=each) for each in ("ode", "standard"))
    [process] = project_of(ours).composition.processes.values()
    assert set(process.scope.walk()) - {process.scope} == {
        marks[-1].activity for marks in add_marks(Draft(process)).values()
    }
    assert beside(ours, theirs).disagreement.deviation == Quirk.SEQUENCE_LOSES_LINKS.value


def test_a_join_failure_names_the_lost_link():
    shows(story(sequence(A), LATE_TARGET, suppress="no"), EmbeddedEngine(), "ODE may lose the link 'a'")


def test_a_kept_link_is_named_but_excuses_no_earlier_difference():
    def telling(text, dialect):
        return story(sequence(A), sequence(note(text).replace("$log</to>", "$in.p</to>"), LATE_TARGET), dialect=dialect)

    ours = telling("x", "ode")
    assert beside(ours, telling("x", "standard")).disagreement.deviation == Quirk.SEQUENCE_LOSES_LINKS.value
    assert beside(ours, telling("y", "standard")).disagreement.deviation is None


def test_a_link_that_ode_cannot_lose_is_not_given_that_name():
    ours = story(sequence(A, EMPTY), LATE_TARGET)
    false = '<source linkName="a"><transitionCondition>false()</transitionCondition></source>'
    theirs = ours._replace(bpel=ours.bpel.replace('<source linkName="a"/>', false))
    assert beside(ours, theirs).disagreement.deviation is None


@pytest.mark.parametrize("last", [A, f"<scope>{A}</scope>"])
def test_check_warns_of_a_link_from_the_end_of_a_sequence(last):
    [(rule, message)] = warned(linked(sequence(EMPTY, last), target("a")), dialect="ode")
    assert (rule, "add an <empty/> after" in message) == ("ode-deviates", True)
    assert not warned(linked(sequence(last, EMPTY), target("a")), dialect="ode")
    assert not warned(linked(last, target("a")), dialect="ode")
