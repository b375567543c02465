"""What noise and a dropped field do to a message. The message that is given stays as it is."""

import html
import itertools
import math
import string
from collections.abc import Iterator
from random import Random

from tassa.contracts.messages.model import Failure, Message
from tassa.errors import InputError
from tassa.xml.copies import detached
from tassa.xml.nodes import XML, XSI_TYPE, local_name, namespace_of, resolve, tag_of
from tassa.xml.parser import Element, parse_message

_STATIC = string.ascii_letters + string.digits + string.punctuation
_IN_ATTRIBUTE = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)


def with_noise(message: Message, percent: float, random: Random) -> Message | Failure:
    """The message as a receiver reads it after noise, which may be a failure to parse it."""
    parts = {}
    for name, text in garbled(message, percent, random).items():
        try:
            parts[name] = parse_message(text)
        except InputError:
            return Failure("malformed", f"the message is not well-formed XML after {percent:g}% of injected noise")
        if parts[name].tag != message.parts[name].tag:
            return Failure("malformed", f"the message is another element after {percent:g}% of injected noise")
    return Message(parts, message.headers, message.properties)


def garbled(message: Message, percent: float, random: Random) -> dict[str, str]:
    """The text of each part, with that share of all characters changed: markup too, and at least one."""
    texts = {name: "".join(_plain(part, "")) for name, part in message.parts.items()}
    characters = list("".join(texts.values()))
    for position in random.sample(range(len(characters)), math.ceil(len(characters) * percent / 100)):
        characters[position] = random.choice(_STATIC.replace(characters[position], ""))
    rest = iter(characters)
    return {name: "".join(itertools.islice(rest, len(text))) for name, text in texts.items()}


def without_field(message: Message, path: str) -> Message:
    """Remove all that lies at a path of local names, which starts with a part's name if there are several."""
    steps = path.split(".")
    parts = {name: detached(part) for name, part in message.parts.items()}
    holders = list(parts.values())
    if len(parts) > 1:
        if len(steps) == 1:
            return Message(
                {name: part for name, part in parts.items() if name != path}, message.headers, message.properties
            )
        holders, steps = [parts[steps[0]]] if steps[0] in parts else [], steps[1:]
    for step in steps[:-1]:
        holders = [child for holder in holders for child in _named(holder, step)]
    for holder in holders:
        for name in [name for name in holder.attrib if f"@{local_name(name)}" == steps[-1]]:
            del holder.attrib[name]
        for child in _named(holder, steps[-1]):
            holder.remove(child)
    return Message(parts, message.headers, message.properties)


def _named(holder: Element, name: str) -> list[Element]:
    return [child for child in holder.iterchildren("*") if local_name(tag_of(child)) == name]


def _plain(element: Element, default: str) -> Iterator[str]:
    """An element in one fixed spelling, so that a seed strikes the same characters whatever its prefixes and
    indentation.
    """
    namespace, name = namespace_of(tag_of(element)), local_name(tag_of(element))
    yield f"<{name}" if namespace == default else f"<{name} xmlns={_quoted(namespace)}"
    for number, (attribute, value) in enumerate(sorted(element.items())):
        if attribute == XSI_TYPE and namespace_of(kind := resolve(value, element) or ""):
            yield f" xmlns:t={_quoted(namespace_of(kind))}"
            value = f"t:{local_name(kind)}"
        prefix = {"": "", XML: "xml:"}.get(namespace_of(attribute), f"a{number}:")
        if prefix.startswith("a"):
            yield f" xmlns:a{number}={_quoted(namespace_of(attribute))}"
        yield f" {prefix}{local_name(attribute)}={_quoted(value)}"
    yield ">"
    is_value = element.find("*") is None
    yield _text(element.text, is_value)
    for child in element:
        if isinstance(child.tag, str):
            yield from _plain(child, namespace)
        yield _text(child.tail, is_value)
    yield f"</{name}>"


def _quoted(value: str) -> str:
    # xml.sax.saxutils has this too, but importing it loads urllib and ssl, which is a tenth of a short run.
    return f'"{value.translate(_IN_ATTRIBUTE)}"'


def _text(text: str | None, is_value: bool) -> str:
    return html.escape(text, quote=False) if text and (is_value or text.strip()) else ""
