"""`doc` and `lookup-xml`, from the appendix "XPath Extension Functions". They read only the files of the project."""

import re
from typing import Any

from lxml import etree

from tassa.bpel.functions.caller import Caller, Function
from tassa.bpel.functions.lookups import Lookup, note_lookup
from tassa.dialects.oracle.functions import NAMESPACES
from tassa.dialects.oracle.project_files import named_file
from tassa.xml.copies import detached
from tassa.xml.parser import Element
from tassa.xml.tokens import tokenize
from tassa.xml.values import Value, as_string


def _root(caller: Caller, location: Value) -> Element:
    return detached(caller.process.catalog.document(named_file(caller, location, "XML file")))


def _select(context: Element, path: Value) -> list[Any]:
    """No source says where the prefixes of a path are declared."""
    text = as_string(path)
    if any(each.kind in ("name", "function") and re.search(r"\w:[\w*]", each.text) for each in tokenize(text)):
        raise ValueError(f"the path '{text}' has a prefix")
    try:
        found = context.xpath(text)
    except etree.XPathError as error:
        raise ValueError(f"the path '{text}': {error}") from None
    if not isinstance(found, list):
        raise ValueError(f"the path '{text}' selects no nodes")
    return found


def _doc(caller: Caller, location: Value, path: Value = "/*") -> Value:
    return _select(_root(caller, location), _absolute(path))


def _lookup(caller: Caller, location: Value, rows: Value, key_path: Value, value_path: Value, key: Value) -> Value:
    """No source says what a key gives that no row has, or that several have."""
    parents = (each for each in _select(_root(caller, location), _absolute(rows)) if isinstance(each, Element))
    table = [(as_string(_select(each, key_path)), as_string(_select(each, value_path))) for each in parents]
    note_lookup(caller, Lookup(as_string(key), dict(table)))
    found = [value for each, value in table if each == as_string(key)]
    if len(found) != 1:
        raise ValueError(f"{len(found)} rows have the key '{as_string(key)}'")
    return found[0]


def _absolute(path: Value) -> str:
    if not (text := as_string(path).strip()).startswith("/"):
        raise ValueError(f"the path '{text}' does not start with /")
    return text


_BY_NAME: dict[str, Function] = {"doc": _doc, "lookup-xml": _lookup}
FUNCTIONS = dict.fromkeys(NAMESPACES, _BY_NAME)
