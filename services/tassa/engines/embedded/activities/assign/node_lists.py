"""A copy of several nodes, on the engines that repeat the target's element for each."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from lxml import etree

from tassa.bpel import tree_edits
from tassa.bpel.model.declarations import BpelExpression, Copy
from tassa.bpel.tree_edits import Undo
from tassa.engines.embedded.activities.assign.sources import Item, plain
from tassa.engines.embedded.activities.assign.targets import compile_target
from tassa.engines.embedded.runtime.frames import ScopeFrame
from tassa.engines.embedded.runtime.program import Program
from tassa.xml.copies import copy_as
from tassa.xml.nodes import tag_of
from tassa.xml.parser import Element


def compile_further_nodes(operation: Copy, program: Program) -> Callable[[ScopeFrame, Sequence[Item], Undo], None]:
    """Writes the nodes after the first, each to the next element of the target's name, which is made if need be."""
    spec = plain(operation.target, program)
    target = compile_target(spec, operation, program) if isinstance(spec, BpelExpression) else None

    def write(frame: ScopeFrame, items: Sequence[Item], undo: Undo) -> None:
        if target is None or target.select is None:
            return
        last = next(iter(target.select(frame, target.root.writable(frame, undo), undo)), None)
        if not isinstance(last, Element) or (parent := last.getparent()) is None:
            return
        name = tag_of(last)
        replaced = list(last.itersiblings(name))[: len(items)]
        # Each row of new elements goes after the row that it replaces. The last row takes those that replace nothing.
        row: list[Element] = []
        for item, old in zip_longest(items, replaced):
            if old is not None and old.getprevious() is not last:
                tree_edits.insert_all(parent, last, row, undo)
                row = []
            last = last if old is None else old
            row.append(_named(item, name))
        tree_edits.insert_all(parent, last, row, undo)
        for old in replaced:
            tree_edits.remove(old, undo)

    return write


def _named(item: Item, name: str) -> Element:
    if isinstance(item, Element):
        return copy_as(item, name)
    new = etree.Element(name)
    new.text = item if isinstance(item, str) else None
    return new
