"""The headers that route a callback: WS-Addressing in each of its versions, and ODE's session headers."""

import os
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from lxml import etree
from msgspec import Struct

from tassa.adapters.protocol import Destination
from tassa.adapters.soap.envelopes import Version
from tassa.adapters.soap.security import SECURITY
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, namespace_of, qname, tag_of, text_of
from tassa.xml.parser import Element

WSA = "http://www.w3.org/2005/08/addressing"
ADDRESSING = {
    "2005/08": WSA,
    "2004/08": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "2004/03": "http://schemas.xmlsoap.org/ws/2004/03/addressing",
    "2003/03": "http://schemas.xmlsoap.org/ws/2003/03/addressing",
}
_SESSIONS = ("http://www.apache.org/ode/type/session", "http://www.intalio.com/type/session")
_ONE_HOP = {*ADDRESSING.values(), *_SESSIONS, SECURITY}
_RECEIVED = "urn:tassa:received"
_OUR_ID = re.compile(r"urn:tassa:message:([^:]+):[0-9a-f]+")


class SoapPeer(Struct, frozen=True):
    """What a request's headers say of its sender. `session` is ours; `own_session` is the sender's."""

    version: Version
    namespace: str | None = None
    action: str | None = None
    message_id: str | None = None
    reply_to: str | None = None
    parameters: tuple[Element, ...] = ()
    session: str | None = None
    own_session: str | None = None


def read_peer(version: Version, headers: Sequence[Element]) -> SoapPeer:
    if not headers:
        return SoapPeer(version)
    namespace = next((ns for each in headers if (ns := namespace_of(tag_of(each))) in ADDRESSING.values()), None)
    known = (namespace, *_SESSIONS)
    named = {local_name(tag_of(each)): each for each in headers if namespace_of(tag_of(each)) in known}
    texts = {name: text_of(each).strip() or None for name, each in named.items()}
    reply_to, callback = named.get("ReplyTo"), named.get("callback")
    related = _OUR_ID.fullmatch(texts.get("RelatesTo") or "")
    holders = () if reply_to is None else reply_to.iterchildren("{*}ReferenceParameters", "{*}ReferenceProperties")
    return SoapPeer(
        version,
        namespace,
        texts.get("Action"),
        texts.get("MessageID"),
        _address_in(reply_to) or _address_in(callback),
        tuple(detached(each) for holder in holders for each in holder.iterchildren("*")),
        texts.get("session") or (unquote(related[1]) if related else None),
        None if callback is None else callback.findtext(".//{*}session", "").strip() or None,
    )


def request_headers(
    namespace: str, to: Destination, peer: SoapPeer | None, action: str, one_way: bool
) -> list[Element]:
    """The addressing headers of a request.

    A request that has a reply keeps `ReplyTo` anonymous, or the reply itself would be sent there.
    """
    unique = os.urandom(16)
    identifier = f"urn:tassa:message:{quote(to.session, safe='')}:{unique.hex()}" if to.session else _uuid(unique)
    headers = _addressing(namespace, To=_without_credentials(to.address), Action=action, MessageID=identifier)
    if to.reply_to or not one_way:
        reply_to = _element(namespace, "ReplyTo")
        reply_to.append(_element(namespace, "Address", (one_way and to.reply_to) or _anonymous(namespace)))
        headers.append(reply_to)
    if to.reply_to and to.session:
        callback = _element(_SESSIONS[0], "callback")
        callback.extend([_element(namespace, "Address", to.reply_to), _element(_SESSIONS[0], "session", to.session)])
        headers.append(callback)
    if peer:
        headers += _addressing(namespace, RelatesTo=peer.message_id)
        headers += [_as_header(namespace, each) for each in peer.parameters]
        headers += [_element(each, "session", peer.own_session) for each in _SESSIONS if peer.own_session]
    return headers


def reply_headers(peer: SoapPeer, action: str | None) -> list[Element]:
    """The addressing headers of a reply, or of a fault if `action` is None."""
    if peer.namespace is None:
        return []
    return _addressing(
        peer.namespace,
        To=_anonymous(peer.namespace),
        Action=action or f"{peer.namespace}/fault",
        MessageID=_uuid(os.urandom(16)),
        RelatesTo=peer.message_id,
    )


def mark_received(headers: Iterable[Element]) -> None:
    """Marks the headers that are for one hop only, so that `merged` leaves them out.

    A process that sends on what it received must not pass on its caller's addresses and password with it.
    """
    for header in headers:
        if namespace_of(tag_of(header)) in _ONE_HOP:
            header.getroottree().docinfo.URL = _RECEIVED


def merged(given: Iterable[Element], ours: Iterable[Element]) -> list[Element]:
    """The given headers together with ours. A header that the test or the process wrote takes the place of ours."""
    kept = [header for header in given if header.base != _RECEIVED]
    written = {header.tag for header in kept}
    return [*kept, *(header for header in ours if header.tag not in written)]


def _addressing(namespace: str, **values: str | None) -> list[Element]:
    return [_element(namespace, name, value) for name, value in values.items() if value]


def _element(namespace: str, name: str, text: str | None = None) -> Element:
    element = etree.Element(qname(namespace, name), nsmap={"session" if namespace in _SESSIONS else "wsa": namespace})
    element.text = text
    return element


def _as_header(namespace: str, parameter: Element) -> Element:
    header = detached(parameter)
    if namespace == WSA:
        header.set(qname(WSA, "IsReferenceParameter"), "true")
    return header


def _address_in(reference: Element | None) -> str | None:
    address = "" if reference is None else reference.findtext(".//{*}Address", "").strip()
    return None if not address or address.startswith(tuple(ADDRESSING.values())) else address  # anonymous, or none


def _anonymous(namespace: str) -> str:
    return f"{WSA}/anonymous" if namespace == WSA else f"{namespace}/role/anonymous"


def _without_credentials(address: str) -> str:
    return re.sub(r"//[^/@]*@|[\x00-\x1f]", lambda match: "//" * (len(match[0]) > 1), address)


def _uuid(data: bytes) -> str:
    import uuid

    return uuid.UUID(bytes=data, version=4).urn
