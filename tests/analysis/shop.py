"""Two services and their model, for the checks and the export."""

from tassa.analysis.check.project import check_project

WSDL = """<definitions targetNamespace="urn:s" xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="urn:s"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <types><xsd:schema targetNamespace="urn:s" elementFormDefault="qualified">
    <xsd:element name="cart"><xsd:complexType><xsd:sequence>
      <xsd:element name="count" type="xsd:int"/><xsd:element name="paid" type="xsd:boolean" minOccurs="0"/>
    </xsd:sequence></xsd:complexType></xsd:element>
  </xsd:schema></types>
  <message name="Cart"><part name="p" element="s:cart"/></message>
  <portType name="Port">{}</portType>
</definitions>"""
TWO_WAY = '<operation name="{}"><input message="s:Cart"/><output message="s:Cart"/></operation>'
SERVICES = """services:
  shop:
    wsdl: shop.wsdl
    url: http://127.0.0.1:9/shop
    actors: [Buyer]
    states:
      Closed: {open: Open}
      Open: {add: Open, pay: Closed}
  depot: {wsdl: depot.wsdl, listen: any}
"""


def files(yaml, **others):
    texts = {
        "shop.wsdl": WSDL.format("".join(map(TWO_WAY.format, ("open", "add", "pay", "look")))),
        "depot.wsdl": WSDL.format('<operation name="ship"><input message="s:Cart"/></operation>').replace(
            "urn:s", "urn:d"
        ),
        "tassa.yaml": SERVICES + yaml,
        **others,
    }
    return {path: text.encode() for path, text in texts.items()}


def found(yaml, *rules, **others):
    """As (file, line, problem), of the given rules or else of all that are errors."""
    return [
        (report.path, problem.line, problem)
        for report in check_project(files(yaml, **others)).files
        for problem in report.problems
        if (problem.rule in rules if rules else problem.severity == "error")
    ]


def story(steps):
    return f"tests:\n  T:\n    steps: [{steps}]\n"
