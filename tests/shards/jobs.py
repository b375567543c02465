"""Jobs for the tests of the child, which imports them by name."""

import importlib
import os
import queue
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tassa.adapters.transport import HttpRequest, HttpResponse
from tassa.errors import InputError, Place


def place(file, line=0) -> Place:
    return Place(file, line)


def process_id() -> int:
    return os.getpid()


def environment() -> dict[str, str]:
    return dict(os.environ)


def imported(names) -> list[str]:
    return [importlib.import_module(name).__name__ for name in names]


def refuse() -> None:
    raise InputError("no such key", Place("tassa.yaml", 3))


def crash() -> None:
    raise KeyError("oops")


def die() -> None:
    os._exit(1)


def lie() -> int:
    return "seven"


def spin() -> Iterator[int]:
    yield os.getpid()
    while True:
        pass


def allocate(size) -> int:
    return len(bytes(1) * size)


def text(size) -> str:
    return "x" * size


def read(path) -> bytes:
    return Path(path).read_bytes()


def write(path) -> int:
    return Path(path).write_bytes(b"written")


def connect(port) -> None:
    socket.socket().connect(("127.0.0.1", port))


def start_program() -> None:
    subprocess.run(["true"], check=True)


def fetch(url, transport) -> bytes:
    answers = queue.SimpleQueue()
    transport.send(HttpRequest("GET", url), answers.put)
    answer = answers.get()
    return answer.body if isinstance(answer, HttpResponse) else answer.reason.encode()


def flood(transport) -> None:
    while True:
        transport.send(HttpRequest("GET", "http://partner.test/"), print)


def shout_once(transport) -> Iterator[str]:
    taken = queue.SimpleQueue()
    listening = transport.listen(lambda request, respond: taken.put((request, respond)))
    yield listening.url
    request, respond = taken.get()
    respond(HttpResponse(200, {}, request.body.upper()))
    listening.close()
