"""Oracle SOA Suite's functions, from the appendix "XPath Extension Functions" of its developer's guide.

Those for dates, domain value maps and cross references have modules of their own. One that asks a database, a
directory or another of the server's services is not run.
"""

import base64
import functools
import math
import re
from collections.abc import Callable
from typing import Any

from lxml import etree

from tassa.bpel.functions.caller import Caller, Function, elements_of, one_element
from tassa.bpel.functions.xquery import query_file
from tassa.bpel.functions.xslt import transform
from tassa.bpel.model.thrown import standard_fault
from tassa.bpel.tree_edits import NIL
from tassa.dialects.oracle.composite import component_at
from tassa.dialects.oracle.dates import DATE_FUNCTIONS
from tassa.dialects.oracle.namespaces import ORACLE
from tassa.dialects.oracle.project_files import composite_of
from tassa.dialects.standard.functions import checked_variable_data, variable_data
from tassa.errors import InputError, ToolError
from tassa.xml.copies import append_copy, detached
from tassa.xml.nodes import XSI_TYPE, name_as_value, serialize
from tassa.xml.parser import parse_message
from tassa.xml.values import Value, as_boolean, as_number, as_string

_MOST_EMPTY_ELEMENTS = 100_000


def _guid(caller: Caller) -> Value:
    return f"{caller.random.getrandbits(128):032x}"


def _instance(caller: Caller) -> Value:
    return str(caller.instance)


def _component_name(caller: Caller) -> Value:
    found = component_at(caller.process.catalog, caller.process.path)
    return found[1].name if found else caller.process.name


def _title(caller: Caller, title: Value) -> Value:
    return as_string(title)


def _of_composite(attribute: str, default: Callable[[Caller], str]) -> Function:
    def read(caller: Caller) -> Value:
        catalog = caller.process.catalog
        path = composite_of(catalog, caller.process.path)
        return (path and catalog.document(path).get(attribute)) or default(caller)

    return read


def _nodes(value: Value) -> list[Any]:
    """Elements, attributes and text nodes alike. XSLT 2.0 may pass a lone value for a node-set."""
    return value if isinstance(value, list) else [value]


def _count_nodes(caller: Caller, variable: Value, part: Value = "", query: Value = "") -> Value:
    nodes = variable if isinstance(variable, list) else variable_data(caller, variable, part, query)
    return float(len(nodes)) if isinstance(nodes, list) else 1.0


def _element(caller: Caller, variable: Value, part: Value, query: Value, index: Value) -> Value:
    position = int(as_number(index))
    return elements_of(variable_data(caller, variable, part, query))[position - 1 : position]


def _child(caller: Caller, node: Value, index: Value) -> Value:
    position = int(as_number(index))
    return one_element(node, "getChildElement").findall("*")[position - 1 : position]


def _merge_children(caller: Caller, first: Value, second: Value) -> Value:
    merged = detached(one_element(first, "mergeChildNodes"))
    for child in one_element(second, "mergeChildNodes").iterchildren("*"):
        append_copy(merged, child)
    return [merged]


def _empty_elements(caller: Caller, name: Value, size: Value = 1.0, type_name: Value = "", nil: Value = False) -> Value:
    if (count := int(as_number(size))) > _MOST_EMPTY_ELEMENTS:
        raise ValueError(f"more than {_MOST_EMPTY_ELEMENTS:,} elements")
    holder = etree.Element("items")
    for _ in range(count):
        element = etree.SubElement(holder, caller.qname(as_string(name)))
        if as_string(type_name):
            element.set(XSI_TYPE, name_as_value(caller.qname(as_string(type_name)), element))
        if as_boolean(nil):
            element.set(NIL, "true")
    return list(holder)


def _process_xslt(caller: Caller, location: Value, source: Value, parameters: Value = "") -> Value:
    items = [item for holder in elements_of(parameters) for item in holder.iterchildren("{*}item")]
    pairs = [item.findtext(f"{{*}}{field}", "") for item in items for field in ("name", "value")]
    return transform(caller, location, source, *pairs)


def _compare(first: str, second: str) -> float:
    return float((first > second) - (first < second))


def _format_string(caller: Caller, pattern: Value, *values: Value) -> Value:
    """Fills the slots `{0}`, `{1}` and so on. No source says what becomes of a quote, or of a slot with no value."""

    def piece(match: re.Match[str]) -> str:
        if not (match[1] or "").isdecimal() or int(match[1]) >= len(values):
            raise ValueError(f"{match[0]} in the pattern")
        return as_string(values[int(match[1])])

    return re.sub(r"'|\{([^}]*)\}", piece, as_string(pattern))


def _integer(caller: Caller, node: Value) -> Value:
    """No source says what becomes of a fraction, or of a text that is no number."""
    if not re.fullmatch(r"-?[0-9]+", text := as_string(node).strip()):
        raise ValueError(f"'{text}' is not a whole number")
    return float(text)


def _fault_text(caller: Caller) -> Value:
    return f"{caller.fault.name}: {caller.fault.reason}" if caller.fault else ""


def _split(caller: Caller, name: Value, text: Value, separator: Value) -> Value:
    holder = etree.Element("items")
    for item in as_string(text).split(as_string(separator)):
        etree.SubElement(holder, caller.qname(as_string(name))).text = item
    return list(holder)


def _preference(caller: Caller, name: Value) -> Value:
    key = as_string(name)
    if key not in caller.properties:
        remedy = f"add the property 'bpel.preference.{key}' to the process's component in composite.xml"
        raise ToolError(f"nothing defines the preference '{key}'; {remedy}", caller.place)
    return caller.properties[key]


def _matches(caller: Caller, text: Value, pattern: Value) -> Value:
    written = as_string(pattern)
    if "&&" in written or re.search(r"\[[^\]\\]*(?<!-)\[", written):
        raise ValueError("Python would misread Java's unions and intersections of character classes")
    if re.search(r"\\[pPiIcC]|-\[", written):  # what XML Schema's patterns have and Python's lack
        from elementpath.regex import RegexError, translate_pattern

        try:
            written = translate_pattern(written)
        except RegexError as error:
            raise ValueError(str(error)) from None
    return re.search(written, as_string(text)) is not None


def parse_xml(caller: Caller, text: Value) -> Value:
    try:
        return [parse_message(as_string(text))]
    except InputError as error:
        if "not well-formed" not in error.problem:
            raise  # a limit of ours, or entities, which we never expand
        raise standard_fault("subLanguageExecutionFault", f"cannot parse the text: {error.problem}") from None


def as_xml_text(caller: Caller, nodes: Value) -> Value:
    return "".join(map(serialize, elements_of(nodes))) or as_string(nodes)


_composite_name = _of_composite("name", lambda caller: caller.process.name)
# The mapper writes `$parameter/ns:root/…`, so a parameter is a document.
_transform = functools.partial(transform, as_documents=True)

#: What tells one instance from another. A Mediator has these too, under other prefixes.
_IDENTITY: dict[str, Function] = {
    **dict.fromkeys(("getCompositeInstanceId", "getCompositeInstanceID", "getFlowId"), _instance),
    **dict.fromkeys(("getComponentInstanceId", "getComponentInstanceID"), _instance),
    "getComponentName": _component_name,
    "getCompositeName": _composite_name,
    "getECID": lambda caller: f"tassa-{caller.instance}",
    # A title shows only in Oracle's console.
    "setCompositeInstanceTitle": _title,
    "setFlowInstanceTitle": _title,
}
_BY_NAME: dict[str, Function] = {
    **_IDENTITY,
    "generateGUID": _guid,
    "generate-guid": _guid,
    "getInstanceId": _instance,
    "getConversationId": lambda caller: f"urn:tassa:conversation:{caller.instance}",
    "getProcessId": lambda caller: caller.process.name,
    "getPreference": _preference,
    "getFaultName": lambda caller: caller.fault.name if caller.fault else "",
    "getFaultAsString": _fault_text,
    "getVariableData": checked_variable_data,
    "countNodes": _count_nodes,
    "getElement": _element,
    "getNodes": variable_data,
    "getNodeValue": lambda caller, node: as_string(node),
    "getChildElement": _child,
    "mergeChildNodes": _merge_children,
    "getContentAsString": as_xml_text,
    "get-content-as-string": as_xml_text,
    "parseEscapedXML": parse_xml,
    "parseXML": parse_xml,
    "processXSLT": _process_xslt,
    "doXSLTransform": _transform,
    "doXSLTransformForDoc": _transform,
    "processXQuery10": query_file,
    "genEmptyElem": _empty_elements,
    # Deployed stylesheets of Oracle Integration call it on a text.
    "encodeBase64": lambda caller, text: base64.b64encode(as_string(text).encode()).decode(),
    "format": _format_string,
    "upper-case": lambda caller, text: as_string(text).upper(),
    "lower-case": lambda caller, text: as_string(text).lower(),
    "left-trim": lambda caller, text: as_string(text).lstrip(),
    "right-trim": lambda caller, text: as_string(text).rstrip(),
    "ends-with": lambda caller, text, end: as_string(text).endswith(as_string(end)),
    "matches": _matches,
    "compare": lambda caller, first, second: _compare(as_string(first), as_string(second)),
    "compare-ignore-case": lambda caller, first, second: _compare(as_string(first).lower(), as_string(second).lower()),
    "index-within-string": lambda caller, text, part: float(as_string(text).find(as_string(part))),
    "last-index-within-string": lambda caller, text, part: float(as_string(text).rfind(as_string(part))),
    "create-delimited-string": lambda caller, nodes, glue: as_string(glue).join(map(as_string, _nodes(nodes))),
    "create-nodeset-from-delimited-string": _split,
    "addQuotes": lambda caller, text: f"'{as_string(text)}'",
    "min-value-among-nodeset": lambda caller, nodes: min(map(as_number, _nodes(nodes))),
    "max-value-among-nodeset": lambda caller, nodes: max(map(as_number, _nodes(nodes))),
    "square-root": lambda caller, number: math.sqrt(as_number(number)),
    "format-string": _format_string,
    "integer": _integer,
    "abs": lambda caller, number: abs(as_number(number)),
}
_JAVA = "http://www.oracle.com/XSL/Transform/java/oracle.tip.pc.services.functions."
NAMESPACES = (
    "http://schemas.oracle.com/xpath/extension",
    f"{ORACLE}/xpath/function/xdk",
    f"{_JAVA}Xpath20",
    f"{_JAVA}ExtFunc",
)
_MEDIATOR_NAMESPACES = (
    "http://schemas.oracle.com/mediator/xpath",
    "http://www.oracle.com/XSL/Transform/java/oracle.tip.mediator.service.common.functions.MediatorExtnFunction",
)
FUNCTIONS = {
    **dict.fromkeys(NAMESPACES, _BY_NAME | DATE_FUNCTIONS),
    **dict.fromkeys(_MEDIATOR_NAMESPACES, _IDENTITY),
    # As in "How to Get Fault Details with the getFaultAsString XPath Extension Function".
    ORACLE: {"getFaultAsString": _fault_text},
}
STATEFUL = frozenset({"generateGUID", "generate-guid"})
