import re

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.events.trace import ActivityCompleted, ActivityStarted, BranchTaken, MessageExchanged, VariableWritten
from tests.engines.ode.recording import FOLDER, STORIES, replayed, run


def told(result):
    """Without ODE's times, and without bodies, whose prefixes are each engine's own."""
    steps = [
        (type(each), getattr(each, "branch", None) or each.activity)
        for each in result.trace
        if isinstance(each, ActivityStarted | ActivityCompleted | BranchTaken)
    ]
    messages = [(each.activity, each.role, each.fault) for each in result.trace if isinstance(each, MessageExchanged)]
    variables = {
        each.name: re.sub("<.*?>", "", each.value) for each in result.trace if isinstance(each, VariableWritten)
    }
    return result.verdict, result.activity, steps, messages, variables


@pytest.mark.parametrize(
    ("story", "verdict"), [("sold", "pass"), ("refused", "pass"), ("faulted", "fail"), ("parked", "fail")]
)
def test_ode_s_answers_become_the_events_of_the_embedded_engine(story, verdict):
    result = replayed(story)
    assert result.verdict == verdict, result.reason
    assert told(result) == told(run(story, EmbeddedEngine()))


def test_an_uncaught_fault_has_ode_s_explanation_and_the_original_line():
    reason = replayed("faulted").reason
    assert "the uncaught fault selectionFailure at the assign 'Wrap' (Shop.bpel:24)" in reason
    assert "$item.p/s:ribbon" in reason


def test_a_parked_invoke_is_reported_without_waiting_for_the_timeout():
    reason = replayed("parked").reason
    assert "no reply can ever come" in reason
    assert "'Reserve' (Shop.bpel:28) waiting for an operator" in reason
    assert "faultOnFailure" in reason


def test_a_compile_error_is_shown_at_the_original_line():
    result = replayed("uncompiled")
    assert result.verdict == "error"
    assert re.search(r"Shop\.bpel:2[23]: ODE does not compile this: .*itme", result.reason)


@pytest.mark.parametrize("story", STORIES)
def test_a_recording_says_nothing_of_where_it_was_made(story):
    text = (FOLDER / f"{story}.json").read_text()
    assert set(re.findall(r"127\.0\.0\.1:(\d+)", text)) <= {"8080", "8765", "9100", "9101"}
    assert all(path.startswith("/ode/WEB-INF") for path in re.findall(r"file:(/[^\s<]*)", text))
