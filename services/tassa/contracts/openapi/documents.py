"""The JSON and YAML files of an OpenAPI description, and the references between them. Nothing is ever fetched."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

import msgspec
import yaml

from tassa import limits
from tassa.contracts.catalog import Catalog
from tassa.contracts.openapi.json_values import Json, parse_json
from tassa.errors import InputError, Place

# YAML 1.2, which OpenAPI asks for: `no`, `on` and `2030-01-01` are strings.
_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


class Node(NamedTuple):
    """A value in a file, with the JSON pointer to it."""

    value: Json
    path: str
    pointer: str = ""

    def at(self, key: str | int) -> "Node":
        value = self.value[key] if isinstance(key, int) else self.mapping().get(key)
        return Node(value, self.path, f"{self.pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")

    def mapping(self) -> dict[str, Json]:
        return cast(dict[str, Json], self.of_type(dict, "a mapping") or {})

    def items(self) -> list[tuple[str, "Node"]]:
        return [(key, self.at(key)) for key in self.mapping()]

    def elements(self) -> list["Node"]:
        return [self.at(index) for index in range(len(self.of_type(list, "a list") or ()))]

    def text(self, default: str = "") -> str:
        return str(self.of_type(str | int | Decimal, "text") or default)

    def of_type(self, kind: Any, name: str) -> Json:
        if self.value is not None and not isinstance(self.value, kind):
            raise self.error(f"must be {name}; correct it")
        return self.value

    def error(self, problem: str) -> InputError:
        return InputError(f"#{self.pointer} {problem}", Place(self.path))


class Documents:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._roots: dict[str, Node] = {}

    def root(self, path: str) -> Node:
        if path not in self._roots:
            self._roots[path] = Node(_parse(self._catalog.files[path], path), path)
        return self._roots[path]

    def follow(self, node: Node) -> Node:
        """What a `$ref` leads to in the end, or the node itself."""
        seen = set()
        while isinstance(node.value, dict) and "$ref" in node.value:
            if id(node.value) in seen:
                raise node.error("refers to itself; correct its $ref")
            seen.add(id(node.value))
            node = self.target(node)
        return node

    def target(self, node: Node) -> Node:
        reference = node.at("$ref").text()
        location, _, pointer = reference.partition("#")
        path = self._catalog.locate(location, None, node.path) if location else node.path
        if path is None:
            raise node.error(f"refers to '{location}', which is not in the project; add it, or map it under `imports:`")
        target = self.root(path)
        for step in unquote(pointer).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            listed = map(str, range(len(target.value))) if isinstance(target.value, list) else target.mapping()
            if key not in listed:
                raise node.error(f"refers to '{reference}', but there is no '{key}'; correct its $ref")
            target = target.at(int(key) if isinstance(target.value, list) else key)
        if pointer and not pointer.startswith("/"):
            raise node.error(f"refers to the anchor '{pointer}'; refer to it by a JSON pointer")
        return target


def _parse(data: bytes, path: str) -> Json:
    limits.SOURCE_BYTES.enforce(len(data), "the file", Place(path))
    try:
        return parse_json(data)
    except msgspec.DecodeError:
        pass  # YAML takes JSON too, and knows the line of a mistake
    try:
        return _from_events(yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), path)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise InputError(f"is neither JSON nor YAML ({error.problem}); correct it there", Place(path, line)) from None
    except yaml.YAMLError:
        raise InputError("is not text in UTF-8 or UTF-16; save it as UTF-8", Place(path)) from None


@dataclass
class _Collection:
    anchor: str | None = None
    is_mapping: bool = False
    items: list[Json] = field(default_factory=list)
    size: int = 1

    def value(self) -> Json:
        if not self.is_mapping:
            return self.items
        own = {str(key): value for key, value in zip(self.items[::2], self.items[1::2], strict=True)}
        merged = own.pop("<<", [])
        bases = [base for base in (merged if isinstance(merged, list) else [merged]) if isinstance(base, dict)]
        return {key: value for source in (*reversed(bases), own) for key, value in source.items()}


def _from_events(events: Iterable[yaml.Event], path: str) -> Json:
    """PyYAML's own loaders speak YAML 1.1, recurse without a limit, and let aliases multiply a file's size."""
    stack = [_Collection()]
    anchors: dict[str | None, tuple[Json, int]] = {}
    deepest, largest = limits.XML_DEPTH.value, limits.SOURCE_BYTES.value
    for event in events:
        place = Place(path, event.start_mark.line + 1 if event.start_mark else 0)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Collection(event.anchor, isinstance(event, yaml.MappingStartEvent)))
            if len(stack) > deepest:
                raise InputError(limits.XML_DEPTH.refusal("the nesting of the file"), place)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            value, size = anchors[ended.anchor] = ended.value(), ended.size
        elif isinstance(event, yaml.ScalarEvent):
            is_key = stack[-1].is_mapping and len(stack[-1].items) % 2 == 0
            value, size = anchors[event.anchor] = (
                event.value if is_key or not event.implicit[0] else _plain(event.value),
                1,
            )
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f"the alias '{event.anchor}' has no finished anchor before it; add one", place)
            value, size = anchors[event.anchor]
        else:
            continue
        stack[-1].items.append(value)
        stack[-1].size += size
        if stack[-1].size > largest:
            raise InputError(limits.SOURCE_BYTES.refusal("the file with its aliases written out"), place)
    return stack[0].items[0] if stack[0].items else None


def _plain(text: str) -> Json:
    if _INTEGER.fullmatch(text):
        return int(text)
    return Decimal(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)
