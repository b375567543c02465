"""Requests and faults on the wire, as OpenESB's HTTP binding reads and writes them."""

import re

import pytest
from lxml import etree

from tassa.adapters.transport import HttpRequest
from tests.adapters.wires import call, canned, envelope, service_of, xml_response
from tests.engines.workbench import START, WSDL, assign, literal, process, replying, sequence, show
from tests.fetching import fetch
from tests.hosting.hosted import hosting

BINDING = """<binding name="B" type="t:Service" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"><soap:binding style="{}"/>
<operation name="run"><soap:operation soapAction="urn:run"/></operation>
<operation name="more"><soap:operation soapAction="urn:more"/></operation></binding>
<service name="S"><port name="p" binding="t:B">
  <soap:address xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" location="http://localhost/s"/>
</port></service></definitions>"""
WHY = '<xsd:complexType name="Why"><xsd:sequence><xsd:element name="code" type="xsd:int"/></xsd:sequence></xsd:complexType>'
ECHO = replying(show("$in.p"))


def files(bpel, dialect="openesb", style="document", problem='element="t:problem"'):
    wsdl = WSDL.replace("</definitions>", BINDING.format(style)).replace("</xsd:schema>", f"{WHY}</xsd:schema>")
    wsdl = wsdl.replace('<part name="p" element="t:problem"/>', f'<part name="p" {problem}/>')
    return {"p.bpel": bpel, "t.wsdl": wsdl, "tassa.yaml": f"dialect: {dialect}"}


def posted(transport, base, body, action=""):
    headers = {"content-type": "text/xml", "soapaction": f'"{action}"'}
    return etree.fromstring(fetch(transport, HttpRequest("POST", f"{base}/s", headers, envelope(body))).body)[-1][0]


def faulting(value):
    sending = '<reply partnerLink="client" operation="run" variable="problem" faultName="t:no"/>'
    return process(sequence(START.format(""), assign(value, "$problem.p"), sending))


@pytest.mark.parametrize(
    ("style", "body", "action", "is_taken"),
    [
        ("document", "<t:other/><t:in>a</t:in><t:in>b</t:in>", "urn:run", True),
        ("document", "<t:in>a</t:in><t:other/>", "", False),
        ("document", "<t:other/>", "urn:run", False),
        ("rpc", "<run><other/><p><t:in>a</t:in></p></run><t:other/>", "", True),
        ("rpc", "<t:other/><run><p><t:in>a</t:in></p></run>", "urn:run", True),
        ("rpc", "<run><other/></run>", "urn:run", False),
    ],
)
@pytest.mark.parametrize("dialect", ["openesb", "standard"])
def test_what_is_no_part_is_passed_over_once_the_operation_is_known(transport, dialect, style, body, action, is_taken):
    with hosting(files(ECHO, dialect, style)) as (base, _):
        answer = posted(transport, base, body, action)
    if is_taken and dialect == "openesb":
        assert "".join(answer.itertext()) == "a"
    else:
        assert answer.findtext("faultcode") == "soapenv:Client"


def test_the_only_operation_needs_no_action(transport):
    project = files(ECHO)
    project["t.wsdl"] = re.sub(r'<operation name="(more|notify)">.*?</operation>', "", project["t.wsdl"])
    with hosting(project) as (base, _):
        assert posted(transport, base, "<t:other/><t:in>a</t:in>").text == "a"


@pytest.mark.parametrize(
    ("dialect", "problem", "value", "entries"),
    [
        ("openesb", 'type="t:Why"', literal("<x><t:code>7</t:code></x>"), ["{urn:t}code"]),
        ("openesb", 'type="t:Why"', literal("<x> <t:code>7</t:code></x>"), ["p", "{urn:t}code"]),
        ("standard", 'type="t:Why"', literal("<x><t:code>7</t:code></x>"), ["p"]),
        ("openesb", 'type="xsd:string"', "7", ["p"]),
        ("openesb", 'element="t:problem"', "7", ["{urn:t}problem"]),
    ],
)
def test_a_faults_part_of_a_type_gives_its_children_and_is_read_back(transport, dialect, problem, value, entries):
    project = files(faulting(value), dialect, problem=problem)
    with hosting(project) as (base, _):
        answer = posted(transport, base, "<t:in>1</t:in>", "urn:run")
        fault = call(transport, service_of(project, "t.wsdl", port="p"), f"{base}/s", "run", "1")
    assert [each.tag for each in answer.find("detail")] == entries
    assert (fault.name, "".join(fault.data.parts["p"].itertext())) == ("{urn:t}no", "7")


@pytest.mark.parametrize(
    ("reason", "detail", "name"),
    [("no", "<t:code>7</t:code>", "{urn:t}no"), ("other", "<t:code>7</t:code>", "{urn:t}code"), ("no", "<t:id/>", "{urn:t}id")],
)  # fmt: skip
def test_bare_children_are_a_declared_fault_only_with_its_name_and_its_type(transport, reason, detail, name):
    sent = f"<e:Fault><faultcode>e:Client</faultcode><faultstring>{reason}</faultstring><detail>{detail}</detail></e:Fault>"
    url, _ = canned(transport, xml_response(envelope(sent), 500))
    assert call(transport, service_of(files("", problem='type="t:Why"'), "t.wsdl", port="p"), url, "run", "1").name == name  # fmt: skip
