"""Open requests, handlers and the life of a correlation set, as OpenESB has them and as the standard has them."""

import json

import pytest

from tassa.contracts.messages.model import Fault
from tests.engines.workbench import (
    ASK,
    TELL,
    Bench,
    assign,
    caught,
    correlations,
    echo,
    message,
    note,
    process,
    reply,
    replying,
    run,
    said,
    sequence,
    show,
    throw,
    wait,
)
from tests.runner.stories import saved, tassa

MORE = f'<receive partnerLink="client" operation="more" variable="next">{correlations(a="no")}</receive>'


def on_both(*body, **options):
    """The reply on OpenESB, and by the standard."""
    return tuple(run(*body, dialect=each, **options) for each in ("openesb", "standard"))


def test_a_reply_with_no_open_request_does_nothing_but_needs_its_variable():
    assert on_both(reply("more"), note("on")) == ("on", "!missingRequest")
    assert on_both('<reply partnerLink="client" operation="more" variable="answer"/>')[0] == "!uninitializedVariable"


def test_a_second_request_takes_the_place_of_an_open_one():
    one = Bench(replying(MORE, MORE, reply("more", "'answered'"), start=correlations(a="yes")), dialect="openesb")
    started, first, second = one.send("run"), one.send("more"), one.send("more")
    assert (said(started), said(first), said(second)) == ("", None, "answered")


@pytest.mark.parametrize(("dialect", "seconds", "expected"), [("openesb", 0, "alarm"), ("openesb", 1, "message"), ("standard", 0, "message")])  # fmt: skip
def test_an_alarm_that_is_due_beats_a_message_that_has_come(dialect, seconds, expected):
    arm = f'<onMessage partnerLink="client" operation="notify" variable="next">{correlations(a="no")}{note("message")}</onMessage>'
    pick = f"<pick>{arm}<onAlarm><for>'PT{seconds}S'</for>{note('alarm')}</onAlarm></pick>"
    one = Bench(replying(pick, start=correlations(a="yes")), dialect=dialect)
    one.send("notify")
    assert one.call() == expected


@pytest.mark.parametrize(
    ("attributes", "handler", "expected"),
    [
        ('faultVariable="f" faultElement="t:order"', note("data"), ("all", "data")),
        ('faultName="t:oops" faultVariable="f" faultElement="t:order"', show("$f/t:id"), ("!uninitializedVariable", "7")),
        ('faultName="t:oops" faultVariable="f" faultElement="t:problem"', note("name"), ("name", "all")),
    ],
)  # fmt: skip
def test_an_element_is_no_data_of_a_fault(attributes, handler, expected):
    order = assign("<from><literal><t:order><t:id>7</t:id></t:order></literal></from>", "$order")
    assert on_both(order, caught(throw(variable="order"), note("all"), f"<catch {attributes}>{handler}</catch>")) == expected  # fmt: skip


def test_a_compensate_in_a_scope_within_a_handler_acts_on_that_scope():
    done = sequence(f"<scope><compensationHandler>{note('undone')}</compensationHandler><empty/></scope>", throw())
    assert on_both(caught(done, "<scope><compensate/></scope>")) == ("", "undone")
    assert on_both(caught(done, sequence("<compensate/>"))) == ("undone", "undone")


def test_a_scope_cannot_initiate_its_correlation_set_in_its_next_run():
    sets = '<correlationSets><correlationSet name="c" properties="t:key"/></correlationSets>'
    scope = f"<scope>{sets}{sequence(TELL[:-2] + '>' + correlations(c='yes') + '</invoke>', show('$i'))}</scope>"
    bounds = "<startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>"
    loop = f'<forEach counterName="i" parallel="no">{bounds}{scope}</forEach>'
    assert on_both(caught(loop, note("!"))) == ("1!", "12")


@pytest.mark.parametrize(("dialect", "expected"), [("openesb", "1"), ("standard", "!correlationViolation")])
def test_an_invoke_that_failed_has_initiated_nothing(dialect, expected):
    calls = []

    def fail_once(call, answer):
        calls.append(call)
        echo(call, answer) if calls[1:] else answer(Fault("{urn:t}no", message("problem", 1)))

    asking = ASK.format('<correlations><correlation set="a" initiate="yes" pattern="request"/></correlations>')
    body = caught(asking, "<empty/>"), asking, show("$answer.p")
    assert run(*body, dialect=dialect, partners=fail_once) == expected
    assert run(asking, asking, dialect=dialect) == "!correlationViolation"


@pytest.mark.parametrize(("dialect", "seconds", "state"), [("openesb", 2, "faulted"), ("openesb", 0, "completed"), ("standard", 2, "completed")])  # fmt: skip
def test_a_reply_to_an_invoke_that_was_terminated_faults(tmp_path, dialect, seconds, state):
    start = '<receive partnerLink="supplier" operation="ask" variable="in" createInstance="yes"/>'
    answering = reply("ask", "'late'").replace('"client"', '"supplier"')
    partner = process(sequence(start, wait(seconds), answering)).replace('"P"', '"Q"').replace("partnerRole=", "myRole=")  # fmt: skip
    caller = replying(caught(f"<flow>{ASK.format('')}{sequence(wait(1), throw())}</flow>", note("gave up")), wait(5))
    yaml = f"dialect: {dialect}\ntests:\n  late:\n    steps: [{{call: P.run, with: '1', expect: gave up}}]\n"
    saved(tmp_path, yaml, caller, {"q.bpel": partner})
    [case] = json.loads(tassa("run", tmp_path, "--format", "json").stdout)["cases"]
    assert (case["verdict"], "has been terminated" in case["reason"]) == (("fail", True) if state == "faulted" else ("pass", False))  # fmt: skip
