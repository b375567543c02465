"""Takes credentials, and the fields that the user chose, out of a message before anything of it is written."""

import base64
import contextlib
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from tassa.adapters.masking import MASK, is_credential
from tassa.contracts.messages.fields import Data
from tassa.contracts.messages.model import Message
from tassa.contracts.openapi.bodies import Body, RestMessage, rest_message, written_body
from tassa.errors import suggest
from tassa.partners.secrets import Secrets
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, serialize, tag_of
from tassa.xml.parser import Element

#: A shorter value turns up in other fields by chance.
_DISTINCTIVE = 6


class Masking:
    """Masks the fields of recorded messages.

    A masked number becomes 0 and anything else `***`. A masked value is masked in every other field too.
    """

    def __init__(self, chosen: Iterable[str], secrets: Secrets) -> None:
        self._chosen = set(map(_plain, chosen))
        self._seen: set[str] = set()
        self._secrets = secrets

    def covers(self, name: str) -> bool:
        return _plain(name) in self._chosen or is_credential(name)

    def unseen(self, names: Iterable[str]) -> str | None:
        """Those of the names that no message had. A misspelt name would leave its field unmasked."""
        for name in names:
            if _plain(name) not in map(_plain, self._seen):
                return f"no message has a field '{name}' to mask; {suggest(name, self._seen)}"
        return None

    def learn(self, message: Message) -> None:
        """Collects a message's secret values. Call it for every message before masking any."""
        for name, value in _leaves(message):
            self._seen.add(name)
            if self.covers(name) and len(value.strip()) >= _DISTINCTIVE:
                self._secrets.add(value)

    def message(self, message: Message) -> Message:
        if not isinstance(message, RestMessage):
            parts = {name: self._element(part) for name, part in message.parts.items()}
            return Message(parts, tuple(map(self._element, message.headers)))
        headers = {name: self.text(value) for name, value in message.http_headers.items() if not self.covers(name)}
        return rest_message(
            message.body and self._body(message.body), self._data(message.parameters), headers, message.status
        )

    def text(self, text: str) -> str:
        return self._secrets.masked(text)

    def _body(self, body: Body) -> Body:
        value = self._data(body.value)
        if body.xml is not None:
            root = self._element(body.xml)
            return Body(body.media_type, serialize(root), value, root)
        return body if value == body.value else written_body(body.media_type, {}, value, "")

    def _data(self, value: Data, hidden: bool = False) -> Data:
        if isinstance(value, dict):
            return {self.text(key): self._data(item, hidden or self.covers(key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._data(item, hidden) for item in value]
        if isinstance(value, str):
            return self._scalar(value, hidden)
        is_number = isinstance(value, int | Decimal) and not isinstance(value, bool)
        return 0 if is_number and (hidden or self.text(str(value)) == MASK) else value

    def _element(self, element: Element) -> Element:
        root = detached(element)
        for node in root.iter():
            hidden = any(map(self.covers, _names(node)))
            node.text = node.text and self._scalar(node.text, hidden)
            for child in node:
                child.tail = child.tail and self._scalar(child.tail, hidden)
            for name, value in node.items():
                node.set(name, self._scalar(value, self.covers(local_name(name)) or (hidden and name[0] != "{")))
        return root

    def _scalar(self, text: str, hidden: bool) -> str:
        if not text.strip() or text.strip() in ("true", "false"):
            return text
        masked = MASK if hidden else self.text(text)
        return "0" if masked == MASK and re.fullmatch(r"\s*[+-]?[0-9]+(\.[0-9]+)?\s*", text) else masked


def _plain(name: str) -> str:
    """A name without case or separators. `API-Key`, `api_key` and `apiKey` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def _names(node: Element) -> list[str]:
    return [local_name(tag_of(each)) for each in (node, *node.iterancestors()) if isinstance(each.tag, str)]


def _leaves(message: Message) -> Iterator[tuple[str, str]]:
    """Each value, once with each name above it. A REST message has its fields as XML too."""
    for root in (*message.parts.values(), *message.headers):
        for node in root.iter("*"):
            yield from ((name, node.text or "") for name in _names(node))
            yield from ((local_name(name), value) for name, value in node.items())
    if isinstance(message, RestMessage):
        yield from ((name, str(value)) for name, value in message.parameters.items())
        for name, value in message.http_headers.items():
            yield from ((name, each) for each in (value, *_credentials_in(name, value)))


def _credentials_in(header: str, value: str) -> list[str]:
    """The parts of a header's value that a service may show on their own."""
    if header.lower() in ("cookie", "set-cookie"):
        # After the first semicolon of Set-Cookie come the cookie's attributes.
        pairs = value.split(";") if header.lower() == "cookie" else re.findall(r"(?:^|,)([^;,]*)", value)
        return [pair.partition("=")[2].strip(' "') for pair in pairs]
    scheme, _, credential = value.rpartition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            return [credential, base64.b64decode(credential).decode().partition(":")[2]]
    return [credential]
