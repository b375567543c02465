"""The caller and the partners of a served loan approval. They do as little as HTTP allows, to leave it the cores."""

import asyncio
import contextlib
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import httptools

from benchmarks.commands import Broken

ENQUIRY = '<enquiry xmlns="urn:example:loan"><name>Applicant 1</name><amount>500</amount></enquiry>'
APPLICATION = ENQUIRY.replace("enquiry", "application")

_ANSWERS = {
    b"/assessor": '<risk xmlns="urn:example:loan"><level>low</level></risk>',
    b"/approver": '<approval xmlns="urn:example:loan"><accept>true</accept></approval>',
}
_LONGEST_SECONDS = 30
_LOST_AFTER_SECONDS = 2


@dataclass(frozen=True)
class Call:
    """A SOAP request, and some bytes that a right answer holds."""

    url: str
    action: str
    content: str
    expected: bytes
    key: str = ""

    def written(self) -> bytes:
        url = urlsplit(self.url)
        head = f'POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nSOAPAction: "{self.action}"'
        return _message(head + (f"\r\nAuthorization: Bearer {self.key}" if self.key else ""), self.content)


@dataclass(frozen=True)
class Flood:
    """`lost` counts the connections whose last request got no answer."""

    answers_a_second: float
    lost: int


def application_to(url: str) -> Call:
    return Call(url, "apply", APPLICATION, b">3.5<")


def _message(head: str, content: str) -> bytes:
    body = f'<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>{content}</s:Body></s:Envelope>'
    return f"{head}\r\nContent-Type: text/xml; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


class Caller:
    """One kept connection, for one request at a time."""

    def __init__(self, call: Call) -> None:
        url = urlsplit(call.url)
        self._call, self._request = call, call.written()
        self._socket = socket.create_connection((url.hostname, url.port or 80), _LONGEST_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._parser = httptools.HttpResponseParser(self)
        self._body, self._whole = b"", False

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def send(self) -> None:
        self._body, self._whole = b"", False
        self._socket.sendall(self._request)

    def receive(self) -> bool:
        """Reads once, and tells whether the answer is whole."""
        if not (data := self._socket.recv(65536)):
            raise Broken(f"{self._call.url} closed the connection")
        self._parser.feed_data(data)
        if self._whole and (self._parser.get_status_code() != 200 or self._call.expected not in self._body):
            raise Broken(f"{self._call.url} answered {self._parser.get_status_code()}: {self._body[:1000]!r}")
        return self._whole

    def timed(self) -> float:
        started = time.perf_counter()
        self.send()
        while not self.receive():
            pass
        return time.perf_counter() - started

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        self._whole = True


@contextlib.contextmanager
def callers(call: Call, count: int) -> Iterator[list[Caller]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Caller(call))) for _ in range(count)]


class Partners:
    """Both partners on one port, on a thread of their own. `answered` counts their calls."""

    def __init__(self) -> None:
        self.answered = 0
        self.loop = asyncio.new_event_loop()
        self._server = self.loop.run_until_complete(
            self.loop.create_server(lambda: _Partner(self), "127.0.0.1", 0, backlog=1024)
        )
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self._server.close()
        self.loop.close()

    def flood(self, call: Call, connections: int, seconds: float) -> Flood:
        """Each connection sends again as soon as it has its answer. All that is on the partners' thread."""
        with callers(call, connections) as opened:
            return asyncio.run_coroutine_threadsafe(_flood(opened, seconds), self.loop).result()


async def _flood(opened: list[Caller], seconds: float) -> Flood:
    loop, until, answers = asyncio.get_running_loop(), time.perf_counter() + seconds, 0
    ends = {caller: loop.create_future() for caller in opened}

    def read(caller: Caller) -> None:
        nonlocal answers
        try:
            if not caller.receive():
                return
        except (Broken, OSError) as error:
            ends[caller].set_exception(error)
        else:
            if time.perf_counter() < until:
                answers += 1
                caller.send()
                return
            ends[caller].set_result(None)
        loop.remove_reader(caller)

    for caller in opened:
        loop.add_reader(caller, read, caller)
        caller.send()
    ended, lost = await asyncio.wait(ends.values(), timeout=seconds + _LOST_AFTER_SECONDS)
    for caller in opened:
        loop.remove_reader(caller)
    await asyncio.gather(*ended)
    return Flood(answers / seconds, len(lost))


class _Partner(asyncio.Protocol):
    _REPLIES = {path: _message("HTTP/1.1 200 OK", content) for path, content in _ANSWERS.items()}

    def __init__(self, partners: Partners) -> None:
        self._partners = partners
        self._parser = httptools.HttpRequestParser(self)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._wire = transport

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_url(self, url: bytes) -> None:
        self._path = url

    def on_message_complete(self) -> None:
        self._partners.answered += 1
        self._wire.write(self._REPLIES[self._path])
