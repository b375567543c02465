"""A message whose one part lies in several variables, one for each of its children.

A child that is absent or nil leaves its variable nil. A nil variable is sent as nil, or else as nothing.
"""

from collections.abc import Mapping

from lxml import etree

from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.bpel.tree_edits import NIL
from tassa.contracts.messages.model import Message
from tassa.contracts.wsdl.model import Part
from tassa.engines.embedded.runtime.frames import ScopeFrame
from tassa.xml.copies import append_copy, copy_as, renamed
from tassa.xml.parser import Element


def wrap_fields(frame: ScopeFrame, fields: Mapping[str, Variable], part: Part) -> Element:
    schemas = frame.instance.program.schemas
    wrapper, shape = etree.Element(part.element or part.name), schemas.part(part).type
    for name, variable in fields.items():
        child = renamed(frame.slots[variable].read(WHOLE), name)
        if len(child) or child.text:
            child.attrib.pop(NIL, "")
        declared = schemas.child(shape, name)
        if child.get(NIL) not in ("true", "1") or (declared and declared.nillable):
            append_copy(wrapper, child)
    return wrapper


def store_fields(frame: ScopeFrame, fields: Mapping[str, Variable], message: Message) -> None:
    for name, variable in fields.items():
        child = next((each for part in message.parts.values() for each in part.iterchildren(name)), None)
        tag = variable.element or variable.name
        frame.write(variable, {WHOLE: etree.Element(tag, {NIL: "true"}) if child is None else copy_as(child, tag)})
