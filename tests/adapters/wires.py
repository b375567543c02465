"""A shop's contract in each binding, and real sockets on loopback to call it over."""

import contextlib
import queue
import socket
import threading

from tassa.adapters.protocol import Destination, ServiceSpec
from tassa.adapters.services import open_service
from tassa.adapters.transport import HttpResponse
from tassa.errors import Place
from tests.contracts.sources import catalog_of, field, wsdl, xsd

SOAP_11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP_12 = "http://www.w3.org/2003/05/soap-envelope"

TYPES = xsd(f"""
<xs:complexType name="Item"><xs:sequence>{field("sku")}</xs:sequence></xs:complexType>
<xs:complexType name="Wine"><xs:complexContent><xs:extension base="t:Item"/></xs:complexContent></xs:complexType>
<xs:element name="order"><xs:complexType><xs:sequence>{field("item", "t:Item")}{field("count", "xs:int")}</xs:sequence></xs:complexType></xs:element>
{field("receipt")}{field("note")}{field("problem", "t:Item")}{field("tenant")}{field("signal")}""")

PORT_TYPES = """
<types><xs:schema><xs:import namespace="urn:t" schemaLocation="types/shop.xsd"/></xs:schema></types>
<message name="Order"><part name="order" element="t:order"/></message>
<message name="Receipt"><part name="receipt" element="t:receipt"/></message>
<message name="Noted"><part name="signal" element="t:signal"/><part name="note" element="t:note"/><part name="tenant" element="t:tenant"/></message>
<message name="Note"><part name="note" element="t:note"/></message>
<message name="Problem"><part name="problem" element="t:problem"/></message>
<message name="Pair"><part name="x" type="xs:int"/><part name="y" type="xs:int"/></message>
<message name="Sum"><part name="sum" type="xs:int"/></message>
<portType name="Shop">
  <operation name="buy"><input message="w:Order"/><output message="w:Receipt"/><fault name="soldOut" message="w:Problem"/><fault name="banned" message="w:Problem"/></operation>
  <operation name="quote"><input message="w:Order"/><output message="w:Receipt"/></operation>
  <operation name="annotate"><input message="w:Noted"/><output message="w:Receipt"/></operation>
  <operation name="tell"><input message="w:Note"/></operation>
</portType>
<portType name="Sums"><operation name="add"><input message="w:Pair"/><output message="w:Sum"/></operation></portType>"""


def _shop(prefix):
    body = f'<{prefix}:body use="literal"/>'
    faults = "".join(
        f'<fault name="{name}"><{prefix}:fault name="{name}" use="literal"/></fault>' for name in ("soldOut", "banned")
    )
    return f"""<{prefix}:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="buy"><{prefix}:operation soapAction="urn:buy"/><input>{body}</input><output>{body}</output>{faults}</operation>
    <operation name="quote"><{prefix}:operation soapAction="urn:quote"/><input>{body}</input><output>{body}</output></operation>
    <operation name="annotate"><{prefix}:operation soapAction=""/><input>{body}<{prefix}:header message="w:Noted" part="tenant" use="literal"/></input><output>{body}</output></operation>
    <operation name="tell"><{prefix}:operation soapAction="urn:tell"/><input>{body}</input></operation>"""


def _sums(namespace):
    body = f'<soap:body use="literal" {namespace}/>'
    return f"""<soap:binding style="rpc" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="add"><soap:operation soapAction=""/><input>{body}</input><output>{body}</output></operation>"""


_S12 = 'xmlns:s12="http://schemas.xmlsoap.org/wsdl/soap12/"'
BOUND = f"""{PORT_TYPES}
<binding name="Shop11" type="w:Shop">{_shop("soap")}</binding>
<binding name="Shop12" type="w:Shop" {_S12}>{_shop("s12")}</binding>
<binding name="Rpc" type="w:Sums">{_sums('namespace="urn:rpc"')}</binding>
<binding name="Bare" type="w:Sums">{_sums("")}</binding>
<service name="Shop" {_S12}>
  <port name="p11" binding="w:Shop11"><soap:address location="http://shop.example/shop"/></port>
  <port name="p12" binding="w:Shop12"><s12:address location="http://shop.example/shop12"/></port>
  <port name="rpc" binding="w:Rpc"><soap:address location="http://shop.example/sums"/></port>
  <port name="bare" binding="w:Bare"><soap:address location="http://shop.example/bare"/></port>
</service>"""

FILES = {"shop.wsdl": wsdl(BOUND), "abstract.wsdl": wsdl(PORT_TYPES), "types/shop.xsd": TYPES, "private.txt": "mine"}
ORDER = {"item": {"sku": "a"}, "count": "2"}


def service_of(files=FILES, wsdl=None, openapi=None, protocol=None, **options):
    spec = ServiceSpec(
        name="it", place=Place("tassa.yaml", 2), wsdl=wsdl, openapi=openapi, protocol=protocol, options=options
    )
    return open_service(spec, catalog_of(files))


def shop(port="p11", **options):
    return service_of(wsdl="shop.wsdl", port=port, **options)


def envelope(body, header="", namespace=SOAP_11, declarations='xmlns:t="urn:t"'):
    return f'<e:Envelope xmlns:e="{namespace}" {declarations}><e:Header>{header}</e:Header><e:Body>{body}</e:Body></e:Envelope>'.encode()


def xml_response(body, status=200):
    return HttpResponse(status, {"content-type": "text/xml"}, body)


def call(transport, service, url, operation, value=None, headers=None, **to):
    outcomes = queue.SimpleQueue()
    message = service.operations[operation].request.build(value, headers)
    service.call(transport, Destination(address=url, **to), operation, message, outcomes.put)
    return outcomes.get(timeout=20)


def canned(transport, *responses):
    """A server that gives these responses, the last for ever: its address, and the requests that it took."""
    seen = []

    def handle(request, respond):
        seen.append(request)
        respond(responses[min(len(seen), len(responses)) - 1])

    return transport.listen(handle).url, seen


def played(transport, service, decide):
    """The service, answered by `decide(incoming)`: its address, and what it took."""
    seen = []

    def take(incoming, answer):
        seen.append(incoming)
        answer(decide(incoming))

    return transport.listen(lambda request, respond: service.serve(request, respond, take)).url, seen


@contextlib.contextmanager
def raw_server(answer, context=None):
    """Reads one request, writes these bytes and closes. With an SSL context, over TLS."""

    def serve():
        with contextlib.suppress(OSError):
            connection = listening.accept()[0]
            with context.wrap_socket(connection, server_side=True) if context else connection as wire:
                wire.recv(65536)
                wire.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        threading.Thread(target=serve, daemon=True).start()
        yield f"{'https' if context else 'http'}://127.0.0.1:{listening.getsockname()[1]}"
