"""Copies of elements, in which a value that is a qualified name, such as that of `xsi:type`, keeps its meaning.

lxml cares for the names of elements and attributes only. Its copy drops an inherited prefix that only a value uses.
When it moves an element, it drops each declaration of a namespace that an ancestor has, even under another prefix.
"""

import itertools
import re
from collections.abc import Callable

from lxml import etree

from tassa.xml.nodes import XSI, XSI_TYPE, name_as_value, namespace_of, prefixes_at, resolve, tag_of
from tassa.xml.parser import Element

#: What `copy.copy` ends in for an element, for the copies that every case makes.
copied: Callable[[Element], Element] = etree._Element.__copy__  # type: ignore[attr-defined]

_VALUES = etree.XPath(
    ".//@*[contains(., ':')] | .//text()[contains(., ':')] | .//@i:type", namespaces={"i": XSI}, smart_strings=False
)
_NAME = re.compile(r"\s*(?:[^\W\d][\w.-]*:)?[^\W\d][\w.-]*\s*")
_TYPED = etree.XPath("descendant-or-self::*[@i:type]", namespaces={"i": XSI})


def detached(element: Element) -> Element:
    """A copy as the root of its own document, with the inherited prefixes that its text and attributes use."""
    clone = copied(element)
    clone.tail = None
    if element.getparent() is None or not isinstance(element.tag, str):
        return clone
    in_scope = element.nsmap
    dropped = in_scope.keys() - clone.nsmap.keys()
    used = {value.partition(":")[0].strip() if ":" in value else None for value in _VALUES(clone)} if dropped else ()
    if not (lost := {prefix: uri for prefix, uri in in_scope.items() if prefix in dropped and prefix in used}):
        return clone
    whole = etree.Element(tag_of(clone), dict(clone.attrib), nsmap={**clone.nsmap, **lost})
    # The clone has fewer idle prefixes, but no longer tells where the default namespace held.
    _copy_content(whole, element if None in lost else clone)
    return whole


def renamed(source: Element, name: str) -> Element:
    """A copy under another name. Setting lxml's `tag` would leave the old default namespace in force."""
    element = etree.Element(name, dict(source.attrib), nsmap=prefixes_at(source))
    if XSI_TYPE in source.attrib:
        restore_types([(element, resolve(source.attrib[XSI_TYPE], source))])
    if len(source) and (_declares_prefixes_below(source) or has_names_as_values(source)):
        _copy_content(element, source)
    else:
        element.text = source.text
        element.extend(copied(source))
    return element


def _declares_prefixes_below(element: Element) -> bool:
    """Such a declaration may hide the prefix that lxml picks for a moved element."""
    events = (event for event, _ in etree.iterwalk(element, events=("start", "start-ns")))
    return "start-ns" in itertools.dropwhile(lambda event: event != "start", events)


def copy_as(source: Element, name: str) -> Element:
    return detached(source) if source.tag == name else renamed(source, name)


def has_names_as_values(element: Element) -> bool:
    """Whether an attribute or a text, at or below an element, may be a qualified name."""
    return any(_NAME.fullmatch(value) for value in _VALUES(element))


def types_in(element: Element) -> list[tuple[Element, str | None]]:
    """Each element at or below this one that has an `xsi:type`, with that type's name."""
    return [(each, resolve(each.attrib[XSI_TYPE], each)) for each in _TYPED(element)]


def restore_types(types: list[tuple[Element, str | None]]) -> None:
    """Gives each `xsi:type` a prefix that is in scope, after its element has been moved."""
    for element, name in types:
        if name and resolve(element.attrib[XSI_TYPE], element) != name:
            element.set(XSI_TYPE, name_as_value(name, element))


def _copy_content(parent: Element, source: Element) -> None:
    """Give an empty element a copy of another's text and children, with every prefix that they have there."""
    parent.text = source.text
    for child in source:
        append_copy(parent, child).tail = child.tail


def append_copy(parent: Element, source: Element) -> Element:
    """A copy as the last child, with no tail. lxml keeps every declaration of an element that is made in its place."""
    if not isinstance(source.tag, str):
        parent.append(comment := detached(source))
        return comment
    prefixes = source.nsmap
    if not namespace_of(tag_of(source)):
        prefixes.pop(None, "")
    if parent.nsmap.get(None):
        prefixes.setdefault(None, "")
    element = etree.SubElement(parent, tag_of(source), dict(source.attrib), nsmap=prefixes)
    _copy_content(element, source)
    return element
