"""The smallest project: one process that greets, and one test of it."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tassa.files import zipped

WSDL = b"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:g="urn:greeter" targetNamespace="urn:greeter"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:plnk="http://docs.oasis-open.org/wsbpel/2.0/plnktype">
  <message name="Text"><part name="text" type="xsd:string"/></message>
  <portType name="Greeting">
    <operation name="greet"><input message="g:Text"/><output message="g:Text"/></operation>
  </portType>
  <plnk:partnerLinkType name="Link"><plnk:role name="greeter" portType="g:Greeting"/></plnk:partnerLinkType>
</definitions>
"""
BPEL = b"""<process name="Greeter" targetNamespace="urn:greeter" xmlns:g="urn:greeter"
    xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
  <import namespace="urn:greeter" location="greeter.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <partnerLinks><partnerLink name="client" partnerLinkType="g:Link" myRole="greeter"/></partnerLinks>
  <variables><variable name="words" messageType="g:Text"/></variables>
  <sequence>
    <receive name="hear" partnerLink="client" operation="greet" variable="words" createInstance="yes"/>
    <assign name="think"><copy><from>concat('Hello ', $words.text)</from><to>$words.text</to></copy></assign>
    <reply name="answer" partnerLink="client" operation="greet" variable="words"/>
  </sequence>
</process>
"""
YAML = b"""# The greeter's tests.
tests:
  greets:
    steps:
      - call: Greeter.greet
        with: {text: world}
        expect: {text: Hello world}
"""
FILES = {"greeter.bpel": BPEL, "greeter.wsdl": WSDL, "tassa.yaml": YAML}


def greeting_test(expected="Hello you"):
    return {"steps": [{"call": "Greeter.greet", "with": {"text": "you"}, "expect": {"text": expected}}]}


def as_zip(files=FILES, name="greeter.zip"):
    return SimpleUploadedFile(name, zipped(files))
