"""Runs a stylesheet of XSLT 2.0. It must have passed `stylesheet_gaps`, which finds the barred functions."""

import copy
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from lxml import etree

from tassa.bpel.extensions import Extensions
from tassa.bpel.functions.caller import Caller
from tassa.bpel.functions.saxon import calls
from tassa.bpel.functions.saxon.calls import OURS, SaxonRun, Signature
from tassa.bpel.functions.saxon.items import Items, as_items, from_saxon, to_saxon
from tassa.bpel.functions.saxon.processor import SaxonError, data_uri, saxon
from tassa.bpel.functions.stylesheet_gaps import stylesheet_gaps, stylesheet_paths
from tassa.bpel.functions.stylesheet_versions import XSL, as_saxon_reads, own_prefixes
from tassa.bpel.functions.table import bound_functions
from tassa.bpel.gaps import Gap
from tassa.contracts.catalog import Catalog
from tassa.errors import InputError, Place
from tassa.xml.nodes import qname, resolve, serialize
from tassa.xml.parser import Element
from tassa.xml.values import Value


class _Compiled(NamedTuple):
    executable: Any
    functions: list[Signature]
    unknown: dict[tuple[str, str], Gap]


def run_stylesheet(
    caller: Caller, path: str, source: Element, parameters: Mapping[str, Items], *, as_text: bool = False
) -> Value:
    """The result's element, or else its text. With `as_text`, what its output method writes. Raises `SaxonError`."""
    compiled = _compile(caller.process.catalog, path, caller.process.dialect.extensions)
    document = serialize(source)

    def attempt(processor: Any, ours: Mapping[str, Any]) -> SaxonRun:
        executable = compiled.executable.clone()
        executable.set_save_xsl_message(True)
        for name, value in {**{name: to_saxon(processor, each) for name, each in parameters.items()}, **ours}.items():
            executable.set_parameter(name, value)
        result: Items | SaxonError
        try:
            with saxon():
                node = processor.parse_xml(xml_text=document, encoding="utf-8")
                if as_text:
                    executable.set_property("!encoding", "utf-8")
                    result = as_items(executable.transform_to_string(xdm_node=node) or "")
                else:
                    result = from_saxon(processor, executable.transform_to_value(xdm_node=node))
        except SaxonError as error:
            result = error
        messages = "\n".join(each.string_value for each in executable.get_xsl_messages() or ())
        if isinstance(result, SaxonError) and "terminated by xsl:message" in str(result):
            result = StylesheetStopped(messages.rpartition("\n")[2])
        return SaxonRun(result, messages)

    value = calls.run_answering_calls(caller, compiled.functions, compiled.unknown, attempt)
    return value if isinstance(value, list) and any(isinstance(each, Element) for each in value) else _text(value)


class StylesheetStopped(SaxonError):
    """The stylesheet stopped itself, with `<xsl:message terminate="yes">`."""


def _text(value: Value) -> Value:
    return "".join(value) if isinstance(value, list) else value


@functools.lru_cache(maxsize=64)
def _compile(catalog: Catalog, path: str, extensions: Extensions) -> _Compiled:
    unknown: dict[tuple[str, str], Gap] = {}
    for gap, function in stylesheet_gaps(catalog, path, extensions):
        if function is None:
            raise gap.error()
        unknown.setdefault(function, gap)
    documents = [catalog.document(each) for each in stylesheet_paths(catalog, path)]
    functions = _called(documents, {*unknown, *bound_functions(extensions)})
    root = etree.Element(qname(XSL, "stylesheet"), version="3.0", nsmap={"xsl": XSL})
    _add(root, "import", href=_module_uri(catalog, (path,), own_prefixes(documents)))
    _add_stand_ins(root, functions, extensions)
    with saxon() as processor:
        executable = processor.new_xslt30_processor().compile_stylesheet(
            stylesheet_text=serialize(root), encoding="utf-8"
        )
    return _Compiled(executable, functions, unknown)


def _called(documents: list[Element], ours: set[tuple[str, str]]) -> list[Signature]:
    """The functions that are called, and that the stylesheet does not define itself."""
    definitions = (each for root in documents for each in root.iterchildren(qname(XSL, "function")))
    defined = {resolve(each.get("name", ""), each) for each in definitions}
    found = set()
    for element in (each for root in documents for each in root.iter("*")):
        for call in (each for text in element.values() for each in calls.CALL.finditer(text)):
            namespace, name = element.nsmap.get(call[1], ""), call[2]
            if (namespace, name) in ours and qname(namespace, name) not in defined:
                found.add(Signature(namespace, name, calls.arity_at(call.string, call.end())))
    return sorted(found)


def _module_uri(catalog: Catalog, paths: tuple[str, ...], prefixes: frozenset[str]) -> str:
    """The last of `paths`, each of which includes or imports the next, with its own modules within it."""
    path = paths[-1]
    if path in paths[:-1]:
        raise InputError("the stylesheet includes or imports itself; remove that", Place(path))
    root = copy.copy(catalog.document(path))
    for element in root.iter("*"):
        for name, value in element.items():
            if (changed := as_saxon_reads(element, name, value, prefixes)) != value:
                element.set(name, changed)
    for include in root.iterchildren(qname(XSL, "include"), qname(XSL, "import")):
        found = catalog.locate(include.get("href"), None, path)
        assert found, "a missing module is a gap"
        include.set("href", _module_uri(catalog, (*paths, found), prefixes))
    return data_uri(serialize(root), "application/xml")


def _add_stand_ins(root: Element, functions: list[Signature], extensions: Extensions) -> None:
    for name in calls.PARAMETERS:
        _add(root, "param", name=f"Q{{{OURS}}}{name}")
    _add(root, "variable", name=f"Q{{{OURS}}}answers", select=calls.ANSWERS)
    for name, body in calls.CLOCK.items():
        _add(_add(root, "function", name=f"Q{{{OURS}}}{name}"), "sequence", select=body)
    for index, function in enumerate(functions):
        definition = _add(root, "function", name=f"Q{{{function.namespace}}}{function.name}")
        for position in range(function.arity):
            _add(definition, "param", name=f"a{position}")
        _add(definition, "variable", name="key", select=calls.call_key(index, function, extensions))
        choice = _add(definition, "choose")
        _add(_add(choice, "when", test=f"exists({calls.ANSWER})"), "sequence", select=calls.DECODED_ANSWER)
        missing = _add(choice, "otherwise")
        _add(missing, "message", select=calls.REPORT)
        _add(missing, "sequence", select="''")


def _add(parent: Element, instruction: str, **attributes: str) -> Element:
    return etree.SubElement(parent, qname(XSL, instruction), attributes)
