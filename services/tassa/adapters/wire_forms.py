"""What a protocol's messages offer to a test's expressions: a context for XPath, their text, and a status."""

from lxml import etree
from msgspec import Struct

from tassa.adapters.protocol import Service, ServiceOperation
from tassa.adapters.transport import HttpResponse
from tassa.contracts.messages.fields import Data
from tassa.contracts.messages.model import Fault, Message
from tassa.xml.copies import detached
from tassa.xml.parser import Element


class WireForm(Struct, frozen=True):
    """One message of an operation, as it is on the wire. `response` is the HTTP response that it came in, if any.

    This class suits any protocol. An operation whose messages offer more names a subclass in its attribute `wire_form`.
    """

    service: Service
    operation: ServiceOperation
    outcome: Message | Fault
    #: The outcome itself, or a fault's data.
    message: Message | None
    is_request: bool
    response: HttpResponse | None

    @staticmethod
    def written_fault(operation: ServiceOperation, text: str) -> Fault:
        """The fault that a mock spells out as a whole message. The reader allows that only where this is defined."""
        raise NotImplementedError

    def body(self) -> Element:
        """The context for XPath: the part named `body`, or else a Body around the parts."""
        parts = [detached(part) for part in self.message.parts.values()] if self.message else []
        if len(parts) == 1 and parts[0].tag == "body":
            return parts[0]
        body = etree.Element("Body")
        body.extend(parts)
        return body

    def raw(self) -> str:
        return self.message.as_text() if self.message else ""

    def status(self) -> int:
        return 500 if isinstance(self.outcome, Fault) else 200

    def bare_values(self) -> list[Data]:
        """The message's one value if that has no fields, as with a JSON list or number. Otherwise it is empty."""
        return []


def form_of(operation: ServiceOperation) -> type[WireForm]:
    return getattr(operation, "wire_form", WireForm)
