"""Expressions in XQuery: each value here is what ODE 1.3.8 gives, and the embedded engine must give the same."""

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.errors import ToolError
from tests.bpel.check.bench import problems
from tests.engines.ode.stories import ORDER, Story, shows, typed
from tests.engines.workbench import assign, caught, note, replying, run, show

XQUERY = 'expressionLanguage="urn:oasis:names:tc:wsbpel:2.0:sublang:xquery1.0"'


def computed(query, target="$log"):
    return assign(f"<from {XQUERY}><![CDATA[{query}]]></from>", target)


def when(query):
    return f"<if><condition {XQUERY}><![CDATA[{query}]]></condition>{note('yes')}<else>{note('no')}</else></if>"


QUERIES = {
    "a loop": (computed("string-join(for $x in $order/* order by number($x) descending return string($x), '-')"), "10-9"),
    "a part": (computed("concat($in.p, '!')"), "1!"),
    "a typed variable": (computed("if ($n + 1 eq 1) then 'one' else 'other'"), "one"),
    "a boolean": (assign("false()", "$b") + computed("if ($b) then 'true' else 'false'"), "false"),
    "a value that does not fit its type": (assign("2.5", "$n") + computed("string(count($n))"), "0"),
    "a date": (assign("'2020-01-31'", "$day") + computed("string(month-from-date($day))"), "1"),
    "a new element": (computed("<t:order><t:id>{$order/t:id + 1}</t:id></t:order>", "$order") + show("$order/t:id"), "10"),
    "the default namespace": (computed("string(namespace-uri(<a/>))"), "http://docs.oasis-open.org/wsbpel/2.0/process/executable"),
    "a new element with no prefix": (computed("<t:order><a>x</a></t:order>", "$order") + show("$order/a"), "x"),
    "conditions": (when("$order/t:id = 9") + when("'false'") + when("$order/t:id"), "yesnono"),
    "an unwritten variable": (
        caught(computed("$answer.p"), note("other"), f'<catch faultName="bpel:uninitializedVariable">{note("no")}</catch>'),
        "no",
    ),
    "no result": (caught(computed("()"), note("other"), f'<catch faultName="bpel:selectionFailure">{note("no")}</catch>'), "no"),
}  # fmt: skip


def story(name):
    return Story(
        replying(ORDER, QUERIES[name][0], variables=typed("b", "boolean") + typed("day", "date")), dialect="ode"
    )


@pytest.mark.parametrize("name", QUERIES)
def test_the_embedded_engine_gives_this_value(name):
    shows(story(name), EmbeddedEngine(), QUERIES[name][1])


@pytest.mark.parametrize("name", QUERIES)
def test_ode_gives_this_value(name, ode_url):
    shows(story(name), OdeEngine(ode_url), QUERIES[name][1])


def test_check_does_not_read_a_query_as_xpath():
    assert not problems(replying(computed("for $x in <a>f:g()</a> return $x")), dialect="standard")


@pytest.mark.parametrize("query", ["for $x", "t:unknown()", "doc('t.wsdl')"])
def test_a_query_that_cannot_run_is_an_error_that_no_handler_catches(query):
    with pytest.raises(ToolError):
        run(caught(computed(query), note("caught")))


@pytest.mark.parametrize("dialect", ["oracle", "openesb", "ibm"])
def test_a_dialect_with_no_binding_for_xquery_does_not_borrow_one(dialect):
    with pytest.raises(ToolError, match=r"the expression language \S+xquery1\.0"):
        run(caught(computed("'a'"), note("caught")), dialect=dialect)
