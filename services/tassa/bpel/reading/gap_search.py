"""Finds the elements and attributes of a process that no dialect lists, and the activity at which each is reached."""

import difflib
from collections.abc import Container, Iterator

from tassa.bpel.extensions import names
from tassa.bpel.gaps import NOT_RUN, REMOVE_FROM_COPY, REPLACE_ACTIVITY, UNIMPLEMENTED, Gap
from tassa.bpel.model.process import ProcessFile
from tassa.bpel.namespaces import BPEL, bpel
from tassa.errors import Place
from tassa.xml.nodes import local_name, namespace_of, resolve, tag_of
from tassa.xml.parser import Element

# What stands on one of these matters only once its activity runs.
_HANDLERS = names(BPEL, "catch catchAll compensationHandler terminationHandler else onMessage onEvent")
# Leaving one of these out would take the process's structure or its conversation with it.
_IRREPLACEABLE = names(BPEL, "process sequence flow scope if while repeatUntil forEach pick receive reply")
_NONE: frozenset[str] = frozenset()


def find_gaps(root: Element, file: ProcessFile, sound: Container[Element] = ()) -> dict[Element, list[Gap]]:
    """The gaps of a WS-BPEL 2.0 process, by the element of the activity that reaches them, or by `root`.

    The `sound` elements are known to hold none.
    """
    found: dict[Element, list[Gap]] = {}
    for owner, element, name, what in _unlisted(root, root, file, sound):
        remedy = REPLACE_ACTIVITY if is_replaceable(owner) else REMOVE_FROM_COPY
        if name == UNIMPLEMENTED:
            remedy = "write the process without it, or set the `dialect` of the engine that runs it"
        found.setdefault(owner, []).append(Gap(what, Place(file.path, element.sourceline or 0), remedy, name))
    return found


def is_replaceable(activity: Element) -> bool:
    """Whether a template may stand in for an activity that has a gap."""
    return activity.tag not in _IRREPLACEABLE


def _unlisted(
    element: Element, owner: Element, file: ProcessFile, sound: Container[Element]
) -> Iterator[tuple[Element, Element, str, str]]:
    """For each gap at or within a listed element: its activity, its element, its name and its description."""
    tag, extensions = tag_of(element), file.dialect.extensions
    for name, value in element.items():
        if what := _attribute_gap(element, name, value, file):
            yield owner, element, name, what
    if (unimplemented := file.dialect.behaviour.unimplemented) and (what := unimplemented(element, file.contracts)):
        yield owner, element, UNIMPLEMENTED, what
    if local_name(tag) == "literal":
        return
    listed = extensions.children.get(tag, _NONE)
    for child in element.iterchildren("*"):
        name = tag_of(child)
        if name in listed and not extensions.is_harmless(name):
            if child not in sound:
                yield from _unlisted(child, _owner(child, owner, extensions.activities), file, sound)
        elif not extensions.is_harmless(name):
            yield _owner(child, owner, extensions.activities), child, name, _extension(name)


def _owner(element: Element, outer: Element, activities: frozenset[str]) -> Element:
    if element.tag in _HANDLERS:
        return next((child for child in element if child.tag in activities), outer)
    is_wrapped = outer.tag == bpel("extensionActivity")
    return element if element.tag in activities and not is_wrapped else outer


def _extension(name: str) -> str:
    return f"the extension '{local_name(name)}' of {namespace_of(name) or 'no namespace'}"


def _attribute_gap(element: Element, name: str, value: str, file: ProcessFile) -> str | None:
    tag, extensions = tag_of(element), file.dialect.extensions
    listed = extensions.attributes.get(tag, _NONE)
    if name == NOT_RUN:
        return value
    if name in listed:
        if name in extensions.values and value.strip() not in extensions.values[name]:
            return f"{local_name(name)}='{value}' on <{local_name(tag)}>"
        if file.dialect.behaviour.message_properties:
            return None
        if name == "property" and resolve(value, element) in file.contracts.transport_properties:
            return f"the property '{value}', whose alias names an nmProperty, under this dialect"
        return "an nmProperty under this dialect" if local_name(name) == "nmProperty" else None
    if extensions.is_harmless(name):
        return None
    if namespace_of(name) not in ("", BPEL):
        return _extension(name)
    nearest = "".join(f" (did you mean '{each}'?)" for each in difflib.get_close_matches(local_name(name), listed, 1))
    return f"the attribute '{local_name(name)}' of <{local_name(tag)}>{nearest}"
