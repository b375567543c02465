"""The envelope of either SOAP version, to and from bytes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tassa.contracts.messages.multipart import MimePart
from tassa.encoding import marked_codec
from tassa.errors import InputError
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, namespace_of, serialize, tag_of
from tassa.xml.parser import Element, parse_message


@dataclass(frozen=True)
class Version:
    """A version of SOAP. `sender` and `receiver` are its fault codes for the two sides."""

    namespace: str
    media_type: str
    sender: str
    receiver: str


SOAP_11 = Version("http://schemas.xmlsoap.org/soap/envelope/", "text/xml", "Client", "Server")
SOAP_12 = Version("http://www.w3.org/2003/05/soap-envelope", "application/soap+xml", "Sender", "Receiver")
VERSIONS = {version.namespace: version for version in (SOAP_11, SOAP_12)}


@dataclass(frozen=True)
class Envelope:
    """A parsed SOAP envelope. The elements of `body` are still in the envelope, with its prefixes in scope."""

    version: Version
    headers: tuple[Element, ...]
    body: list[Element]
    root: Element | None = None
    #: By Content-ID. Those that MTOM took out of the envelope are back in it, and not here.
    attachments: Mapping[str, MimePart] = field(default_factory=dict)

    @property
    def fault(self) -> Element | None:
        return next((each for each in self.body if each.tag == f"{{{self.version.namespace}}}Fault"), None)


def read_envelope(data: bytes, charset: str | None = None) -> Envelope:
    """Raises InputError if the bytes are no SOAP envelope."""
    # A byte order mark outranks the charset of the media type (RFC 7303 §3.2).
    root = parse_message(data.lstrip(b" \t\r\n"), encoding=None if marked_codec(data) else charset)
    version = VERSIONS.get(namespace_of(tag_of(root)))
    if version is None or local_name(tag_of(root)) != "Envelope":
        raise InputError(f"the message is <{tag_of(root)}>, not a SOAP envelope")
    body = next(root.iterchildren(f"{{{version.namespace}}}Body"), None)
    header = next(root.iterchildren(f"{{{version.namespace}}}Header"), None)
    if body is None:
        raise InputError("the SOAP envelope has no Body")
    headers = () if header is None else tuple(map(detached, header.iterchildren("*")))
    return Envelope(version, headers, list(body.iterchildren("*")), root)


def write_envelope(version: Version, headers: Iterable[Element], body: str) -> bytes:
    """An envelope around `body`, which may use the prefix `soapenv`.

    It is joined as text, because moving lxml elements would drop namespace declarations.
    """
    header = "".join(map(serialize, headers))
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="{version.namespace}">'
        f"{header and f'<soapenv:Header>{header}</soapenv:Header>'}<soapenv:Body>{body}</soapenv:Body>"
        "</soapenv:Envelope>"
    ).encode()
