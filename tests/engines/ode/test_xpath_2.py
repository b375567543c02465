"""XPath 2.0 with its types: each value here is what ODE 1.3.8 gives, and the embedded engine must give the same."""

from xml.sax.saxutils import escape

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.xml.parser import parse_message
from tests.engines.ode.stories import Story, project_of, runner_on, when
from tests.engines.workbench import XPATH_2, assign, caught, literal, note, replying, sequence, show

FAULT = "fault"
ORDER = '<t:order state="new"><t:id>9</t:id><t:item>a</t:item><t:item>b</t:item><t:total>10.10</t:total></t:order>'
CODE = """<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:s">
  <simpleType name="code"><restriction base="string"/></simpleType></schema>"""
VARIABLES = {
    "seven": ("xsd:int", "007"),
    "half": ("xsd:int", "2.5"),
    "long": ("xsd:long", "12345678901234567"),
    "zero": ("xsd:long", "0"),
    "tenth": ("xsd:decimal", "0.10"),
    "million": ("xsd:double", "1000000"),
    "float": ("xsd:float", "1.1"),
    "text": ("xsd:string", "7"),
    "token": ("xsd:token", " a  b "),
    "yes": ("xsd:boolean", "yes"),
    "day": ("xsd:date", "2020-01-31"),
    "no_day": ("xsd:date", "2020-13-01"),
    "span": ("xsd:duration", "PT90S"),
    "code": ("s:code", "ab"),
}
VALUES = {
    # A variable is read by its declared type.
    "$seven": "7",
    "$tenth": "0.1",
    "$token": "a b",
    "$span": "PT1M30S",
    "count($text)": "1",
    "$long + 1": "12345678901234568",
    "$long - 1 = $long": "false",
    "concat('[', $half, $yes, $no_day, $code, ']')": "[]",
    "$half": FAULT,
    "$half + 1": FAULT,
    # Arithmetic
    "$tenth + 0.2": "0.3",
    "$tenth * 3 = 0.3": "true",
    "$seven div 3": "2.333333333333333333",
    "0.003 div 7": "0.000428571428571429",
    "$seven div $zero": FAULT,
    "$order/t:id div 0": "INF",
    "$order/t:id idiv $tenth": "90",
    "-$seven mod -4": "-3",
    "-$order/t:id mod 4": "-1",
    "$order/t:total * 3": "30.299999999999997",
    "$order/t:none + 1": FAULT,
    "$order/t:item[1] + 1": FAULT,
    "$text + 1": FAULT,
    "-3 * $float": "-3.3000002",
    "-$float": "-1.1",
    "$float + 1.5e0": "2.600000023841858",
    # Numbers as text
    "$million": "1.0E6",
    "concat('', $million - 1)": "999999",
    "concat('', $order/t:id div 100000000)": "9.0E-8",
    "100000 * 100000": "10000000000",
    # Comparisons
    "$order/t:id = 9.0": "true",
    "$order/t:id = '9.0'": "false",
    "$order/t:item = 'b'": "true",
    "$order/t:item[1] = 2.50": FAULT,
    "$float = 1.1": "true",
    "$text = 7": "false",
    "$text != 7": "true",
    "bpel:getVariableProperty('in', 't:key') = 1": "false",
    "$seven = '7'": FAULT,
    "$text < 8": FAULT,
    "$day = '2020-01-31'": FAULT,
    "$day > xsd:date('2020-01-01')": "true",
    # Functions
    "substring('abcdefghij', $order/t:id)": "ij",
    "substring('abcdefghij', 2.5, 0.5)": "c",
    "round-half-to-even($order/t:total, 0)": "10",
    "round($order/t:item[1])": FAULT,
    "round($text)": FAULT,
    "concat($order/t:item, '')": FAULT,
    "string-length($seven)": FAULT,
    "count(remove($order/*, $order/t:id))": "4",
    # Paths
    "$order/t:item[position() = $seven - 5] = 'b'": "true",
    "count($order/t:item[$half]) + 1": "1",
    "$order/t:item[last()]/text()": "b",
    "$order/@state = 'new'": "true",
    "local-name($order/@state)": "state",
    "($order/t:id)/../t:total": "10.10",
    "$order/t:item[. = 'b'][1]": "b",
    "true() or $answer.p/t:id = 1": "true",
    "$answer.p/t:id = 1": FAULT,
    # What is copied
    "$order/t:item/string()": "a",
    "$order/t:item[$seven - 5]": "b",
    "$order/t:id + count(t:id)": "9",
}
CONDITIONS = {"$zero": "no", "$long": "yes", "$half": "no", "$day": FAULT, "-0e0": "no"}
EXPECTED = {**VALUES, **{f"if {text}": value for text, value in CONDITIONS.items()}}


def evaluated(expressions, engine, dialect="ode"):
    body = [assign(literal(ORDER), "$order")]
    body += [assign(literal(value), f'<to variable="{name}"/>') for name, (_, value) in VARIABLES.items()]
    for text in map(escape, expressions):
        tried = when(text[3:]) if text.startswith("if ") else sequence(assign(text, "$next.p"), show("$next.p"))
        body += [caught(tried, note(FAULT)), note("|")]
    declared = "".join(f'<variable name="{name}" type="{kind}"/>' for name, (kind, _) in VARIABLES.items())
    bpel = replying(*body, variables=declared, attributes=f'{XPATH_2} xmlns:s="urn:s"').replace(
        "<partnerLinks>",
        '<import namespace="urn:s" location="s.xsd" importType="http://www.w3.org/2001/XMLSchema"/><partnerLinks>',
    )
    project = project_of(Story(bpel, dialect=dialect, files={"s.xsd": CODE}))
    with runner_on(project, engine) as runner:
        result = runner.run_test(project.tests["T"])
    assert result.verdict == "pass", result.reason
    return dict(zip(expressions, parse_message(result.response).text.split("|")[:-1], strict=True))


@pytest.mark.parametrize("expression", EXPECTED)
def test_the_embedded_engine_gives_the_value(expression):
    assert evaluated([expression], EmbeddedEngine()) == {expression: EXPECTED[expression]}


@pytest.mark.parametrize("first", range(0, len(EXPECTED), 20))
def test_ode_gives_the_values(ode_url, first):
    """A few at a time, since the reply is a property's value, and ODE stores at most 255 characters of one."""
    some = dict(list(EXPECTED.items())[first : first + 20])
    assert evaluated(list(some), OdeEngine(ode_url)) == some


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("count($text)", "1"),
        ("upper-case(substring('abcdefghij', $order/t:id))", "IJ"),
        ("upper-case(substring('abcdefghij', 2.5, 0.5))", "C"),
        ("abs(round($text))", FAULT),
        ("abs($order/t:id + count(t:id))", "9"),
    ],
)
def test_what_needs_xpath_2_is_evaluated_alike_under_the_standard(expression, value):
    assert evaluated([expression], EmbeddedEngine(), "standard") == {expression: value}
