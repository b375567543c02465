"""A message that is built once with blanks in it, and then copied and filled in for each row of a data table."""

import functools
import operator
from collections.abc import Iterator, Mapping

from msgspec import Struct

from tassa.contracts.messages.fields import Data, Path
from tassa.contracts.messages.model import Message
from tassa.contracts.messages.shape import MessageShape
from tassa.encoding import PADDING
from tassa.errors import InputError
from tassa.xml.copies import copied

#: A text that starts with one of these may be XML or a qualified name, and only the schema can tell.
_SPECIAL_STARTS = ("<", "{", *PADDING)


class _Blank(Struct, frozen=True):
    """Where a value lies in the data, and the positions that lead from its part to the element that takes it."""

    path: Path
    part: str
    positions: tuple[int, ...]


class PrebuiltMessage(Struct, frozen=True):
    """A built message, and the blanks in it."""

    message: Message
    blanks: tuple[_Blank, ...]

    def filled(self, data: Data) -> Message | None:
        """What `MessageShape.build` makes of the data, or None unless each blank has plain text."""
        parts = {name: copied(part) for name, part in self.message.parts.items()}
        for blank in self.blanks:
            text = functools.reduce(operator.getitem, blank.path, data)
            if type(text) is not str or not text or text.startswith(_SPECIAL_STARTS):
                return None
            try:
                functools.reduce(operator.getitem, blank.positions, parts[blank.part]).text = text
            except ValueError:
                return None
        return Message(parts)


def prebuild(shape: MessageShape, written: Mapping[str, Data]) -> PrebuiltMessage | None:
    """Build a message in which each text with a `${` is a blank. None unless each is the whole text of an element."""
    paths: dict[str, Path] = {}
    try:
        message = shape.build(_marked(written, (), paths))
    except InputError:
        return None
    blanks = tuple(blank for name in message.parts for blank in _blanks(message, name, paths))
    return (
        PrebuiltMessage(message, blanks) if len(blanks) == len({each.path for each in blanks}) == len(paths) else None
    )


def _marked(data: Data, path: Path, paths: dict[str, Path]) -> Data:
    if isinstance(data, Mapping):
        return {key: _marked(each, (*path, key), paths) for key, each in data.items()}
    if isinstance(data, list):
        return [_marked(each, (*path, index), paths) for index, each in enumerate(data)]
    if not isinstance(data, str) or "${" not in data:
        return data
    paths[mark := f"${{{len(paths)}}}"] = path
    return mark


def _blanks(message: Message, part: str, paths: Mapping[str, Path]) -> Iterator[_Blank]:
    waiting: list[tuple[tuple[int, ...], Data]] = [((), message.parts[part])]
    while waiting:
        positions, element = waiting.pop()
        if element.text in paths:
            yield _Blank(paths[element.text], part, positions)
        waiting += [((*positions, index), child) for index, child in enumerate(element)]
