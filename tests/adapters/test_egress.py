"""The classifier is tested as a pure function. Only listeners of the test's own are ever dialled."""

import socket

import pytest

from tassa.adapters.egress import Guard, GuardedTransport
from tassa.adapters.transport import HttpRequest, HttpResponse
from tassa.errors import InputError
from tests.adapters.wires import canned
from tests.fetching import fetch

PRIVATE = [
    "127.0.0.1",
    "0.0.0.0",
    "10.0.0.1",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.0.1",
    "100.64.0.1",
    "192.0.0.9",
    "198.18.0.1",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "::ffff:10.0.0.1",
    "::10.0.0.1",
    "fe80::1%lo",
    "fc00::1",
    "fec0::1",
    "ff0e::1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
    "2001::1",
]


@pytest.mark.parametrize("address", PRIVATE)
def test_an_address_that_is_not_public_is_refused(address):
    assert not Guard().admits(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "100.128.0.1", "2606:2800::1", "::ffff:93.184.216.34"])
def test_a_public_address_is_admitted(address):
    assert Guard().admits(address)


def test_the_operator_may_allow_a_network():
    guard = Guard(["10.1.0.0/16", "::1"])
    assert [guard.admits(each) for each in ("10.1.2.3", "::ffff:10.1.2.3", "::1", "10.2.0.1")] == [
        True,
        True,
        True,
        False,
    ]
    with pytest.raises(InputError, match="intranet"):
        Guard(["intranet"])


def test_one_private_address_among_public_ones_refuses_the_name():
    assert "10.0.0.1" not in Guard().refusal("mixed.example", ["93.184.216.34", "10.0.0.1"])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_refused_call_sends_nothing(transport, host):
    url, seen = canned(transport, HttpResponse(200))
    guarded = GuardedTransport()
    failure = fetch(guarded, HttpRequest("GET", url.replace("127.0.0.1", host)))
    guarded.close()
    assert "not a public address" in failure.reason
    assert not seen


def test_the_address_that_was_judged_is_the_one_dialled(transport, monkeypatch):
    url, seen = canned(transport, HttpResponse(200))
    asked = []

    def resolve(host, *more, **options):
        asked.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    guarded = GuardedTransport(["127.0.0.1"])
    assert fetch(guarded, HttpRequest("GET", url.replace("127.0.0.1", "partner.example"))).status == 200
    guarded.close()
    assert asked == ["partner.example"]
    assert seen[0].headers["host"].startswith("partner.example:")
