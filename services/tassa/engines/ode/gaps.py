"""What a real ODE would pass over or turn into a fault, although the process's own engine runs it."""

from collections.abc import Iterator

from tassa.bpel.added_attributes import STOPS
from tassa.bpel.descriptor import Descriptor
from tassa.bpel.functions.support import XPATH_2_FUNCTIONS, prefixed_calls
from tassa.bpel.gaps import UNIMPLEMENTED, Gap
from tassa.bpel.model.activities import Activity, Assign, Extension, Invoke, Reply
from tassa.bpel.model.process import received_by
from tassa.bpel.namespaces import BPEL, bpel
from tassa.bpel.reading.context import own_text
from tassa.dialects.ode.extensions import RUN_BY_SERVER
from tassa.dialects.ode.namespaces import ODE
from tassa.errors import Place, ToolError
from tassa.xml.nodes import XSD, local_name, prefixes_at, tag_of
from tassa.xml.parser import Element

_KNOWN_TO_ODE = (BPEL, ODE, XSD, XPATH_2_FUNCTIONS)
_NO_EXPRESSIONS = (bpel("literal"), bpel("documentation"))


def refuse_gaps(activity: Activity, *more: Gap) -> None:
    """Raise the error of the first gap, for an activity that ODE has started."""
    for gap in (*activity.gaps, *more):
        if gap.name not in RUN_BY_SERVER and gap.name != UNIMPLEMENTED:
            raise gap.error()
    for what, place in _embedded_only(activity):
        raise ToolError(f"ODE does not run {what}; use the embedded engine, or replace this activity", place)


def refuse_fault_rules(descriptor: Descriptor, link: str, fault: str) -> None:
    """Raise an error for an invoke's fault that the descriptor would handle. ODE may not tell the fault's name."""
    for rule in descriptor.fault_rules:
        if rule.link in (None, link):
            raise ToolError(f"ODE does not run the fault policy '{rule.policy}'; use the embedded engine", rule.place)
    if link in descriptor.link_retries:
        raise ToolError(
            f"ODE does not retry {link} after {local_name(fault)} as its reference says; use the embedded engine"
        )


def _embedded_only(activity: Activity) -> Iterator[tuple[str, Place]]:
    sent = (
        (activity.request, activity.response)
        if isinstance(activity, Invoke)
        else (activity.message,)
        if isinstance(activity, Reply)
        else ()
    )
    if any(each and each.extras for each in (*sent, *received_by(activity))):
        yield "message properties, header variables or assertions", activity.place
    if isinstance(activity, Extension) and activity.effect:
        yield "this vendor's activity", activity.place
    if STOPS in activity.element.attrib:
        yield "an activity that stops at an unhandled fault", activity.place
    for copy in activity.copies if isinstance(activity, Assign) else ():
        if copy.extension:
            yield f"Oracle's <{local_name(tag_of(copy.element))}>", copy.place
    for element in _own_elements(activity.element, {child.element for child in activity.children}):
        for prefixed, namespace, _ in prefixed_calls(own_text(element), prefixes_at(element)):
            # Under XPath 2.0, a `java:` namespace names a class on the server.
            if namespace and namespace not in _KNOWN_TO_ODE and not namespace.startswith("java:"):
                yield f"the function {prefixed}()", Place(activity.place.file, element.sourceline or 0)


def _own_elements(element: Element, nested_activities: set[Element]) -> Iterator[Element]:
    for child in element.iterchildren(bpel("*")):
        if child not in nested_activities and child.tag not in _NO_EXPRESSIONS:
            yield child
            yield from _own_elements(child, nested_activities)
