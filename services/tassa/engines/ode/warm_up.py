"""One call of a small process on a new server, so that no test's `within` pays for Java loading its classes."""

from tassa.engines.ode.management import Management

_NAMES = """xmlns:w="urn:tassa:warm-up" targetNamespace="urn:tassa:warm-up" """
_SERVICE = "tassa-warm-up"
_WSDL = f"""<definitions {_NAMES} xmlns="http://schemas.xmlsoap.org/wsdl/"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:xsd="http://www.w3.org/2001/XMLSchema"
    xmlns:plnk="http://docs.oasis-open.org/wsbpel/2.0/plnktype">
  <message name="Text"><part name="text" type="xsd:string"/></message>
  <portType name="Echo">
    <operation name="echo"><input message="w:Text"/><output message="w:Text"/></operation>
  </portType>
  <binding name="Echo" type="w:Echo">
    <soap:binding style="rpc" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="echo">
      <soap:operation soapAction=""/>
      <input><soap:body use="literal" namespace="urn:tassa:warm-up"/></input>
      <output><soap:body use="literal" namespace="urn:tassa:warm-up"/></output>
    </operation>
  </binding>
  <service name="Echo">
    <port name="echo" binding="w:Echo"><soap:address location="http://127.0.0.1/ode/processes/{_SERVICE}"/></port>
  </service>
  <plnk:partnerLinkType name="Echo"><plnk:role name="echo" portType="w:Echo"/></plnk:partnerLinkType>
</definitions>"""
_PROCESS = f"""<process name="Echo" {_NAMES} xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
  <import namespace="urn:tassa:warm-up" location="echo.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <partnerLinks><partnerLink name="client" partnerLinkType="w:Echo" myRole="echo"/></partnerLinks>
  <variables><variable name="message" messageType="w:Text"/></variables>
  <sequence>
    <receive partnerLink="client" operation="echo" variable="message" createInstance="yes"/>
    <assign>
      <copy><from>concat($message.text, 1)</from><to>$message.text</to></copy>
      <copy>
        <from expressionLanguage="urn:oasis:names:tc:wsbpel:2.0:sublang:xpath2.0">concat($message.text, 2)</from>
        <to>$message.text</to>
      </copy>
    </assign>
    <reply partnerLink="client" operation="echo" variable="message"/>
  </sequence>
</process>"""
_DESCRIPTOR = """<deploy xmlns="http://www.apache.org/ode/schemas/dd/2007/03" xmlns:w="urn:tassa:warm-up">
  <process name="w:Echo"><provide partnerLink="client"><service name="w:Echo" port="echo"/></provide></process>
</deploy>"""
_REQUEST = b"""<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body><w:echo xmlns:w="urn:tassa:warm-up"><text>0</text></w:echo></s:Body>
</s:Envelope>"""


def warm_up(management: Management) -> bytes:
    """Returns the process's answer, and leaves nothing deployed."""
    files = {"echo.wsdl": _WSDL, "echo.bpel": _PROCESS, "deploy.xml": _DESCRIPTOR}
    package = management.deploy(_SERVICE, {path: text.encode() for path, text in files.items()})
    _, answer = management.post(_SERVICE, _REQUEST)
    for instance in management.instances("urn:tassa:warm-up"):
        management.scope(instance.root_scope or 0)
    management.undeploy(package)
    return answer
