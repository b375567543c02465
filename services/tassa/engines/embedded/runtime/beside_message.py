"""Reads and writes what lies beside a variable's message: a property, or a SOAP header that is named like one."""

import copy
import functools
from collections.abc import Mapping

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from tassa.bpel import tree_edits
from tassa.bpel.aliases import follow_alias
from tassa.bpel.behaviour import EngineBehaviour
from tassa.bpel.gaps import Gap
from tassa.bpel.model.thrown import standard_fault
from tassa.bpel.tree_edits import Undo
from tassa.contracts.messages.model import AllProperties, Message
from tassa.contracts.wsdl.model import PropertyAlias
from tassa.contracts.xsd.schemas import Schemas
from tassa.engines.embedded.runtime.frames import VariableCell
from tassa.engines.embedded.xpath.paths import create_path, plain_steps
from tassa.engines.embedded.xpath.rewriting import significant
from tassa.errors import Place, ToolError
from tassa.xml.copies import copy_as
from tassa.xml.nodes import local_name, qname, tag_of
from tassa.xml.parser import Element
from tassa.xml.values import as_string


class BesideMessage(Struct, frozen=True):
    """One property, as a copy, a function or an alias names it.

    An alias's query names an entry of a property that is a map. That entry is the property `name/entry`, or a header.
    """

    name: str
    place: Place
    behaviour: EngineBehaviour
    schemas: Schemas
    alias: PropertyAlias | None = None

    def read(self, message: Message) -> Element | str:
        name, header, within = self._resolved()
        if header:
            found = [each for each in message.headers if each.tag == header][:1]
            found = follow_alias(within, found[0], self.behaviour, self.schemas) if found and within else found
            if not (isinstance(found, list) and found):
                raise standard_fault("selectionFailure", f"the message has no such header '{local_name(header)}'")
            return found[0] if isinstance(found[0], Element) and not within else as_string(found[0])
        if (value := message.properties.get(name)) is not None:
            return value
        assert self.behaviour.message_properties
        is_servers = name.startswith(self.behaviour.message_properties.server_prefixes)
        if name not in message.properties and (is_servers or not isinstance(message.properties, AllProperties)):
            remedy = "give it under `properties` in the test, as null if the message lacks it"
            raise ToolError(f"the message property '{name}' is not known; {remedy}", self.place)
        raise standard_fault("selectionFailure", f"the message has no property '{name}'")

    def read_variable(self, cell: VariableCell) -> Element | str:
        has_parts = cell.variable.message_type and cell.variable.message_type.parts
        if has_parts and not (cell.parts or cell.headers or cell.properties):
            raise cell.uninitialized()
        return self.read(Message(cell.parts, tuple(cell.headers.values()), cell.properties))

    def write(self, cell: VariableCell, item: Element | str, undo: Undo) -> None:
        name, header, within = self._resolved()
        if header:
            undo.append(functools.partial(setattr, cell, "headers", cell.headers))
            value = self._header(cell.headers.get(local_name(header)), header, within, item)
            cell.headers = {**cell.headers, local_name(header): value}
            return
        if not isinstance(item, str) and item.find("*") is not None:
            raise Gap(f"a copy of an element with children to the message property '{name}'", self.place).error()
        kind = AllProperties if isinstance(cell.properties, AllProperties) else dict
        set_properties(cell, kind({**cell.properties, name: as_string(item)}), undo)

    def _header(self, old: Element | None, name: str, within: PropertyAlias | None, item: Element | str) -> Element:
        if within is None and isinstance(item, Element):
            return copy_as(item, name)
        header = etree.Element(name) if old is None else copy.copy(old)
        steps = plain_steps(significant(within.query or ""), within.prefixes) if within else []
        if steps is None or any(each.position for each in steps):
            raise Gap("a copy into a header through an alias whose query is not a plain path", self.place).error()
        target = create_path(header, self.schemas.element(name), steps, self.schemas, lambda *at: 1, [], self.behaviour)
        if target is None:
            found = follow_alias(within, header, self.behaviour, self.schemas) if within else []
            if not found:
                raise standard_fault("selectionFailure", f"the alias leads to nothing in <{local_name(name)}>")
            tree_edits.set_leaf(found[0], as_string(item), [])
        elif isinstance(item, Element):
            tree_edits.swap(target, copy_as(item, tag_of(target)), [])
        else:
            tree_edits.set_text(target, item, [])
        return header

    def _resolved(self) -> tuple[str, str | None, PropertyAlias | None]:
        """The property's whole name, or else a header's name and an alias for the path within it."""
        if (names := self.behaviour.message_properties) is None:
            raise Gap(f"the message property '{self.name}' under this dialect", self.place).error()
        entry, _, path = ((self.alias and self.alias.query) or "").strip().removeprefix("/").partition("/")
        if self.name == names.soap_headers and self.alias and entry:
            prefix, _, local = entry.rpartition(":")
            return (
                self.name,
                qname(self.alias.prefixes.get(prefix), local),
                replace(self.alias, query=path) if path else None,
            )
        if path or self.name == names.soap_headers:
            raise Gap(f"the message property '{self.name}' as XML or as a whole map", self.place).error()
        return f"{self.name}/{entry}" if entry else self.name, None, None


def set_properties(cell: VariableCell, properties: Mapping[str, str | None], undo: Undo) -> None:
    if properties is not cell.properties:
        undo.append(functools.partial(setattr, cell, "properties", cell.properties))
        cell.properties = properties
