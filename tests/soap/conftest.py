"""Both services on a real socket, and a partner behind them. Waits are recorded, and take no time."""

from types import SimpleNamespace

import pytest
import zeep

from tassa.adapters.direct import DirectTransport
from tassa.adapters.transport import HttpResponse
from tassa.soap.local import LocalServices

SOAP_11 = "http://schemas.xmlsoap.org/soap/envelope/"
OFFER = '<p:offer xmlns:p="urn:p" id="a"><p:price href="#a">13.4</p:price><p:kind xmlns:k="urn:k">k:white</p:kind></p:offer>'


def enveloped(body, status=200):
    return HttpResponse(
        status,
        {"content-type": "text/xml", "set-cookie": "a=b"},
        f'<e:Envelope xmlns:e="{SOAP_11}"><e:Body>{body}</e:Body></e:Envelope>'.encode(),
    )


@pytest.fixture
def served():
    transport, waits = DirectTransport(), []
    partner = SimpleNamespace(requests=[], answer=enveloped(OFFER))

    def later(seconds, action):
        waits.append(seconds)
        action()

    def answer(request, respond):
        partner.requests.append(request)
        respond(partner.answer)

    partner.url = transport.listen(answer).url
    yield SimpleNamespace(
        url=transport.listen(LocalServices(transport, later).handle).url.rstrip("/"),
        partner=partner,
        waits=waits,
        transport=transport,
    )
    transport.close()


@pytest.fixture(params=["", "12"], ids=["soap11", "soap12"])
def client_of(request, served):
    def connect(path, name):
        transport = zeep.Transport(timeout=30, operation_timeout=30)
        transport.session.trust_env = False
        return zeep.Client(f"{served.url}/soap/{path}?wsdl", transport=transport).bind(name, name + request.param)

    return connect
