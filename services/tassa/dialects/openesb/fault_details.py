"""The `detail` of a SOAP fault, as OpenESB's HTTP binding writes it (`Soap11Denormalizer.processSoapFault`)."""

from collections.abc import Iterator

from lxml import etree
from msgspec.structs import replace

from tassa.contracts.messages.model import Message
from tassa.contracts.wsdl.model import MessageType
from tassa.xml.copies import detached
from tassa.xml.parser import Element


def fault_detail(kind: MessageType, message: Message) -> Message:
    """A part that has a type gives its children, with no element around them. Only text gets the part's name."""
    typed = {part.name for part in kind.parts if part.type}
    entries = (
        entry for name, part in message.parts.items() for entry in (_entries(name, part) if name in typed else [part])
    )
    return replace(message, parts={str(position): entry for position, entry in enumerate(entries)})


def _entries(name: str, part: Element) -> Iterator[Element]:
    for node in (part.text, *(each for child in part for each in (child, child.tail))):
        if isinstance(node, str):
            entry = etree.Element(name)
            entry.text = node
            yield entry
        elif node is not None and isinstance(node.tag, str):
            yield detached(node)
