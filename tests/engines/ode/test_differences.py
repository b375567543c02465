"""Each row of the table in docs/ode.md: what the standard says, what ODE does, and that a comparison names it."""

import json
from pathlib import Path

import pytest

from tassa.dialects.ode.quirks import Quirk, following
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.runner.compare.ode_deviations import BREAKDOWNS, DEVIATIONS, ENDLESS
from tassa.runner.compare.ode_races import OWN_TIME, RUNS_ON
from tests.engines.ode.quirk_stories import QUIRKS, ROUND, UNDO
from tests.engines.ode.stories import (
    CALL,
    FAULTED,
    MY_ENDPOINT,
    Story,
    alarmed,
    compared,
    project_of,
    runner_on,
    shows,
    when,
)
from tests.engines.workbench import (
    ASK,
    ODE_WSDL,
    TELL,
    WSDL,
    XPATH_2,
    assign,
    caught,
    correlations,
    note,
    reply,
    replying,
    sequence,
    show,
    throw,
)

REFERENCE = '<variable name="r" element="a:EndpointReference" xmlns:a="http://www.w3.org/2005/08/addressing"/>'
ADDRESSING = '<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="http://www.w3.org/2005/08/addressing"><element name="EndpointReference"/></schema>'
PROPERTY = '<deploy xmlns:t="urn:t"><process name="P"><property name="t:greeting">hello</property></process></deploy>'
ODE_PREFIX = 'xmlns:ode="http://www.apache.org/ode/type/extension"'
LOOP = "<startCounterValue>1</startCounterValue><finalCounterValue>3</finalCounterValue><completionCondition><branches>1</branches></completionCondition>"
NOTIFIED = f'<receive partnerLink="client" operation="notify" variable="next">{correlations(a="no")}</receive>'
FRACTION = "<startCounterValue>1</startCounterValue><finalCounterValue>1.5</finalCounterValue>"
PARTIAL_BINDING = """<binding name="B" type="t:Service" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/">
  <s:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
  <operation name="notify"><s:operation soapAction=""/><input><s:body use="literal"/></input></operation></binding>
  <service name="S"><port name="p" binding="t:B"><address xmlns="http://schemas.xmlsoap.org/wsdl/soap/" location="http://localhost/s"/></port></service>"""

OTHERS = {
    "ODE has its own clock and instance numbers": Story(replying(show("current-dateTime()"), attributes=XPATH_2)),
    "ODE adds metadata to an endpoint reference": Story(
        replying(assign(MY_ENDPOINT, "$r"), assign("$r", "$in.p"), TELL, variables=REFERENCE),
        keys="mocks: {supplier.tell: [{when: {}}]}, " + CALL,
        files={"a.xsd": ADDRESSING},
    ),
    "ODE serves only the operations that the binding has": Story(
        replying(), files={"t.wsdl": ODE_WSDL.replace("</definitions>", f"{PARTIAL_BINDING}</definitions>")}
    ),
    "ODE omits some of the standard's checks": Story(
        replying(f'<forEach parallel="no" counterName="i">{FRACTION}<scope><empty/></scope></forEach>')
    ),
    "ODE has a stricter XPath": Story(replying(show("'1' + 1"), attributes=XPATH_2)),
    "ODE counts the branches of a completion condition otherwise": Story(
        replying(f'<forEach parallel="yes" counterName="i">{LOOP}<scope>{note("x")}</scope></forEach>')
    ),
    "ODE refuses fromParts and toParts": Story(
        replying().replace(
            'variable="in" createInstance="yes">',
            'createInstance="yes"><fromParts><fromPart part="p" toVariable="log"/></fromParts>',
        )
    ),
    "ODE refuses a property alias for an element or a type": Story(replying(), files={"t.wsdl": WSDL}),
    "ODE refuses an element variable in place of a message": Story(
        replying(variables='<variable name="e" element="t:in"/>').replace('variable="in" create', 'variable="e" create')
    ),
    "ODE refuses a fault whose part has a type": Story(
        replying(), files={"t.wsdl": ODE_WSDL.replace('element="t:problem"/>', 'type="xsd:string"/>')}
    ),
    "ODE crashes on a numeric variable that holds no number": Story(replying(assign("'A'", "$n"), show("$n"))),
    "ODE crashes on a property of deploy.xml that is plain text": Story(
        replying(assign("ode:process-property('t:greeting')", "$out.p"), attributes=f"{XPATH_2} {ODE_PREFIX}"),
        files={"deploy.xml": PROPERTY},
    ),
    # It happens in the job for a partner's answer, which ODE's log does not tie to a process.
    "ODE crashes on a receive that ends before it has waited": Story(
        replying(
            ASK.format(""),
            caught(f"<flow>{NOTIFIED}{sequence(*['<empty/>'] * 9, throw())}</flow>", FAULTED),
            start=correlations(a="yes"),
        ),
        keys=f"mocks: {{supplier.ask: [{{reply: x}}]}}, {CALL}",
    ),
    "ODE crashes in place of missingRequest": Story(replying(reply("more"))),
}


each_quirk = pytest.mark.parametrize("quirk", Quirk, ids=lambda quirk: quirk.name)


@each_quirk
def test_the_embedded_engine_follows_a_quirk_only_when_asked(quirk):
    story = QUIRKS[quirk]
    shows(story, EmbeddedEngine(), story.standard)
    shows(story, EmbeddedEngine(adjust=following(frozenset({quirk}))), story.ode)
    shows(story._replace(dialect="ode"), EmbeddedEngine(), story.ode)


@each_quirk
def test_a_comparison_finds_the_one_quirk_at_work(quirk):
    result = compared(QUIRKS[quirk], EmbeddedEngine(adjust=following(frozenset(Quirk))))
    assert result.disagreement.deviation == quirk.value


@each_quirk
def test_ode_has_the_quirk(quirk, ode_url):
    story = QUIRKS[quirk]
    assert compared(story, OdeEngine(ode_url)).disagreement.deviation == quirk.value
    assert compared(story._replace(dialect="ode"), OdeEngine(ode_url)).disagreement is None


@pytest.mark.parametrize("name", OTHERS)
def test_ode_has_the_deviation(name, ode_url, request):
    if "crashes" in name:
        # Only a server of our own lets us read its log.
        request.getfixturevalue("installation")
        request.getfixturevalue("own_state")
    result = compared(OTHERS[name], OdeEngine(None if "crashes" in name else ode_url))
    assert result.disagreement, result.reason
    assert result.disagreement.deviation == name, result.reason
    assert (result.verdict == "error") == (name in BREAKDOWNS.values())


AGREED = {
    "the rounds of a while that completes are compensated": Story(
        replying(caught(sequence(f"<while><condition>$n &lt; 1</condition>{ROUND}</while>", throw()), UNDO)),
        "#",
        dialect="ode",
    ),
    "the order of strings under XPath 2.0": Story(
        replying(note("b"), when("$log >= 'a'"), attributes=XPATH_2), "byes", dialect="ode"
    ),
    "a copy that fails or is passed over initialises nothing": Story(
        replying(
            caught(assign("1", "$order/t:id"), note("a")),
            assign("1", "$order/t:id", 'ignoreMissingFromData="yes"'),
            caught(show("$order"), note("b")),
            attributes=XPATH_2,
        ),
        "ab",
        dialect="ode",
    ),
    "a header of a variable that nothing has written": Story(
        replying(
            caught(
                assign('<from variable="answer" header="h"/>', "$log"),
                FAULTED,
                f'<catch faultName="bpel:uninitializedVariable">{note("unwritten")}</catch>',
            )
        ),
        "unwritten",
    ),
    "an alarm that is due when its scope starts": Story(
        # The scope's activity is long enough for the handler to end first, and waits for nothing.
        replying(alarmed("<for>'PT0S'</for>", note("x"), sequence(*["<empty/>"] * 40))),
        "x",
    ),
    "a boolean's value under XPath 2.0": Story(
        replying(assign("'false'", "$in.p"), when("$in.p = true()"), when("$in.p = false()"), attributes=XPATH_2),
        "noyes",
    ),
    "WSO2's analytics": Story(
        replying(
            note("a"),
            '<extensionActivity><publish xmlns="http://wso2.org/bps/monitoring/publisher"/></extensionActivity>',
            note("b"),
        ),
        "ab",
    ),
}


@pytest.mark.parametrize("name", AGREED)
def test_the_embedded_engine_gives_what_ode_gave(name):
    shows(AGREED[name], EmbeddedEngine(), AGREED[name].standard)


@pytest.mark.parametrize("name", AGREED)
def test_the_engines_agree(name, ode_url):
    result = compared(AGREED[name], OdeEngine(ode_url))
    assert (result.verdict, result.disagreement) == ("pass", None), result.reason


@pytest.mark.parametrize("has_failed_before", [False, True])
def test_metadata_is_named_also_where_a_mock_refuses_it(ode_url, has_failed_before):
    story = OTHERS["ODE adds metadata to an endpoint reference"]
    project = project_of(story)
    with runner_on(project, EmbeddedEngine()) as runner:
        sent = next(
            each for each in runner.run_test(project.tests["T"]).trace if getattr(each, "role", "") == "request"
        )
    exact = f"{{when: {json.dumps(sent.body)}}}"
    if has_failed_before:
        bpel = story.bpel.replace(TELL, ASK.format("")).replace("</receive>", f"</receive>{TELL}")
        mocks = f"supplier.tell: [{{when: other}}], supplier.ask: [{exact[:-1]}, reply: x}}]"
        story = story._replace(bpel=bpel, keys=f"mocks: {{{mocks}}}, {CALL}", dialect="ode")
    else:
        story = story._replace(keys=story.keys.replace("{when: {}}", exact))
    assert "metadata" in compared(story, OdeEngine(ode_url)).disagreement.deviation


def test_the_manual_has_a_row_for_every_name_that_a_comparison_gives():
    manual = (Path(__file__).parents[3] / "docs" / "ode.md").read_text().replace("`", "")
    names = [*(each.value for each in Quirk), *(each.name for each in DEVIATIONS), *BREAKDOWNS.values()]
    names += [ENDLESS, OWN_TIME, RUNS_ON]
    assert [name for name in names if f"| {name.removeprefix('ODE ')} |" not in manual] == []
