"""Oracle's operations of an assign: append, insertBefore, insertAfter, copyList, remove and rename.

From "Manipulating XML Data with bpelx Extensions" in Developing SOA Applications with Oracle SOA Suite.
"""

import itertools
from typing import Any

from tassa.bpel import tree_edits
from tassa.bpel.model.declarations import AssignOperation
from tassa.bpel.tree_edits import Undo
from tassa.dialects.oracle.namespaces import ORACLE
from tassa.errors import ToolError
from tassa.xml.copies import copy_as
from tassa.xml.nodes import XSI_TYPE, local_name, name_as_value, qname, resolve, tag_of
from tassa.xml.parser import Element


def _add(operation: Element, targets: list[Any], items: list[Element | str], undo: Undo) -> bool:
    action, places = local_name(tag_of(operation)), [node for node in targets if isinstance(node, Element)]
    parent = None if not places else places[0] if action == "append" else places[0].getparent()
    if parent is None or (action == "append" and len(targets) > 1):
        return False
    after = {"append": tree_edits.last_child(parent), "insertBefore": places[0].getprevious()}.get(action, places[-1])
    for _, run in itertools.groupby(items, key=lambda item: isinstance(item, str)):
        row = list(run)
        if elements := [each for each in row if isinstance(each, Element)]:
            new = [copy_as(each, tag_of(places[0])) for each in elements] if action == "copyList" else elements
            after = tree_edits.insert_all(parent, after, new, undo)[-1]
        else:
            tree_edits.append_text(parent, after, "".join(map(str, row)), undo)
    for old in places if action == "copyList" else ():
        tree_edits.remove(old, undo)
    return True


def _remove(operation: Element, targets: list[Any], items: list[Element | str], undo: Undo) -> bool:
    return bool(targets) and tree_edits.remove_targets(operation, targets, items, undo)


def _rename(operation: Element, targets: list[Any], items: list[Element | str], undo: Undo) -> bool:
    """`elementTo` gives each element a new name, and `typeCastTo` an `xsi:type`."""
    name, cast = (_named_by(operation, each) for each in ("elementTo", "typeCastTo"))
    if not targets or not all(isinstance(node, Element) for node in targets):
        return False
    # Inner elements first, since renaming an outer one copies them.
    for node in reversed(targets):
        if node.getparent() is None:
            if name not in (None, node.tag):
                raise ToolError("TASSA does not run a rename of a variable's own element; replace this activity")
            _cast(node, cast, undo)
        else:
            parent, position = node.getparent(), node.getparent().index(node)
            tree_edits.swap(node, copy_as(node, name or tag_of(node)), undo)
            _cast(parent[position], cast, undo)
    return True


def _named_by(operation: Element, attribute: str) -> str | None:
    if not (written := operation.get(attribute, "").strip()):
        return None
    if (name := resolve(written, operation)) is None:
        raise ToolError(f"the prefix of {attribute}='{written}' is not declared; declare it")
    return name


def _cast(element: Element, type_name: str | None, undo: Undo) -> None:
    if type_name:
        tree_edits.set_attribute(element, XSI_TYPE, "", undo)
        # lxml declares a prefix for a QName, unless the element has one in scope.
        element.set(XSI_TYPE, name_as_value(type_name, element))


ASSIGN_OPERATIONS = {
    qname(ORACLE, "append"): AssignOperation(_add, creates_path=True),
    qname(ORACLE, "copyList"): AssignOperation(_add, creates_path=True, replaces=True),
    **{qname(ORACLE, name): AssignOperation(_add) for name in ("insertBefore", "insertAfter")},
    qname(ORACLE, "remove"): AssignOperation(_remove, has_source=False),
    qname(ORACLE, "rename"): AssignOperation(_rename, has_source=False),
}
