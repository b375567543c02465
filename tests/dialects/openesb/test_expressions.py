"""XPath and copies as OpenESB has them."""

import re
from random import Random

import pytest

from tassa.errors import ToolError
from tests.engines.embedded.test_assign import order_after
from tests.engines.workbench import WSDL, assign, caught, copy, literal, note, run, show

FUNCTIONS = 'xmlns:x="http://www.sun.com/wsbpel/2.0/process/executable/SUNExtension/XPathFunctions" xmlns:y="urn:any"'
FIELDS = """<xsd:element name="paid" type="xsd:boolean" minOccurs="0"/><xsd:element name="count" type="xsd:integer" minOccurs="0"/>
<xsd:element name="price" minOccurs="0"><xsd:simpleType><xsd:restriction base="xsd:decimal"><xsd:fractionDigits value="2"/>
</xsd:restriction></xsd:simpleType></xsd:element></xsd:sequence>"""
OPENESB = {"dialect": "openesb", "files": {"t.wsdl": WSDL.replace("</xsd:sequence>", FIELDS)}}
ORDER = assign(
    literal('<t:order state="new"><t:id>7</t:id><t:item>1</t:item><t:item>5</t:item><t:total/><t:paid>1</t:paid></t:order>'),
    "$order",
)  # fmt: skip


def value_of(expression):
    return run(ORDER, show(expression), attributes=FUNCTIONS, **OPENESB)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("$order/id", "7"),
        ("count($order//item)", "2"),
        ("count($order/y:id)", "0"),
        ("count($order/undeclared:id)", "0"),
        ("$order/item[2]/preceding-sibling::*[1]", "1"),
        ("$order/item[. = 5]/../@state", "new"),
        ("local-name($order/@*)", "state"),
        ("name($order/*[last()])", "t:paid"),
        ("count($order/id | $order/*)", "5"),
        ("$order/paid", "false"),
        ("not($order/paid)", "true"),
        ("$order/item = 5", "true"),
        ("$order/item != 5", "false"),
        ("$order/missing != 5", "true"),
        ("$order/item > 2", "false"),
        ("$order/total + $order/missing + 1", "1"),
        ("number($order/total)", "NaN"),
        ("sum($order/item) * -2 - 1", "-13"),
        ("7.9 mod 2.9", "1"),
        ("1 mod 0", "!systemFault"),
        ("-1 div 0", "-Infinity"),
        ("1 div 10000", "1.0E-4"),
        ("round(number('x'))", "0"),
        ("substring('12345', 1.5, 2.6)", "234"),
        ("substring('abc', 4)", ""),
        ("substring('abc', 5)", "!systemFault"),
        ("true() or $answer.p", "!uninitializedVariable"),
        ("x:current-dateTime()", "2026-01-01T00:00:00.00+00:00"),
        ("y:current-date()", "2026-01-01+00:00"),
        ("current-time()", "00:00:00.00+00:00"),
        ("x:dateTime-less-than(x:current-dateTime(), '2027-01-01T00:00:00Z')", "true"),
        ("substring(x:doMarshal($order/id), 1, 43)", '<?xml version="1.0" encoding="UTF-8"?><t:id'),
        ("x:doUnMarshal(concat(' ', x:doMarshal($order)))/item[2]", "5"),
        ("x:doUnMarshal('no XML')", "!systemFault"),
    ],
)
def test_an_expression_gives_what_jxpath_gives(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(("path", "expected"), [("id", "y"), ("total", "n"), ("paid", "n"), ("missing", "n")])
def test_a_condition_goes_by_the_value_of_its_node(path, expected):
    choice = f"<if><condition>$order/{path}</condition>{note('y')}<else>{note('n')}</else></if>"
    assert run(ORDER, choice, **OPENESB) == expected


def test_any_text_gives_a_value_a_fault_or_a_named_error():
    words = (
        "$order $n / // . .. @ * [ ] ( ) , | - + = div or item t:id text() count( substring( name( 1 'a' self:: bad::"
    )
    random = Random(0)
    for _ in range(150):
        try:
            assert isinstance(value_of(" ".join(random.choices(words.split(), k=random.randint(1, 5)))), str)
        except ToolError as error:
            assert re.search("cannot evaluate|does not run", error.problem)


@pytest.mark.parametrize(
    ("source", "field", "expected"),
    [
        ("1 + 2", "id", "3"),
        ("1 + 2", "item", "3"),
        ("1 + 2", "total", "3.0"),
        ("10000000 * 1.5", "total", "1.5E7"),
        ("1 + 2", "count", "3"),
        ("2.345", "price", "2.35"),
        ("$n", "total", "0.0"),
        ("'3'", "total", "3"),
    ],
)
def test_a_number_is_written_by_the_type_of_its_target(source, field, expected):
    assert order_after(assign(source, f"$order/{field}"), **OPENESB) == f"t:{field}={expected}"


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        ("decimal", "'01.50'", "1.5"),
        ("long", "'x'", "NaN"),
        ("int", '<from variable="in" part="p"/>', "!invalidVariables"),
        ("boolean", "'1'", "false"),
        ("boolean", "'TRUE'", "true"),
        ("string", '<from variable="in" part="p"/>', "a"),
        ("string", "$in.p", " a "),
    ],
)
def test_a_simple_variable_holds_a_value_and_not_its_text(kind, source, expected):
    variable = f'<variable name="v" type="xsd:{kind}"/>'
    assert run(assign(source, "$v"), show("$v"), variables=variable, value=" a ", **OPENESB) == expected


def test_several_nodes_are_copied_to_as_many_elements_or_else_the_first_alone():
    other = '<variable name="other" element="t:order"/>'
    listed = show("concat(count($other/item), $other/item[1], $other/item[4])")
    assert run(ORDER, assign("$order/*[position() != 4]", "$other/item"), listed, variables=other, **OPENESB) == "471"
    assert run(ORDER, assign("$order/item", "$log"), **OPENESB) == "1"


@pytest.mark.parametrize(("step", "fault"), [("t:none", "!invalidVariables"), ("none", "!selectionFailure")])
def test_an_element_that_the_schema_lacks_is_not_made(step, fault):
    assert run(assign("1", f"$order/{step}"), **OPENESB) == fault


def test_an_assign_that_faults_keeps_only_its_copies_to_variables_that_had_a_value():
    broken = "<assign>" + copy("'kept'", "$log") + copy("1", "$order/id") + copy("$answer.p", "$n") + "</assign>"
    assert run(caught(broken, "<empty/>"), **OPENESB) == "kept"
    assert run(caught(broken, show("$order")), **OPENESB) == "!uninitializedVariable"


@pytest.mark.parametrize(
    ("dialect", "written", "source", "expected"),
    [
        ("openesb", "$pair.b", '<from variable="pair" part="a"/>', "!selectionFailure"),
        ("openesb", "$pair.a", '<from variable="pair" part="a"/>', "7"),
        ("openesb", "$n", '<from variable="pair" part="a"/>', "!uninitializedVariable"),
        ("openesb", "$pair.b", "$pair.a", "!uninitializedVariable"),
        ("standard", "$pair.b", '<from variable="pair" part="a"/>', "!uninitializedVariable"),
    ],
)
def test_a_part_with_no_value_selects_nothing_beside_one_that_has_a_value(dialect, written, source, expected):
    pair = '<variable name="pair" messageType="t:Pair"/>'
    assert run(assign("7", written), assign(source, "$log"), variables=pair, dialect=dialect) == expected


def test_a_message_is_copied_only_to_its_own_type():
    assert (
        run(assign('<from variable="out"/>', '<to variable="problem"/>'), **OPENESB) == "!mismatchedAssignmentFailure"
    )


def test_an_alias_loses_the_first_step_of_a_rooted_path_and_a_copy_makes_that_path():
    files = {"t.wsdl": WSDL.replace("<vprop:query>t:id<", "<vprop:query>/anything/id<")}
    body = assign("8", '<to variable="order" property="t:key"/>'), show("bpel:getVariableProperty('order', 't:key')")
    assert run(*body, show("$order/t:id"), dialect="openesb", files=files) == "88"


@pytest.mark.parametrize("activity", [assign(literal("${Region}"), "$log"), "<wait><for>'${Pause}'</for></wait>"])
def test_an_application_variable_is_not_run(activity):
    with pytest.raises(ToolError, match="application variable"):
        run(activity, **OPENESB)


# What Java 8's DecimalFormat gives.
@pytest.mark.parametrize(
    ("number", "pattern", "expected"),
    [
        ("1234567.891", "#,##0.00", "1,234,567.89"),
        ("-2.5", "$000", "-$002"),
        ("0.125", "#.00", ".12"),
        ("0.15", "#.#", "0.1"),
        ("0.0005", "0.000", "0.000"),
        ("0.256", "#%", "26%"),
        ("$order/total", "#", "0"),
    ],
)
def test_format_number_takes_a_pattern_of_java(number, pattern, expected):
    assert value_of(f"format-number({number}, '{pattern}')") == expected


@pytest.mark.parametrize("arguments", ["1, '0.0E0'", "1, '#;(#)'", "'x', '#'", "1 div 3, '0.0000000000000000'", "1"])
def test_format_number_with_other_arguments_is_an_error(arguments):
    with pytest.raises(ToolError, match="format-number"):
        value_of(f"format-number({arguments})")


@pytest.mark.parametrize(
    ("argument", "reading", "expected"),
    [
        ("$order/total", "$p", "1.5"),
        ("$order/paid", "boolean($p)", "false"),
        ("$order/item", "$p = 5", "false"),
        ("$order", "count($p/*)", "5"),
        ("$order/id", "$p", "!systemFault"),
    ],
)
def test_a_stylesheet_gets_the_first_node_and_of_a_simple_type_its_value(argument, reading, expected):
    sheet = f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>
    <param name="p"/><template match="/"><value-of select="{reading}"/></template></stylesheet>"""
    setting = assign("'1.50'", "$order/total"), assign("'x'", "$order/id")
    transforming = show(f"bpel:doXslTransform('s.xsl', $order, 'p', {argument})")
    assert run(ORDER, *setting, transforming, dialect="openesb", files=OPENESB["files"] | {"s.xsl": sheet}) == expected


def test_a_nil_element_makes_a_part_of_a_simple_type_nil():
    nil = literal('<t:id xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>')
    pair = '<variable name="pair" messageType="t:Pair"/>'
    assert run(assign(nil, "$pair.a"), show("$pair.a/@*"), variables=pair, **OPENESB) == "true"
