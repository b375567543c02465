"""IBM's dialect: parameters, variables of data types, continueOnError, and Java that a template replaces."""

import pytest

from tassa.bpel.check.checking import check_process
from tassa.contracts.catalog import Catalog
from tassa.dialects.table import DIALECTS
from tassa.errors import InputError
from tests.runner.stories import as_test, loaded, run

IBM = "http://www.ibm.com/xmlns/prod/websphere/business-process"
XPATH = 'expressionLanguage="http://www.w3.org/TR/1999/REC-xpath-19991116"'


def wrapper(name, *fields):
    content = "".join(f"<xsd:element {each}/>" for each in fields)
    return f'<xsd:element name="{name}"><xsd:complexType><xsd:sequence>{content}</xsd:sequence></xsd:complexType></xsd:element>'


PERSON, NOTE = 'name="who" type="t:Person" nillable="true"', 'name="note" type="xsd:string" minOccurs="0"'
MESSAGES = {"Ask": "ask", "Answer": "answer", "Ping": "ping", "Many": "many", "Whole": "whole"}
WSDL = f"""<definitions targetNamespace="urn:t" xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:plnk="http://schemas.xmlsoap.org/ws/2004/03/partner-link/">
  <types><xsd:schema targetNamespace="urn:t">
    <xsd:complexType name="Person"><xsd:sequence>
      <xsd:element name="first" type="xsd:string" minOccurs="0"/><xsd:element name="last" type="xsd:string" minOccurs="0"/>
    </xsd:sequence></xsd:complexType>
    {wrapper("ask", PERSON, NOTE)}{wrapper("answer", PERSON, NOTE)}{wrapper("ping")}
    {wrapper("many", 'name="note" type="xsd:string" maxOccurs="9"')}<xsd:element name="whole" type="t:Person"/>
  </xsd:schema></types>
  {"".join(f'<message name="{name}"><part name="{name}Part" element="t:{each}"/></message>' for name, each in MESSAGES.items())}
  <message name="Pair"><part name="a" type="t:Person"/><part name="b" type="xsd:string"/></message>
  <portType name="Service">
    <operation name="run"><input message="t:Ask"/><output message="t:Answer"/><fault name="no" message="t:Whole"/></operation>
    <operation name="more"><input message="t:Ask"/></operation>
  </portType>
  <portType name="Partner">
    <operation name="ask"><input message="t:Ask"/><output message="t:Answer"/><fault name="no" message="t:Whole"/></operation>
    <operation name="ping"><input message="t:Ping"/></operation>
    <operation name="many"><input message="t:Many"/></operation>
    <operation name="bare"><input message="t:Pair"/><output message="t:Whole"/></operation>
  </portType>
  <plnk:partnerLinkType name="Client"><plnk:role name="r"><plnk:portType name="t:Service"/></plnk:role></plnk:partnerLinkType>
  <plnk:partnerLinkType name="Other"><plnk:role name="r"><plnk:portType name="t:Partner"/></plnk:role></plnk:partnerLinkType>
</definitions>"""


def parameters(kind, **variables):
    listed = "".join(f'<wpc:parameter name="{name}" variable="{each}"/>' for name, each in variables.items())
    return f"<wpc:{kind}>{listed}</wpc:{kind}>"


def invoke(operation, content="", attributes=""):
    return f'<b:invoke name="{operation}" partnerLink="other" operation="{operation}" {attributes}>{content}</b:invoke>'


def noting(text):
    return f'<b:assign><b:copy><b:from><b:expression {XPATH}>{text}</b:expression></b:from><b:to variable="note"/></b:copy></b:assign>'


def caught(body, fault="t:no"):
    handler = f'<b:catch faultName="{fault}">{noting(repr("caught"))}</b:catch>'
    return f"<b:scope><b:faultHandlers>{handler}</b:faultHandlers>{body}</b:scope>"


ASK = invoke("ask", parameters("input", note="note", who="who") + parameters("output", who="who", note="note"))


def process(*body, attributes=""):
    return f"""<b:process name="P" targetNamespace="urn:p" xmlns:b="http://schemas.xmlsoap.org/ws/2004/03/business-process/"
    xmlns:t="urn:t" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:wpc="{IBM}/6.0.0/" {attributes}
    expressionLanguage="{IBM}/expression-lang/java/6.0.0/">
  <b:import namespace="urn:t" location="t.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <b:partnerLinks>
    <b:partnerLink name="client" partnerLinkType="t:Client" myRole="r"/>
    <b:partnerLink name="other" partnerLinkType="t:Other" partnerRole="r"/>
  </b:partnerLinks>
  <b:variables>
    <b:variable name="who" type="t:Person"/><b:variable name="new" type="t:Person"/><b:variable name="note" type="xsd:string"/>
  </b:variables>
  <b:sequence>
    <b:receive partnerLink="client" operation="run" createInstance="yes">{parameters("output", who="who", note="note")}</b:receive>
    {"".join(body)}
    <b:reply partnerLink="client" operation="run">{parameters("input", note="note", who="who")}</b:reply>
  </b:sequence>
</b:process>"""


def result(bpel, expect="expect: {note: n}", keys="", given="{who: {first: Ann}, note: n}"):
    test = as_test(f"{keys}\nsteps: [{{call: P.run, with: {given}, {expect}}}]")
    [case] = run(test, bpel, {"t.wsdl": WSDL}).cases
    return case


def passes(*arguments, **options):
    case = result(*arguments, **options)
    assert case.verdict == "pass", case.reason
    return case


def test_the_dialect_is_inferred_and_the_process_has_no_problem():
    composition = loaded("{}", process(caught(ASK)), {"t.wsdl": WSDL}).composition
    assert composition.dialect.name == "ibm"
    assert check_process(composition.catalog, "p.bpel", composition.dialect, chosen=False) == ()


def test_parameters_carry_the_fields_in_the_order_of_the_schema():
    response = passes(process(), "expect: {who: {first: Ann}, note: n}").response
    assert response.index("<who") < response.index("<note")
    assert result(process(), "expect: {who: {first: Bob}}").verdict == "fail"


def test_an_absent_field_is_passed_on_as_absent_and_keeps_no_earlier_value():
    assert "note" not in passes(process(), "expect: {who: {first: Ann}}", given="{who: {first: Ann}}").response
    answer = "reply: {who: {last: Lee}}"
    for keys in (f"mocks: {{other.ask: [{{{answer}}}]}}", f"template: {{steps: [{{isolate: ask, {answer}}}]}}"):
        assert "note" not in passes(process(ASK), "expect: {who: {last: Lee}}", keys).response


@pytest.mark.parametrize(
    "keys",
    [
        "mocks: {other.ask: [{when: {who: {first: Ann}, note: n}, reply: {who: {last: Lee}, note: m}}]}",
        "template: {steps: [{isolate: ask, reply: {who: {last: Lee}, note: m}}]}",
        "template: {steps: [{isolate: ask, reply: {who: {last: Lee}, note: m}}, {inject: ask, wait: 1s}]}",
    ],
)
def test_an_invoke_sends_and_takes_parameters(keys):
    passes(process(ASK), "expect: {who: {last: Lee}, note: m}", keys)


def test_a_parameter_may_name_a_part_or_its_element():
    bare = invoke("bare", parameters("input", a="who", b="note") + parameters("output", whole="who"))
    keys = "mocks: {other.bare: [{when: {a: {first: Ann}, b: n}, reply: {last: Lee}}]}"
    passes(process(bare), "expect: {who: {last: Lee}}", keys)


def test_a_fault_is_replied_from_a_parameter():
    refusal = f'<b:reply partnerLink="client" operation="run" faultName="t:no">{parameters("input", WholePart="who")}</b:reply>'
    assert "Ann" in passes(process(refusal, "<b:terminate/>"), "expect_fault: no").response


@pytest.mark.parametrize("content", ["", "<wpc:input/>"])
def test_an_operation_with_no_parameters_sends_its_wrapper(content):
    passes(process(invoke("ping", content)), keys="mocks: {other.ping: [{times: 1}]}")


def test_an_event_handler_declares_its_parameters():
    handler = (
        f'<b:onEvent partnerLink="client" operation="more">{parameters("output", who="guest")}<b:empty/></b:onEvent>'
    )
    project = loaded(
        "{}", process(f"<b:scope><b:eventHandlers>{handler}</b:eventHandlers><b:empty/></b:scope>"), {"t.wsdl": WSDL}
    )
    [event] = [each for each in project.composition.processes["P"].inbound if each.operation.name == "more"]
    assert [(each.name, each.type) for each in event.fields.values()] == [("guest", "{urn:t}Person")]


def test_a_copy_makes_the_fields_of_a_new_business_object():
    sides = '<b:from variable="note"/><b:to variable="new"><b:query>last</b:query></b:to>'
    body = (
        f'<b:assign><b:copy>{sides}</b:copy><b:copy><b:from variable="new"/><b:to variable="who"/></b:copy></b:assign>'
    )
    passes(process(body), "expect: {who: {last: n}}")


def test_a_parameter_that_nothing_wrote_is_a_fault():
    assert "uninitializedVariable" in result(process(invoke("ask", parameters("input", who="new")))).reason


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (invoke("many", parameters("input", note="note")), "whose element may repeat"),
        (invoke("ask", parameters("input", note="note")), "required field 'who'"),
        (invoke("ask", '<wpc:input><wpc:parameter name="who" variable="who" deep="yes"/></wpc:input>'), "'input'"),
    ],
)
def test_other_parameters_are_named(content, named):
    case = result(process(content))
    assert (case.verdict, named in case.reason) == ("error", True), case.reason


def test_a_missing_library_is_named_and_the_parameters_that_need_it_are_not():
    library = '<b:import namespace="urn:lib" location="lib.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>'
    bpel = process(ASK, attributes='xmlns:l="urn:lib"').replace('"t:Other"', '"l:Other"')
    catalog = Catalog({"p.bpel": bpel.replace("<b:partnerLinks>", f"{library}<b:partnerLinks>").encode(), "t.wsdl": WSDL.encode()})  # fmt: skip
    found = [each.message for each in check_process(catalog, "p.bpel", DIALECTS["ibm"], chosen=True)]
    assert any("'lib.wsdl'" in each for each in found)
    assert not any("does not run" in each for each in found)


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(InputError, match=r"no parameter 'woh'.*'who'"):
        result(process(invoke("ask", parameters("input", woh="who"))))


def test_a_partner_that_is_down_throws_runtime_failure():
    keys = "template: {steps: [{inject: ask, interrupt: true}]}"
    passes(process(caught(ASK, "wpc:runtimeFailure")), "expect: {note: caught}", keys)


NESTED = caught(f"<b:scope>{ASK}</b:scope>")
STOPS, GOES_ON = 'wpc:continueOnError="no"', 'wpc:continueOnError="yes"'


@pytest.mark.parametrize(
    "keys", ["mocks: {other.ask: [{fault: no}]}", "template: {steps: [{isolate: ask, fault: no}]}"]
)
@pytest.mark.parametrize(
    ("body", "attributes", "stops"),
    [
        (caught(ASK), STOPS, False),
        (NESTED, STOPS, True),
        (NESTED, GOES_ON, False),
        (NESTED, f'{STOPS} wpc:executionMode="microflow"', False),
        (NESTED.replace('name="ask"', f'name="ask" {GOES_ON}'), STOPS, False),
        (NESTED.replace('name="ask"', f'name="ask" {STOPS}'), GOES_ON, True),
        (caught(ASK.replace("</b:invoke>", '<b:catch faultName="t:x"><b:empty/></b:catch></b:invoke>')), STOPS, True),
        (ASK.replace("</b:invoke>", f"<b:catchAll>{noting(repr('caught'))}</b:catchAll></b:invoke>"), STOPS, False),
    ],
)
def test_an_activity_stops_at_a_fault_that_its_nearest_scope_does_not_catch(body, attributes, stops, keys):
    case = result(process(body, attributes=attributes), "expect: {note: caught}", keys)
    assert (case.verdict, "an administrator" in case.reason) == ("fail" if stops else "pass", stops), case.reason


def test_a_throw_that_might_stop_is_an_error():
    case = result(process(caught('<b:scope><b:throw faultName="t:no"/></b:scope>'), attributes=STOPS))
    assert (case.verdict, "a throw" in case.reason) == ("error", True)


SNIPPET = """<b:invoke name="log" partnerLink="null" portType="wpc:null" operation="null">
  <wpc:script><wpc:javaCode>note = "x";</wpc:javaCode></wpc:script></b:invoke>"""
CHOICE = f"""<b:switch name="choose">
  <b:case><b:condition>return who == null;</b:condition>{noting("'first'")}</b:case>
  <b:case><b:condition>return note.isEmpty();</b:condition>{noting("'second'")}</b:case></b:switch>"""


def test_java_is_named_and_a_template_replaces_it():
    assert "the Java snippet 'log'" in result(process(SNIPPET)).reason
    passes(process(SNIPPET), "expect: {note: x}", "template: {steps: [{isolate: log, assign: {note: x}}]}")
    case = result(process(CHOICE))
    assert (case.verdict, "java" in case.reason.lower()) == ("error", True)
    keys = """template: {steps: [{isolate: choose, condition: [false, "$who/first = 'Ann'"]}]}"""
    passes(process(CHOICE), "expect: {note: second}", keys)
    passes(process(CHOICE), keys=keys, given="{who: {first: Bob}, note: n}")


def test_a_snippet_is_only_a_warning_and_keeps_its_handlers():
    guarded = SNIPPET.replace("</b:invoke>", f"<b:catchAll>{noting(repr('caught'))}</b:catchAll></b:invoke>")
    composition = loaded("{}", process(guarded), {"t.wsdl": WSDL}).composition
    found = check_process(composition.catalog, "p.bpel", composition.dialect, chosen=False)
    assert [(each.rule, each.severity) for each in found] == [("unsupported", "warning")]
    keys = "template: {steps: [{isolate: log, fault: '{urn:t}no'}]}"
    passes(process(guarded, attributes=STOPS), "expect: {note: caught}", keys)


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        ("isolate: choose, condition: true", "has 2 conditions"),
        ("isolate: choose, condition: [true, 'a ==']", "not XPath"),
        ("isolate: chose, condition: true", "'choose'"),
        ("isolate: choose, condition: true, fault: x", "another step"),
    ],
)
def test_a_wrong_step_for_conditions_is_refused(step, problem):
    with pytest.raises(InputError, match=problem):
        result(process(CHOICE), keys=f"template: {{steps: [{{{step}}}]}}")


def test_a_simple_condition_is_a_constant():
    condition = f'<b:condition expressionLanguage="{IBM}/expression-lang/built-in/6.0.0/"><wpc:true/></b:condition>'
    passes(process(f"<b:switch><b:case>{condition}{noting(repr('yes'))}</b:case></b:switch>"), "expect: {note: yes}")
