import gzip
import queue
import socket
import subprocess
import sys

import pytest

from tassa.adapters.transport import HttpRequest, HttpResponse
from tests.adapters.wires import canned, raw_server
from tests.fetching import fetch

OK = b"HTTP/1.1 200 OK\r\n"


def zipped(body):
    return OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(body, mtime=0)


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 2\r\n\r\nhi",
        OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nhi",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nhi",
        zipped(b"hi"),
    ],
)
def test_bodies_as_servers_send_them(transport, answer):
    with raw_server(answer) as url:
        assert fetch(transport, HttpRequest("GET", url)).body == b"hi"


@pytest.mark.parametrize(
    ("answer", "kind", "cause"),
    [
        (b"", "interrupted", "without an answer"),
        (OK + b"Content-Length: 9\r\n\r\nhi", "interrupted", "in the middle of its answer"),
        (b"SSH-2.0-OpenSSH\r\n", "malformed", "not HTTP"),
        (OK + b"Content-Length: 10000001\r\n\r\n", "malformed", "TASSA_MAX_MESSAGE_BYTES"),
        (zipped(b"0" * 10_000_001), "malformed", "TASSA_MAX_MESSAGE_BYTES"),
    ],
    ids=["closed", "cut", "garbage", "large", "large when unpacked"],
)
def test_a_broken_answer_is_a_failure_with_its_cause(transport, answer, kind, cause):
    with raw_server(answer) as url:
        failure = fetch(transport, HttpRequest("GET", url))
    assert (failure.kind, cause in failure.reason) == (kind, True)


def test_a_server_that_is_down(transport):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        failure = fetch(
            transport, HttpRequest("GET", f"http://user:hush@127.0.0.1:{reserved.getsockname()[1]}/?key=hush")
        )
    assert failure.kind == "unreachable"
    assert "connection refused" in failure.reason
    assert "hush" not in failure.reason


def test_a_server_that_never_answers(transport):
    url = transport.listen(lambda request, respond: None).url
    assert fetch(transport, HttpRequest("GET", url, timeout=0.05)).kind == "timeout"


@pytest.mark.parametrize("url", ["", "ENDPOINT_URL", "file:///shop.wsdl", "http://127.0.0.1:PORT/", "http://[::1/"])
def test_an_address_that_is_no_url(transport, url):
    assert "cannot be sent" in fetch(transport, HttpRequest("GET", url)).reason


def test_a_redirect_is_not_followed_and_a_head_has_no_body(transport):
    url, seen = canned(transport, HttpResponse(302, {"location": "/next"}, b"moved"))
    assert fetch(transport, HttpRequest("HEAD", url)).body == b""
    assert (fetch(transport, HttpRequest("GET", url)).status, len(seen)) == (302, 2)


def test_a_header_cannot_split_the_request(transport):
    url, seen = canned(transport, HttpResponse(200))
    assert "line break" in fetch(transport, HttpRequest("GET", url, {"x": "a\r\ny: b"})).reason
    assert not seen


def test_closing_ends_the_calls_in_flight(transport):
    outcomes = queue.SimpleQueue()
    transport.send(HttpRequest("GET", transport.listen(lambda request, respond: None).url), outcomes.put)
    transport.close()
    assert outcomes.get_nowait().kind == "interrupted"


def test_nothing_heavy_is_imported_until_the_wire_is_used():
    script = (
        "import sys, tassa.adapters.services, tassa.adapters.soap.service, tassa.adapters.direct as direct;"
        "direct.DirectTransport().close();"
        "print(sorted({'asyncio', 'ssl', 'httptools', 'jsonschema'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
