"""Changes to a tree, each of which records how to take it back, since an assign is atomic."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from lxml import etree

from tassa.bpel.model.thrown import standard_fault
from tassa.xml.copies import append_copy, has_names_as_values, restore_types, types_in
from tassa.xml.nodes import XSI, qname, tag_of
from tassa.xml.parser import Element

Undo: TypeAlias = list[Callable[[], object]]

NIL = qname(XSI, "nil")
#: It has no namespace, since lxml would move the children of an element that declares one.
_HOLDER = "tassa-holder-of-a-copy"


def set_text(element: Element, text: str, undo: Undo) -> None:
    """Replace the content, and keep the attributes."""
    set_piece(element, "text", text, undo)
    for child in list(element) if len(element) else ():
        remove(child, undo, keep_tail=False)
    if text and NIL in element.attrib:
        set_attribute(element, NIL, None, undo)


def set_piece(element: Element, piece: str, text: str, undo: Undo) -> None:
    """Set one text node, which lxml keeps as an element's `text` or `tail`."""
    undo.append(functools.partial(setattr, element, piece, getattr(element, piece)))
    setattr(element, piece, text)


def append_text(parent: Element, after: Element | None, text: str, undo: Undo) -> None:
    """Add to the text that follows a child, or to that before the first child."""
    holder, piece = (parent, "text") if after is None else (after, "tail")
    set_piece(holder, piece, (getattr(holder, piece) or "") + text, undo)


def set_leaf(node: Any, text: str | None, undo: Undo) -> None:
    """Set an attribute or a text node that XPath selected. None takes it away."""
    if node.is_attribute:
        set_attribute(node.getparent(), node.attrname, text, undo)
    else:
        set_piece(node.getparent(), "tail" if node.is_tail else "text", text or "", undo)


def set_attribute(element: Element, name: str, value: str | None, undo: Undo) -> None:
    undo.append(functools.partial(set_attribute, element, name, element.get(name), []))
    if value is None:
        element.attrib.pop(name, "")
    else:
        element.set(name, value)


def insert(parent: Element, after: Element | None, new: Element, undo: Undo) -> Element:
    """Put a new element after a child, or first. Returns the element as it stands in the tree."""
    return insert_all(parent, after, [new], undo)[0]


def insert_all(parent: Element, after: Element | None, elements: list[Element], undo: Undo) -> list[Element]:
    """`insert` for elements that are to stand in a row."""
    if any(_hides_a_prefix_that_it_needs(each, parent) or has_names_as_values(each) for each in elements):
        placed = _place_copies(parent, after, elements)
    else:
        placed = []
        for each in elements:
            _place(parent, placed[-1] if placed else after, each)
            placed.append(_without_borrowed_namespace(each))
    undo.extend(functools.partial(parent.remove, each) for each in placed)
    return placed


def remove(element: Element, undo: Undo, *, keep_tail: bool = True) -> None:
    parent, previous = element.getparent(), element.getprevious()
    assert parent is not None
    if keep_tail and element.tail and element.tail.strip():
        append_text(parent, previous, element.tail, undo)
    undo.append(functools.partial(restore_types, types_in(element)))
    undo.append(functools.partial(_place, parent, previous, element))
    parent.remove(element)


def remove_targets(operation: Element, targets: list[Any], items: list[Element | str], undo: Undo) -> bool:
    """The assign operation that takes away every node that its target selects."""
    for node in targets:
        if node.getparent() is None:
            raise standard_fault("selectionFailure", "remove cannot take away a variable's own element")
        if isinstance(node, Element):
            remove(node, undo)
        else:
            set_leaf(node, None, undo)
    return True


def swap(old: Element, new: Element, undo: Undo) -> None:
    parent = old.getparent()
    assert parent is not None
    new.tail = old.tail
    insert(parent, old, new, undo)
    remove(old, undo, keep_tail=False)


def last_child(parent: Element) -> Element | None:
    return next(parent.iterchildren(reversed=True), None)


def _place(parent: Element, after: Element | None, element: Element) -> None:
    if after is None:
        parent.insert(0, element)
    else:
        after.addnext(element)


def _place_copies(parent: Element, after: Element | None, sources: list[Element]) -> list[Element]:
    """Builds copies where they are to stand, so that they keep every prefix. lxml builds only at an element's end."""
    holder = parent
    if after is not last_child(parent):
        _place(parent, after, holder := etree.Element(_HOLDER))
    placed = [append_copy(holder, each) for each in sources]
    for copy, source in zip(placed, sources, strict=True):
        copy.tail = source.tail
    if holder is not parent:
        etree.strip_tags(parent, _HOLDER)
    return placed


def _without_borrowed_namespace(new: Element) -> Element:
    """lxml writes no `xmlns=""`, so an unqualified element would fall into a default namespace above it."""
    for element in list(new.iter("{}*")):
        parent = element.getparent()
        if parent is not None and element.nsmap.get(None):
            mended = etree.SubElement(parent, tag_of(element), dict(element.attrib), nsmap={**element.nsmap, None: ""})
            mended.text, mended.tail = element.text, element.tail
            mended.extend(element)
            parent.replace(element, mended)
            new = mended if element is new else new
    return new


def _hides_a_prefix_that_it_needs(new: Element, parent: Element) -> bool:
    """lxml gives a moved element its parent's prefix for a namespace, even if it or a descendant binds that anew."""
    if not len(new) and len(new.nsmap) < 2:
        return False
    below: Iterable[Any] = etree.iterwalk(new, events=("start-ns",))
    taken, declared = parent.nsmap, [*new.nsmap.items(), *(each for _, each in below)]
    used = {uri for _, uri in declared}
    return any((hidden := taken.get(prefix or None, uri)) != uri and hidden in used for prefix, uri in declared)
