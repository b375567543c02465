import contextlib

from tassa.adapters.direct import DirectTransport
from tassa.adapters.transport import HttpRequest
from tests.fetching import fetch
from tests.hosting.hosted import hosting
from tests.importers.soapui.test_rest import action
from tests.importers.soapui.test_soap import FAULT, IS_FAULT, REPLY
from tests.importers.sources import envelope, match, mock, passes, request, soapui, verdicts


def test_imported_mocks_serve_any_client_and_the_project_s_own_tests():
    stock = (
        f'<c:restMockService name="Stock" port="8089" path="/v1">{action("/items", (201, "[1]"))}</c:restMockService>'
    )
    mocks = mock({"first": REPLY, "second": FAULT}) + stock

    def steps(url, wanted="Order 42"):
        return request(1, match(wanted), "A", url=url) + request(
            2, IS_FAULT + match("Sold out", "//faultstring"), "B", url=url
        )

    files = {path: content.decode() for path, content in soapui("", mocks).files.items()}
    with hosting(files, mocks=True) as (base, _), contextlib.closing(DirectTransport()) as transport:
        assert passes(soapui(steps(f"{base}/mock")))
        assert verdicts(soapui(steps(f"{base}/mock", "Order 43"))) == ["fail"]
        sent = HttpRequest("POST", f"{base}/mock", {"content-type": "text/xml"}, envelope("<x:in/>").encode())
        fault, items = fetch(transport, sent), fetch(transport, HttpRequest("GET", f"{base}/v1/items"))
    assert (fault.status, FAULT.encode() in fault.body) == (500, True)
    assert (items.status, items.body) == (201, b"[1]")
