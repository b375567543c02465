"""ODE's functions: each value here is what ODE 1.3.8 gives, and the embedded engine must give the same."""

from xml.sax.saxutils import escape

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.xml.parser import parse_message
from tests.engines.ode.stories import Story, project_of, runner_on
from tests.engines.ode.test_differences import ODE_PREFIX
from tests.engines.workbench import XPATH_2, assign, caught, literal, note, replying, show

ORDER = '<t:order state="new"><t:id k="v"> 7 </t:id><t:item>a<t:b>b</t:b>c<t:d>d</t:d></t:item>x<t:item>e f</t:item><t:total/></t:order>'
FAULT = "selectionFailure"
FAULTS = (
    *("bpel:selectionFailure", "bpel:invalidExpressionValue", "bpel:subLanguageExecutionFault"),
    *("ode:splitInvalidSource", "ode:combineUrlInvalidSource", "ode:composeUrlInvalidSource"),
)


def items(text, separator):
    found = f"ode:split-to-elements({text}, {separator}, 'x')"
    return f"concat(count({found}/x), ':', string-join({found}/x, '|'))"


FUNCTIONS = {
    items("'a, b,,c,,'", "','"): "4:a|b||c",
    items("'a1b22c'", r"'(\d)+'"): "3:a|b|c",
    items("'a.b'", "'.'"): "0:",
    items("'a|b'", "'|'"): "3:a|||b",
    items("',a'", "','"): "2:|a",
    items("''", "','"): "1:",
    items("$order/t:item[2]", r"'\s'"): "2:e|f",
    items("$order/t:item", "','"): "splitInvalidSource",
    "namespace-uri(ode:splitToElements('a', ',', 'x', 'urn:n')/*)": "urn:n",
    "ode:combine-url('http://h/a/b', '../c')": "http://h/c",
    "ode:combine-url('http://h/a/b?q#f', '?r')": "http://h/a/?r",
    "ode:combine-url('http://h/a/b?q', '#g')": "http://h/a/b?q#g",
    "ode:combine-url('http://h/a/b', '../../c')": "http://h/../c",
    "ode:combine-url('http://h/a/b/c', '..')": "http://h/a/",
    "ode:combine-url('http://h/a//b', './c')": "http://h/a//c",
    "ode:combine-url('http://h/a', '/x/../y')": "http://h/x/../y",
    "ode:combine-url('http://h', 'c')": "http://h/c",
    "ode:combine-url('http://h/a', 'https://i/c')": "https://i/c",
    "ode:combine-url('http://h/a/', $order/t:id)": "http://h/a/7",
    "ode:combine-url('h/a', 'c')": "combineUrlInvalidSource",
    "ode:combine-url('http://h/a', 'urn:c')": "combineUrlInvalidSource",
    "ode:compose-url('/{a}/{b=x y}/{c}', 'a', 'é/(!)~')": "/%C3%A9%2F(!)~/x%20y/",
    "ode:compose-url('{c}/d', 'a', 'b')": "{c}/d",
    "ode:compose-url('/{id}/{total=0}', $order)": "/7/0",
    "ode:compose-url('/{-opt|a|b}', 'a', 'b')": "composeUrlInvalidSource",
    "ode:expand-template('/{a}/{b}/{c=1}', 'a', $order/t:id)": "/7/{b}/1",
    "substring-before(ode:dom-to-string($order/t:id), 't:id')": '<?xml version="1.0" encoding="UTF-8"?>\n<',
    "ode:dom-to-string($order/t:item)": FAULT,
    "string(ode:insert-before($order, $order/t:item[2], $in.p))": " 7 abcdx1e f",
    "string(ode:insert-after($order/t:item[1], $in.p))": " 7 abcd1xe f",
    "string(ode:insert-after($order/t:item, $order/t:id))": FAULT,
    "string(ode:insert-as-first-into($order/t:item[1], $in.p))": "1abcd",
    "string(ode:insert-as-last-into($order/t:item[2], $order/t:item/t:b))": "e fb",
    "string(ode:insert-as-last-into($order, 'text'))": FAULT,
    "string(ode:delete($order/t:item[1]))": " 7 xe f",
    "string(ode:delete($order, $order/t:item[1]/t:b))": "acd",
    "string(ode:delete($order/t:item))": " 7 x",
    "string(ode:delete($order/t:none))": FAULT,
    "local-name(ode:rename($order/t:id, 't:n'))": "order",
    "count(ode:rename($order/t:id, 't:n')/t:n[not(@k)])": "1",
    "string(ode:rename($order/t:item[1], 't:n')/t:n)": "ac",
    "local-name(ode:rename($order/t:id, $order/t:total)/*[1])": "total",
    "string(ode:rename($order/t:id, 't:n', 't:kind')/t:n/@*)": "t:kind",
    "string(ode:rename($order/t:id, 'n'))": "invalidExpressionValue",
}


def values_on(engine, expressions):
    """One process evaluates them all, since a deployment on ODE is slow."""
    named = "".join(f'<catch faultName="{each}">{note(each.partition(":")[2])}</catch>' for each in FAULTS)
    body = "".join(caught(show(escape(each)), note("!other"), named) + note("¦") for each in expressions)
    bpel = replying(assign(literal(ORDER), "$order"), body, attributes=f"{XPATH_2} {ODE_PREFIX}")
    project = project_of(Story(bpel, dialect="ode"))
    with runner_on(project, engine) as runner:
        result = runner.run_test(project.tests["T"])
    assert result.verdict == "pass", result.reason
    return dict(zip(expressions, parse_message(result.response).text.split("¦"), strict=False))


def test_the_embedded_engine_gives_these_values():
    assert values_on(EmbeddedEngine(), FUNCTIONS) == FUNCTIONS


@pytest.mark.parametrize("start", range(0, len(FUNCTIONS), 9))
def test_ode_gives_these_values(start, ode_url):
    some = dict(list(FUNCTIONS.items())[start : start + 9])
    assert values_on(OdeEngine(ode_url), some) == some
