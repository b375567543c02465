"""Apache ODE's functions, after `JaxpFunctionResolver` in the runtime of ODE 1.3.8.

Those that edit a list return a changed copy of its parent. The faults are those that a real ODE throws in an assign.
"""

import re

from lxml import etree

from tassa.bpel.functions.caller import Caller, Function
from tassa.bpel.model.thrown import ProcessFault, standard_fault
from tassa.bpel.tree_edits import append_text, insert, last_child, swap
from tassa.dialects.ode import urls
from tassa.dialects.ode.namespaces import ODE
from tassa.xml.copies import append_copy, detached
from tassa.xml.nodes import XSI, local_name, qname, serialize, tag_of, text_of
from tassa.xml.parser import Element
from tassa.xml.values import Value

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# Classes within classes, Unicode properties and quoting, which Python's expressions would read otherwise than Java's.
_JAVA_ONLY = re.compile(r"\\[pPQhHRvVzZG]|\[[^\]]*(?:&&|(?<!\\)\[)")


#: The functions that have a fault of their own.
_FAULTS = {
    "combine-url": "combineUrlInvalidSource",
    "compose-url": "composeUrlInvalidSource",
    "expand-template": "expandTemplateInvalidSource",
    "split-to-elements": "splitInvalidSource",
}


def _refused(problem: str) -> ProcessFault:
    return standard_fault("selectionFailure", problem)


def _invalid_source(function: str, problem: str) -> ProcessFault:
    return ProcessFault(qname(ODE, _FAULTS[function]), f"{function} {problem}")


def _element(value: Value, function: str) -> Element:
    """ODE's source takes a list in several places, but Saxon hands it a sequence of another class, which it refuses."""
    if not isinstance(value, list) or len(value) != 1 or not isinstance(value[0], Element):
        found = f"{len(value)} nodes" if isinstance(value, list) else f"the value '{value}'"
        raise _refused(f"{function} needs exactly one element, and was given {found}")
    return value[0]


def _text(value: Value, function: str) -> str:
    """A string as it is, or the trimmed text of one node."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list) or len(value) != 1:
        found = f"{len(value)} nodes" if isinstance(value, list) else f"the value {value}"
        raise _invalid_source(function, f"needs a string or one node, and was given {found}")
    return (text_of(value[0]) if isinstance(value[0], Element) else str(value[0])).strip()


def _string(value: Value, function: str) -> str:
    if not isinstance(value, str):
        raise _refused(f"{function} needs a string there, and converts no node or number; use string()")
    return value


def _nodes(value: Value, function: str) -> list[Element | str]:
    if not isinstance(value, list):
        raise _refused(f"{function} needs nodes, and was given the value '{value}'")
    return value


def _parent(child: Element | str, function: str) -> Element:
    if not isinstance(child, Element):
        raise _refused(f"{function} was given no element")
    if (parent := child.getparent()) is None:
        # In ODE a part has the message as its parent, which no variable here has.
        raise ValueError("it was given the outermost element of a variable")
    return parent


def _first_text(element: Element) -> str | None:
    pieces = (element.text, *(child.tail for child in element))
    return next((each.strip() for each in pieces if each and each.strip()), None)


def _template(function: str, *, keep_unknown: bool) -> Function:
    def fill(caller: Caller, template: Value, *given: Value) -> Value:
        values: dict[str, str | None]
        if len(given) == 1:
            pairs = _element(given[0], function).iterchildren("*")
            values = {local_name(tag_of(pair)): _first_text(pair) for pair in pairs}
        elif given and len(given) % 2 == 0:
            texts = [_text(each, function) for each in given]
            values = dict(zip(texts[::2], texts[1::2], strict=True))
        else:
            raise _invalid_source(function, "needs an element, or names and values in pairs")
        try:
            return urls.expanded(_text(template, function), values, keep_unknown=keep_unknown)
        except urls.RefusedUrl as error:
            raise _invalid_source(function, f"fails: {error}") from None

    return fill


def _combine_url(caller: Caller, base: Value, relative: Value) -> Value:
    try:
        return urls.combined(_text(base, "combine-url"), _text(relative, "combine-url"))
    except urls.RefusedUrl as error:
        raise _invalid_source("combine-url", f"fails: {error}") from None


def _process_property(caller: Caller, name: Value) -> Value:
    """A name that is an element's text is in no namespace."""
    key = caller.qname(name) if isinstance(name, str) else text_of(_element(name, "process-property"))
    return caller.properties.get(key, [])


def _split_to_elements(caller: Caller, text: Value, separator: Value, name: Value, namespace: Value = "") -> Value:
    pattern, local, uri = (_string(each, "split-to-elements") for each in (separator, name, namespace))
    wrapper = etree.Element("wrapper")
    for item in _split(_text(text, "split-to-elements"), pattern):
        etree.SubElement(wrapper, qname(uri, local.rpartition(":")[2])).text = item.strip()
    return [wrapper]


def _split(text: str, pattern: str) -> list[str]:
    """Java's `String.split`: it gives no groups and no empty items at the end, and an empty match starts no item."""
    if _JAVA_ONLY.search(pattern):
        raise ValueError(f"only Java reads the regular expression '{pattern}'")
    items, start = [], 0
    for match in (each for each in re.finditer(pattern, text, re.ASCII) if each.end()):
        items.append(text[start : match.start()])
        start = match.end()
    if not items:
        return [text]
    items.append(text[start:])
    while items and not items[-1]:
        items.pop()
    return items


def _inserted(parent: Element, position: int, new: Element, *, before_text: bool) -> Value:
    """A copy of the parent with an element after that many children, before or after the text that follows there."""
    changed = detached(parent)
    after = changed[position - 1] if position else None
    following = ""
    if before_text:
        holder, piece = (changed, "text") if after is None else (after, "tail")
        following = getattr(holder, piece) or ""
        setattr(holder, piece, None)
    insert(changed, after, detached(new), []).tail = following or None
    return [changed]


def _beside(function: str, *, after: bool) -> Function:
    def insert_beside(caller: Caller, *arguments: Value) -> Value:
        *_, siblings, new = arguments
        sibling = _element(siblings, function)
        parent = _parent(sibling, function)
        return _inserted(parent, parent.index(sibling) + after, _element(new, function), before_text=after)

    return insert_beside


def _into(function: str, *, first: bool) -> Function:
    def insert_into(caller: Caller, context: Value, new: Value) -> Value:
        parent = _element(context, function)
        return _inserted(parent, 0 if first else len(parent), _element(new, function), before_text=first)

    return insert_into


def _delete(caller: Caller, *arguments: Value) -> Value:
    """With two arguments, ODE does not look at the first."""
    doomed = _nodes(arguments[-1], "delete")
    parents = {_parent(each, "delete") for each in doomed}
    if len(parents) != 1:
        raise _refused(f"delete needs children of one element, and was given those of {len(parents)}")
    [parent] = parents
    changed, removed = detached(parent), set(doomed)
    for child, twin in list(zip(parent, changed, strict=True)):
        if child in removed:
            append_text(changed, twin.getprevious(), twin.tail or "", [])
            changed.remove(twin)
    return [changed]


def _rename(caller: Caller, context: Value, name: Value, type_name: Value | None = None) -> Value:
    """The renamed element has no attributes. ODE moves its children out of a live list, and loses every second."""
    old = _element(context, "rename")
    parent, (prefix, tag) = _parent(old, "rename"), _new_name(name, old)
    prefixes, attributes = {prefix: etree.QName(tag).namespace or ""}, {}
    if type_name is not None:
        type_prefix, kind = _new_name(type_name, old)
        attributes[qname(XSI, "type")] = f"{type_prefix}:{local_name(kind)}"
    new = etree.Element(tag, attributes, prefixes)
    nodes = [old.text, *(each for child in old for each in (child, child.tail))]
    for node in [each for each in nodes if each is not None and each != ""][::2]:
        if isinstance(node, str):
            append_text(new, last_child(new), node, [])
        else:
            append_copy(new, node)
    changed = detached(parent)
    swap(changed[parent.index(old)], new, [])
    return [changed]


def _new_name(name: Value, target: Element) -> tuple[str, str]:
    """A prefix and a qualified name. A string's prefix is one of the renamed element, not one of the process."""
    if isinstance(name, str):
        prefix, _, local = name.rpartition(":")
        if prefix and prefix not in target.nsmap:
            # Which prefixes a message has on the server depends on its sender.
            raise ValueError(f"the element to rename does not declare the prefix '{prefix}'")
        tag = qname(target.nsmap[prefix], local) if prefix else ""
    else:
        like = _element(name, "rename")
        prefix, tag = like.prefix or "", tag_of(like)
    if not prefix:
        raise standard_fault("invalidExpressionValue", "rename needs a name that has a prefix")
    return prefix, tag


#: ODE still answers to the camel-case names that these had in its early releases.
_EARLY: dict[str, Function] = {
    "combine-url": _combine_url,
    "compose-url": _template("compose-url", keep_unknown=False),
    "expand-template": _template("expand-template", keep_unknown=True),
    "dom-to-string": lambda caller, node: _DECLARATION + serialize(detached(_element(node, "dom-to-string"))),
    "split-to-elements": _split_to_elements,
}
FUNCTIONS = {
    ODE: {
        **_EARLY,
        **{re.sub(r"-(.)", lambda dash: dash[1].upper(), name): each for name, each in _EARLY.items()},
        "process-property": _process_property,
        "insert-before": _beside("insert-before", after=False),
        "insert-after": _beside("insert-after", after=True),
        "insert-as-first-into": _into("insert-as-first-into", first=True),
        "insert-as-last-into": _into("insert-as-last-into", first=False),
        "delete": _delete,
        "rename": _rename,
    }
}
