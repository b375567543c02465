"""What the standard has and OpenESB lacks: TASSA passes over it as the server does, or else it is an error."""

import pytest

from tassa.errors import ToolError
from tests.bpel.check.bench import problems
from tests.dialects.openesb.test_handlers import on_both
from tests.engines.workbench import (
    ASK,
    TELL,
    assign,
    caught,
    literal,
    note,
    outcomes,
    replying,
    run,
    sequence,
    show,
    throw,
    wait,
)

ORDER = assign(literal("<t:order><t:id>7</t:id></t:order>"), "$order")
LINKED = (
    '<flow><links><link name="l"/></links>'
    + note("b", '<targets><target linkName="l"/></targets>')
    + note("a", '<sources><source linkName="l"/></sources>')
    + "</flow>"
)
ASKING = '<invoke partnerLink="supplier" operation="ask" {}>{}</invoke>'
UNIMPLEMENTED = {
    "<links>": LINKED,
    "a <query> in a <from>": assign('<from variable="order"><query>t:id</query></from>', "$n"),
    "a <query> in a <to>": assign("1", '<to variable="order"><query>t:id</query></to>'),
    "<toParts>": ASKING.format('outputVariable="answer"', '<toParts><toPart part="p" fromVariable="log"/></toParts>'),
    "<fromParts>": ASKING.format('inputVariable="in"', '<fromParts><fromPart part="p" toVariable="log"/></fromParts>'),
    "a <rethrow> in a scope within a fault handler": caught(caught(throw(), "<scope><rethrow/></scope>"), "<empty/>"),
    "an invoke of the two-way operation 'ask' without an outputVariable": ASKING.format('inputVariable="in"', ""),
    "an outputVariable for the one-way operation 'tell'": TELL.replace("/>", ' outputVariable="answer"/>'),
}


def messages(bpel, rule, dialect="openesb"):
    return [each.message for each in problems(bpel, dialect=dialect) if each.rule == rule]


@pytest.mark.parametrize("what", UNIMPLEMENTED)
def test_a_case_that_reaches_it_is_an_error_that_no_handler_takes(what):
    body = ORDER, caught(UNIMPLEMENTED[what], note("caught"))
    named = f"TASSA does not run {what}, which OpenESB does not implement"
    with pytest.raises(ToolError, match=f"{named}; write the process without it"):
        run(*body, dialect="openesb")
    [warned] = messages(replying(*body), "unsupported")
    assert warned.startswith(named)


@pytest.mark.parametrize("what", UNIMPLEMENTED)
def test_a_case_that_does_not_reach_it_and_another_dialect_are_unaffected(what):
    unreached = f"<if><condition>$n = 1</condition>{UNIMPLEMENTED[what]}</if>"
    assert run(ORDER, unreached, note("on"), dialect="openesb") == "on"
    assert messages(replying(ORDER, UNIMPLEMENTED[what]), "unsupported", "oracle") == []


def test_what_only_looks_like_it_runs():
    rethrown = caught(caught(throw(), sequence("<rethrow/>")), note("again"))
    assert run("<flow><links/><empty/></flow>", TELL, ASK.format(""), rethrown, dialect="openesb") == "again"


def test_an_initial_value_is_ignored():
    variable = '<variable name="first" type="xsd:int"><from>5</from></variable>'
    assert on_both(show("$first"), variables=variable) == ("!uninitializedVariable", "5")
    assert len(messages(replying(variables=variable), "openesb-ignores")) == 1


def test_a_copy_never_keeps_the_name_of_its_source():
    keeping = assign(literal("<t:total>1</t:total>"), "$order/t:id", 'keepSrcElementName="yes"')
    assert on_both(ORDER, keeping, show("local-name($order/*)")) == ("id", "total")
    assert len(messages(replying(ORDER, keeping), "openesb-ignores")) == 1


def test_scopes_are_not_isolated():
    scopes = (f'<scope isolated="yes">{sequence(note(each), wait(1), note(each))}</scope>' for each in "ab")
    flow = "\n".join(["<flow>", *scopes, "</flow>"])
    assert outcomes(flow) == {"aabb", "bbaa"}
    assert not outcomes(flow, dialect="openesb") & {"aabb", "bbaa"}
    assert len(messages(replying(flow), "openesb-ignores")) == 2


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("t:x", "$next.p", "{urn:t}x"),
        ("t:x", "$log", "{urn:t}x"),
        ("t:x", "$order/t:item", "t:x"),
        ("urn:x", "$next.p", "urn:x"),
        ("t:", "$next.p", "t:"),
    ],
)
def test_a_literal_with_a_declared_prefix_is_a_name_that_only_a_path_gets_as_written(text, target, expected):
    assert run(ORDER, assign(literal(text), target), assign(f"string({target})", "$log"), dialect="openesb") == expected
