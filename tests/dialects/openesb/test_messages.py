"""Faults, correlations, endpoint references and message properties as OpenESB has them."""

import json

import pytest
from lxml import etree

from tassa.contracts.messages.model import Accepted, Fault, Message
from tassa.engines.protocol import Request
from tassa.errors import ToolError
from tests.bpel.check.bench import problems
from tests.engines.workbench import (
    ASK,
    START,
    TELL,
    WSDL,
    Bench,
    assign,
    caught,
    correlations,
    echo,
    literal,
    message,
    note,
    process,
    replying,
    run,
    said,
    sequence,
    show,
    throw,
    wait,
)  # fmt: skip
from tests.runner.stories import saved, tassa

SUN = "http://www.sun.com/wsbpel/2.0/process/executable/SUNExtension"
PREFIXES = f'xmlns:e="{SUN}/ErrorHandling" xmlns:n="{SUN}/NMProperty" xmlns:s="{SUN}"'
OPENESB = {"dialect": "openesb", "attributes": PREFIXES}
ASKING = ASK.format("")
MORE = '<receive partnerLink="client" operation="more" variable="next">{}</receive>'
NOTIFY = '<receive partnerLink="client" operation="notify" variable="in" {}>{}</receive>'
ALIASES = f"""<vprop:property name="trace" type="xsd:string"/><vprop:property name="kind" type="xsd:string"/>
<vprop:propertyAlias propertyName="t:trace" xmlns:n="{SUN}/NMProperty" n:nmProperty="org.glassfish.openesb.headers.soap">
  <vprop:query>/t:order/t:id</vprop:query></vprop:propertyAlias>
<vprop:propertyAlias propertyName="t:kind" xmlns:n="{SUN}/NMProperty" n:nmProperty="org.glassfish.openesb.inbound.http.headers">
  <vprop:query>content-type</vprop:query></vprop:propertyAlias>
<binding name="B" type="t:Partner"><soap:binding xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"/></binding>
<service name="S"><port name="p" binding="t:B">
  <soap:address xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" location="http://localhost:${{HttpDefaultPort}}/s"/>
</port></service></definitions>"""
FILES = {"t.wsdl": WSDL.replace("</definitions>", ALIASES)}


def bench(*body, start="", attributes="", **options):
    return Bench(replying(*body, start=start, attributes=f"{PREFIXES} {attributes}"), dialect="openesb", **options)


def sent_by(*body):
    calls = []
    assert bench(*body, ASKING, files=FILES, partners=lambda call, answer: (calls.append(call), echo(call, answer))).call() == ""  # fmt: skip
    return calls[0]


def answer_to(*body, **beside):
    one, answers = bench(*body, files=FILES), []
    operation = one.composition.processes["P"].starts[0].operation
    one.session.send(Request("P", None, operation, Message(message("in", 1).parts, **beside)), answers.append)
    one.session.sync()
    return said(answers)


def test_a_standard_fault_of_the_engine_has_the_fault_message_and_a_thrown_one_has_none():
    catch = f'<catch faultVariable="f" faultMessageType="e:faultMessage">{show("$f.fault")}</catch>'
    assert "$answer.p is read before" in run(caught(show("$answer.p"), note("all"), catch), **OPENESB)
    assert run(caught(throw("bpel:selectionFailure"), note("all"), catch), **OPENESB) == "all"


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Fault("{urn:t}no", message("problem", 1)), "!no"),
        (Fault("{urn:t}no", message("problem", 1), uncaught=True), "!systemFault"),
        (Fault("{urn:t}other"), "!systemFault"),
    ],
)
def test_only_a_declared_fault_that_the_partner_replied_with_keeps_its_name(fault, expected):
    assert run(ASKING, partners=lambda call, answer: answer(fault), **OPENESB) == expected


def test_a_missing_reply_goes_to_the_caller_and_not_to_a_handler():
    bpel = process(START.format(""), handlers=f"<faultHandlers><catchAll>{throw()}</catchAll></faultHandlers>")
    assert (Bench(bpel, dialect="openesb").call(), Bench(bpel).call()) == ("!missingReply", "!oops")


def test_exit_on_standard_fault_and_parallel_are_ignored_and_check_says_so():
    scope = f"<scope>{sequence(show('$i'), wait(1), show('$i'))}</scope>"
    loop = f'<forEach counterName="i" parallel="yes"><startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>{scope}</forEach>'
    catch = f'<catch faultName="bpel:uninitializedVariable">{note("!")}</catch>'
    bpel = replying(loop, caught(show("$answer.p"), "<empty/>", catch), attributes='exitOnStandardFault="yes"')
    assert Bench(bpel, dialect="openesb").call() == "1122!"
    found = [each.rule for each in problems(bpel, dialect="openesb")]
    assert found.count("openesb-ignores") == 2
    assert "SA00003" not in found


def test_two_instances_cannot_have_one_correlation_and_its_values_are_text():
    one = bench(wait(9), start=correlations(a="yes"))
    one.send("run", "1")
    assert (one.call("run", "1"), one.call("run", "01"), one.call("run", "")) == ("!correlationViolation", "", "!selectionFailure")  # fmt: skip


def test_of_two_waiting_receives_each_takes_one_message():
    one = bench(f"<flow>{NOTIFY.format('', correlations(a='no')) * 2}</flow>", start=correlations(a="yes"))
    answers = one.send("run")
    one.send("notify")
    one.send("notify")
    assert said(answers) == ""


def test_a_request_that_no_instance_takes_fails_after_its_life_span():
    one = bench(MORE.format(correlations(a="no")), start=correlations(a="yes"), attributes='s:waitingRequestLifeSpan="5"')  # fmt: skip
    assert (one.call("more").kind, one.scheduler.now) == ("timeout", 5)


@pytest.mark.parametrize(("ending", "outcome"), [("<empty/>", Accepted), (throw(), Fault)])
def test_an_atomic_process_accepts_a_one_way_request_when_it_has_completed(ending, outcome):
    body = sequence(NOTIFY.format('createInstance="yes"', ""), wait(3), ending)
    one = Bench(process(body, attributes=f'{PREFIXES} s:atomic="yes" s:persistenceOptOut="yes"'), dialect="openesb")
    answers = one.send("notify")
    one.scheduler.run(lambda: bool(answers))
    assert (type(answers[0]), one.scheduler.now) == (outcome, 3)


@pytest.mark.parametrize("dialect", ["standard", "openesb"])
def test_a_missing_alias_matters_only_once_its_property_is_needed(dialect):
    files = {"t.wsdl": WSDL.replace('<vprop:propertyAlias propertyName="t:key" messageType="t:In" part="p"/>', "")}
    again = START.format(correlations(a="join")).replace('createInstance="yes"', "").replace("start", "again")
    one = Bench(replying(f"<if><condition>$in.p = 2</condition>{TELL[:-2]}>{correlations(a='yes')}</invoke><elseif><condition>false()</condition>{again}</elseif></if>"), dialect=dialect, files=files)  # fmt: skip
    assert one.call("run", 1) == ""
    with pytest.raises(ToolError, match="has no alias"):
        one.call("run", 2)


@pytest.mark.parametrize(
    ("content", "address"),
    [
        ('<a:Address> http://b/x </a:Address><a:ServiceName PortName="p">t:S</a:ServiceName>', "http://b/x"),
        ('<a:Address/><a:ServiceName PortName="p">t:S</a:ServiceName>', "http://localhost:9080/s"),
        ('<a:Address>http://b/x</a:Address><i:ServiceName PortName="partner_partnerRole">p:supplier</i:ServiceName>', "http://localhost:9080/s"),
    ],
)  # fmt: skip
def test_a_reference_leads_to_a_named_link_then_its_address_then_a_named_service(content, address):
    prefixes = 'xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" xmlns:i="http://java.sun.com/jbi/end-point-reference" xmlns:p="urn:p"'
    reference = literal(f"<ref {prefixes}><a:EndpointReference>{content}</a:EndpointReference></ref>")
    assert sent_by(assign(reference, '<to partnerLink="supplier"/>')).address == address


def test_a_reference_that_leads_nowhere_fails_at_the_invoke():
    empty = assign(literal("<ref/>"), '<to partnerLink="supplier"/>')
    assert (run(empty, **OPENESB), run(empty, ASKING, **OPENESB)) == ("", "!systemFault")


def test_a_property_travels_with_its_message_and_one_of_them_gives_the_address():
    setting = assign("'a.txt'", '<to variable="next" nmProperty="file"/>'), assign("1", "$next.p")
    address = assign("'http://b/x'", '<to variable="in" n:nmProperty="org.glassfish.openesb.outbound.address.url"/>')
    call = sent_by(*setting, assign('<from variable="next"/>', '<to variable="in"/>'), address)
    assert (call.message.properties["file"], call.address) == ("a.txt", "http://b/x")


def test_a_property_is_read_only_if_the_test_has_said_whether_the_message_has_it():
    reading = show("n:getVariableNMProperty('in', 'file')")
    assert answer_to(reading, properties={"file": "a.txt"}) == "a.txt"
    assert answer_to(reading, properties={"file": None}) == "!selectionFailure"
    with pytest.raises(ToolError, match="'file' is not known"):
        answer_to(reading)


def test_an_alias_reaches_into_a_map_and_into_the_soap_headers():
    entry = {"org.glassfish.openesb.inbound.http.headers/content-type": "text/xml"}
    assert answer_to(assign('<from variable="in" property="t:kind"/>', "$log"), properties=entry) == "text/xml"
    [header] = sent_by(assign("7", '<to variable="in" property="t:trace"/>')).message.headers
    assert etree.tostring(header) == b'<ns0:order xmlns:ns0="urn:t"><ns0:id>7</ns0:id></ns0:order>'
    reading = show("bpel:getVariableProperty('in', 't:trace')")
    assert (answer_to(reading, headers=(header,)), answer_to(reading)) == ("7", "!selectionFailure")


def test_a_template_injects_into_a_call_and_leaves_the_link_as_it_was(tmp_path):
    yaml = """dialect: openesb
templates:
  slow: {steps: [{inject: ask, wait: 5s}]}
tests:
  first:
    template: slow
    mocks: {supplier.ask: {reply: x}, supplier.tell: {}}
    steps: [{call: P.run, with: "1", expect: x}]
"""
    saved(tmp_path, yaml, replying(ASKING, TELL, show("$answer.p")), FILES)
    result = tassa("run", tmp_path, "--format", "json")
    assert [each["verdict"] for each in json.loads(result.stdout).get("cases", ())] == ["pass"], result.output


@pytest.mark.parametrize(("final", "branches", "expected"), [("2.9", "2", "12"), ("3", "0", "1"), ("0", "2", "")])
def test_a_loop_truncates_its_counter_and_looks_at_its_condition_after_a_branch(final, branches, expected):
    bounds = f"<startCounterValue>1</startCounterValue><finalCounterValue>{final}</finalCounterValue>"
    condition = f"<completionCondition><branches>{branches}</branches></completionCondition>"
    loop = f'<forEach counterName="i" parallel="no">{bounds}{condition}<scope>{show("$i")}</scope></forEach>'
    assert run(loop, **OPENESB) == expected


def test_validate_passes_over_what_has_no_value():
    checking = '<validate variables="order answer"/>'
    assert (run(checking, **OPENESB), run(assign("'x'", "$order/id"), checking, **OPENESB)) == ("", "!invalidVariables")


@pytest.mark.parametrize("deadline", ["2026-1-1T0:2", "2025-12-32T00:01:60.0Z", "2026-01-01T01:02:00+01:00"])
def test_a_deadline_is_read_leniently(deadline):
    one = bench(f"<wait><until>'{deadline}'</until></wait>")
    assert (one.call(), one.scheduler.now) == ("", 120)


def test_of_two_processes_with_a_partners_operation_the_one_at_its_address_is_called():
    files = dict(FILES)
    for name, path in (("A", "/other"), ("B", "/s")):
        files[f"{name}/t.wsdl"] = FILES["t.wsdl"].replace("}/s", "}" + path)
        serving = START.format("").replace('"client" operation="run"', '"supplier" operation="ask"')
        files[f"{name}/p.bpel"] = process(serving).replace('"P"', f'"{name}"').replace("partnerRole=", "myRole=")
    composition = bench(ASKING, files=files).composition
    operation = composition.link("P", "supplier").partner_role.operations["ask"]
    assert composition.provider("P", "supplier", operation)[0].name == "B"
