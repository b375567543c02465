"""IBM's parameters, which carry a message to and from variables of data types, as <toParts> and <fromParts>.

Integration Designer names a parameter after a child of a document/literal wrapper, after a part, or after a part's
element. `FullTestProc` of github.com/dwu/bpelstats and github.com/GustavoAlbornoz/OM_RequiereProceso show this.
"""

from collections.abc import Iterator, Mapping

from lxml import etree

from tassa.bpel.added_attributes import FIELD, FIELD_TYPE
from tassa.bpel.gaps import NOT_RUN
from tassa.bpel.namespaces import bpel
from tassa.bpel.reading.declared import declaration_of, declared_operation
from tassa.bpel.reading.processes import contracts_of
from tassa.contracts.catalog import Catalog, Contracts
from tassa.contracts.messages.fields import fields_of
from tassa.contracts.wsdl.model import MessageType, Operation, Part
from tassa.contracts.xsd.shapes import Child
from tassa.dialects.ibm.namespaces import WPC
from tassa.errors import InputError, Place, suggest
from tassa.xml.nodes import XSD, local_name, namespace_of, qname, resolve, tag_of
from tassa.xml.parser import Element

_INPUT, _OUTPUT, _PARAMETER = (qname(WPC, each) for each in ("input", "output", "parameter"))
#: For each activity, the lists of parameters that it takes, and the attribute that names a variable in their place.
_LISTS = {
    bpel("invoke"): {_INPUT: "inputVariable", _OUTPUT: "outputVariable"},
    bpel("reply"): {_INPUT: "variable"},
    **{bpel(each): {_OUTPUT: "variable"} for each in ("receive", "onMessage", "onEvent")},
}


def rewrite_parameters(root: Element, catalog: Catalog, path: str) -> None:
    """Rewrite each list of parameters."""
    contracts = contracts_of(root, path, catalog)
    for activity in list(root.iter(*_LISTS)):
        operation = declared_operation(activity, contracts)
        for tag, attribute in _LISTS[tag_of(activity)].items():
            # The reader reports an undefined operation. Its parameters would be reported too, as if they never ran.
            for holder in activity.findall(tag) if operation is None else ():
                holder.tag = bpel("documentation")
            message = operation and _message(activity, tag, operation)
            if message and _is_defined(message, contracts) and attribute not in activity.attrib:
                _Parameters(activity, tag, message, contracts, path).rewrite()


class _Parameters:
    """The parameters of one message of an activity."""

    def __init__(self, activity: Element, tag: str, message: MessageType, contracts: Contracts, path: str) -> None:
        self._activity = activity
        self._tag = tag
        self._sends = tag == _INPUT
        self._holder = activity.find(tag)
        self._given = [] if self._holder is None else self._holder.findall(_PARAMETER)
        self._message = message
        self._schemas = contracts.schemas
        self._path = path
        #: The children of the wrapper, if the message can be one.
        self._fields: Mapping[str, Child] = {}
        if len(message.parts) == 1 and message.parts[0].element:
            self._fields = fields_of(self._schemas.part(message.parts[0]).type).children

    def rewrite(self) -> None:
        holder = self._holder
        if holder is not None and not _is_plain(holder):
            return
        if self._given:
            self._write_parts(list(self._attributes()))
        elif self._sends and self._message.parts:
            if holder is None and self._activity.find(bpel("toParts")) is not None:
                return
            if self._fields or len(self._message.parts) > 1 or not self._message.parts[0].element:
                return
            self._send_empty_wrapper(self._message.parts[0].element)
        if holder is not None:
            self._activity.remove(holder)

    def _attributes(self) -> Iterator[dict[str, str]]:
        """The attributes of the <toPart> or <fromPart> for each parameter."""
        parts = {local_name(part.element or part.name): part for part in self._message.parts}
        parts |= {part.name: part for part in self._message.parts}
        fields = {local_name(name): child for name, child in self._fields.items()}
        names = [each.get("name", "") for each in self._given]
        for parameter, name in zip(self._given, names, strict=True):
            place = Place(self._path, parameter.sourceline or 0)
            if names.count(name) > 1:
                raise InputError(f"the parameter '{name}' is given twice; remove one", place)
            held = {"fromVariable" if self._sends else "toVariable": parameter.get("variable", "")}
            may_be_part = name in parts and not (self._fields and len(names) > 1)
            if may_be_part and (name not in fields or self._holds_whole(parameter, parts[name])):
                yield {"part": parts[name].name, **held}
                continue
            if name not in fields:
                problem = f"the message '{local_name(self._message.name)}' has no parameter '{name}'"
                raise InputError(f"{problem}; {suggest(name, fields or parts)}", place)
            field = fields[name].element
            if fields[name].max > 1:
                self._activity.set(NOT_RUN, f"the parameter '{name}', whose element may repeat")
            declared = {FIELD_TYPE: field.type.name or qname(XSD, "anyType")}
            yield {"part": self._message.parts[0].name, **held, FIELD: field.name, **({} if self._sends else declared)}

    def _holds_whole(self, parameter: Element, part: Part) -> bool:
        """Whether the parameter's variable is declared like the part, and so not like a child of the same name."""
        variable = declaration_of(parameter, "variable", parameter.get("variable", ""))
        if variable is None:
            return False
        element, kind = (resolve(variable.get(each, ""), variable) for each in ("element", "type"))
        return element == part.element or bool(kind and kind == self._schemas.part(part).type.name)

    def _write_parts(self, each_part: list[dict[str, str]]) -> None:
        named = {each.get(FIELD) for each in each_part}
        if self._sends and None not in named:
            for name in (name for name, child in self._fields.items() if child.min and name not in named):
                self._activity.set(NOT_RUN, f"a message whose required field '{local_name(name)}' has no parameter")
        order, kind = list(self._fields), "toPart" if self._sends else "fromPart"
        wrapper = self._add(self._activity, f"{kind}s", {})
        assert self._holder is not None
        self._holder.addprevious(wrapper)
        for attributes in sorted(each_part, key=lambda each: order.index(each[FIELD]) if FIELD in each else 0):
            self._add(wrapper, kind, attributes)

    def _send_empty_wrapper(self, element: str) -> None:
        """An operation with no parameters still has a wrapper, which a variable of the process now holds."""
        root = self._activity.getroottree().getroot()
        variables = root.find(bpel("variables"))
        if variables is None:
            variables = self._add(root, "variables", {})
            next(root.iterchildren(bpel("partnerLinks")), variables).addnext(variables)
        name = f"tassa_empty_{len(variables)}"
        typed = {"name": name, "element": f"wrapper:{local_name(element)}"}
        variable = self._add(variables, "variable", typed, {"wrapper": namespace_of(element)})
        etree.SubElement(self._add(self._add(variable, "from", {}), "literal", {}), element)
        self._activity.set(_LISTS[tag_of(self._activity)][self._tag], name)

    def _add(
        self, parent: Element, kind: str, attributes: dict[str, str], prefixes: dict[str, str] | None = None
    ) -> Element:
        element = etree.SubElement(parent, bpel(kind), attributes, prefixes)
        element.sourceline = min(self._activity.sourceline or 0, 65_534)  # type: ignore[misc]
        return element


def _is_plain(holder: Element) -> bool:
    """Whether a list has only parameters with a name and a variable. Any other stays as it is, and so is a gap."""
    return not holder.attrib and all(
        each.tag == _PARAMETER and set(each.attrib) == {"name", "variable"} and each.find("*") is None
        for each in holder.iterchildren("*")
    )


def _message(activity: Element, tag: str, operation: Operation) -> MessageType | None:
    if activity.tag != bpel("reply"):
        return operation.output if activity.tag == bpel("invoke") and tag == _OUTPUT else operation.input
    if fault := activity.get("faultName", "").rpartition(":")[2]:
        return next((each for name, each in operation.faults.items() if local_name(name) == fault), None)
    return operation.output


def _is_defined(message: MessageType, contracts: Contracts) -> bool:
    return all(contracts.schemas.element(part.element) for part in message.parts if part.element)
