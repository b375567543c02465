"""Each row of the table in docs/ode.md: what the standard says, what ODE does, and that a comparison names it."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from tassa.adapters.direct import DirectTransport
from tassa.dialects.ode.quirks import Quirk, following
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.runner.compare.both_engines import run_on_both
from tassa.runner.compare.ode_deviations import BREAKDOWNS, DEVIATIONS, ENDLESS
from tassa.runner.compare.ode_races import OWN_TIME, RUNS_ON
from tassa.runner.plan.planning import Selection, plan
from tassa.runner.runner import Runner
from tassa.xml.parser import parse_message
from tests.engines.workbench import (
    ASK,
    BEGIN,
    ODE_WSDL,
    START,
    TELL,
    WSDL,
    XPATH_2,
    assign,
    caught,
    copy,
    correlations,
    literal,
    note,
    process,
    reply,
    replying,
    sequence,
    show,
    throw,
    wait,
)
from tests.runner.stories import loaded

CALL = "steps: [{call: P.run, with: '1'}]"
ORDER = assign(literal('<t:order state="new"><t:id>9</t:id><t:total>10</t:total></t:order>'), "$order")
MY_ENDPOINT = '<from partnerLink="client" endpointReference="myRole"/>'
FAULTED = note("fault")


class Story(NamedTuple):
    bpel: str
    standard: str = ""
    ode: str = ""
    keys: str = CALL
    dialect: str = "standard"
    files: tuple = ()


def typed(name, kind, initial=""):
    return f'<variable name="{name}" type="xsd:{kind}">{initial}</variable>'


def when(condition):
    return f"<if><condition>{condition}</condition>{note('yes')}<else>{note('no')}</else></if>"


def alarmed(time, handler, body):
    return f"<scope><eventHandlers><onAlarm>{time}<scope>{handler}</scope></onAlarm></eventHandlers>{body}</scope>"


EVERY_TWO_SECONDS = "<repeatEvery>'PT2S'</repeatEvery>"
QUIRKS = {
    Quirk.OUTLASTING_ALARM_HANGS: Story(
        replying(alarmed("<for>'PT1S'</for>", sequence(wait(2), note("#")), wait(2))), "#", "never comes on ODE"
    ),
    Quirk.REPEATS_AFTER_HANDLER: Story(
        replying(alarmed(EVERY_TWO_SECONDS, sequence(note("#"), wait(2)), wait(5))), "##", "#"
    ),
    Quirk.DROPS_REPEATING_ALARM_FAULT: Story(
        replying(caught(alarmed(EVERY_TWO_SECONDS, sequence(note("#"), throw()), wait(3)), FAULTED)), "#fault", "#"
    ),
    Quirk.IGNORES_ONE_WAY_FAILURE: Story(replying(caught(TELL, FAULTED)), "fault", "", f"template: cut, {CALL}"),
    Quirk.NAME_FAULT: Story(
        replying(caught(ASK.format(""), note("other"), f'<catch faultName="t:no">{note("no")}</catch>')),
        "other",
        "no",
        "mocks: {supplier.ask: [{fault: {name: odd, detail: \"<problem xmlns='urn:t'>x</problem>\"}}]}, " + CALL,
    ),
    Quirk.NO_VALIDATION: Story(
        replying(ORDER, assign("'x'", "$order/t:id"), caught('<validate variables="order"/>', FAULTED)), "fault", ""
    ),
    Quirk.NO_INITIAL_VALUES: Story(
        replying(caught(show("$v"), FAULTED), variables=typed("v", "string", "<from>'set'</from>")), "set", "fault"
    ),
    Quirk.NO_EXIT_ON_FAULT: Story(
        replying(caught(show("$answer.p"), FAULTED), attributes='exitOnStandardFault="yes"'), "exited", "fault"
    ),
    Quirk.NO_MISSING_REPLY: Story(process(sequence(START.format(""), BEGIN)), "missingReply", "no reply can ever"),
    Quirk.NO_CORRELATION_CHECK: Story(
        replying(
            assign("'2'", "$out.p"),
            caught(
                f'<reply partnerLink="client" operation="run" variable="out">{correlations(a="no")}</reply>',
                reply(value="'fault'"),
            ),
            "<exit/>",
            start=correlations(a="yes"),
        ),
        "fault",
        "2",
    ),
    Quirk.NO_CREATED_PATHS: Story(
        replying(caught(assign("1", "$order/t:id"), FAULTED)), "", "fault", dialect="openesb"
    ),
    Quirk.IGNORES_MISSING_TARGET: Story(
        replying(
            ORDER, caught(assign("1", "$order/t:item", 'ignoreMissingFromData="yes"'), FAULTED), attributes=XPATH_2
        ),
        "fault",
    ),
    Quirk.FAILED_SOURCE_IS_SELECTION_FAILURE: Story(
        replying(
            caught(
                assign("xsd:date($in.p)", "$log"),
                FAULTED,
                f'<catch faultName="bpel:selectionFailure">{note("none")}</catch>',
            ),
            attributes=XPATH_2,
        ),
        "fault",
        "none",
    ),
    Quirk.PARTIAL_ASSIGN: Story(
        replying(caught(f"<assign>{copy('1', '$log')}{copy('$in.p/t:none', '$n')}</assign>", "<empty/>")), "", "1"
    ),
    Quirk.EMPTY_PARTS: Story(
        replying(
            assign("1", "$pair.b"),
            caught(show("$pair.a"), FAULTED),
            variables='<variable name="pair" messageType="t:Pair"/>',
        ),
        "fault",
        "",
    ),
    Quirk.KEPT_ATTRIBUTES: Story(
        replying(ORDER, assign(literal("<t:order><t:id>1</t:id></t:order>"), "$order"), show("$order/@state")),
        "",
        "new",
    ),
    Quirk.EMPTY_HEADER: Story(
        replying(caught(assign('<from variable="in" header="h"/>', "$log"), FAULTED)), "fault", ""
    ),
    Quirk.BARE_ADDRESS: Story(replying(assign(MY_ENDPOINT, "$next.p"), show("count($next.p/*)")), "1", "0"),
    Quirk.READ_ENDPOINT: Story(
        replying(
            assign("'http://127.0.0.1:9/x'", "$next.p"),
            assign("$next.p", '<to partnerLink="supplier"/>'),
            ASK.format(""),
        ),
        "",
        "supplier.ask failed",
        f"mocks: {{supplier.ask: [{{reply: x}}]}}, {CALL}",
    ),
    Quirk.NO_VARIABLE_PREDICATES: Story(replying(ORDER, when("$order[t:id = 2]")), "no", "yes"),
    Quirk.JAVA_VALUES: Story(
        replying(
            assign("1 div 8000", "$log"),
            assign("'1'", "$b"),
            assign("'1.50'", "$d"),
            show("' ', $b, ' ', $d"),
            variables=typed("b", "boolean") + typed("d", "decimal"),
        ),
        "0.000125 true 1.50",
        "1.25E-4 false 1.5",
    ),
    Quirk.TYPED_XPATH_2: Story(replying(show("0.1 + 0.2"), attributes=XPATH_2), "0.30000000000000004", "0.3"),
    Quirk.TEXT_COMPARISON: Story(
        replying(ORDER, when("$order/t:id &lt; $order/t:total"), attributes=XPATH_2), "yes", "no"
    ),
}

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


def project_of(story):
    templates = "templates: {cut: {steps: [{inject: tell, interrupt: true}]}}\n" if "template" in story.keys else ""
    yaml = f"dialect: {story.dialect}\n{templates}tests: {{T: {{{story.keys}}}}}"
    return loaded(yaml, story.bpel, {"t.wsdl": ODE_WSDL, **dict(story.files)})


@contextlib.contextmanager
def runner_on(project, engine):
    with (
        contextlib.closing(DirectTransport()) as transport,
        contextlib.closing(engine),
        Runner(project, engine, transport) as runner,
    ):
        yield runner


def shows(story, engine, expected):
    project = project_of(story)
    with runner_on(project, engine) as runner:
        result = runner.run_test(project.tests["T"])
    if result.verdict == "pass":
        assert (parse_message(result.response).text or "") == expected
    else:
        assert expected and expected in result.reason


def compared(story, engine):
    project = project_of(story)
    with runner_on(project, EmbeddedEngine()) as first, runner_on(project, engine) as second:
        [result] = run_on_both(first, second, plan(project, Selection()).batches[0])
    return result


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
