"""Sends one invoke to ProxyInvoke, over a partner link of its own with the same port type."""

from lxml import etree

from tassa.bpel.activities import Assign, Invoke, Pick, Receive
from tassa.bpel.declarations import EndpointSpec, PartnerLink
from tassa.bpel.namespaces import ADDRESSING, SERVICE_REF, bpel
from tassa.bpel.process import Process
from tassa.faults.addresses import ENDPOINT, Detour, address_of, address_start
from tassa.templates.editing import Editor
from tassa.xml.nodes import XSD, qname
from tassa.xml.parser import Element

# Where an endpoint reference keeps its address: in WS-Addressing of any version, in a soap:address, or as its text.
_ADDRESS_IN = (
    "normalize-space((${0}//*[local-name()='Address'] | ${0}//*[local-name()='address']/@location"
    " | ${0}[not(*)] | ${0}/*[local-name()='URL'])[1])"
)


def readdress(editor: Editor, invoke: Invoke, proxy: str, detour: Detour, counter: str | None) -> str:
    """Returns the name of the new partner link. `counter` is the variable that counts the invoke's executions."""
    old, link = editor.element(invoke), invoke.request.link
    name = editor.fresh(f"{link.name}_{detour.invoke.rpartition('.')[2]}")
    dynamic = detour.isolation is None and _is_assigned(link, editor.process)
    # An address that is worked out at run time lives in a scope, since parallel executions may each have their own.
    varies = bool(counter) or dynamic
    # A compensateScope finds an invoke by its name only among the children of its own scope (WS-BPEL 2.0 §12.4.3).
    label = invoke.name if varies and invoke.children else None
    outer = editor.before(
        old, "scope" if varies else "sequence", name=label, suppressJoinFailure=old.get("suppressJoinFailure")
    )
    editor.keep_children(outer, old, "targets")
    body = editor.add(outer, "sequence") if varies else outer
    role = link.element.get("partnerRole", "")
    editor.declare(
        outer if varies else editor.root, "partnerLink", name, ("partnerLinkType", link.type), partnerRole=role
    )
    assign = editor.add(body, "assign")
    if varies:
        _compute_address(
            editor, outer, assign, name, address_start(proxy, detour), counter, link if dynamic else detour.endpoint
        )
    else:
        editor.copy_literal(assign, _reference(address_of(proxy, detour)), {"partnerLink": name})
    editor.keep(body, old, without=[bpel("targets")]).set("partnerLink", name)
    editor.retire(old)
    return name


def start_counting(editor: Editor, counters: list[str], owners: list[Receive | Pick]) -> None:
    """Set the counters to zero right after the start activity: ODE ignores a variable's initial value."""
    for start in owners:
        old = editor.element(start)
        if isinstance(start, Receive):
            outer = editor.before(old, "sequence", suppressJoinFailure=old.get("suppressJoinFailure"))
            editor.keep_children(outer, old, "targets", "sources")
            editor.keep(outer, old, without=[bpel("targets"), bpel("sources")])
            _zero(editor, outer, counters, once=len(owners) > 1)
            editor.retire(old)
            continue
        for arm in old.iterchildren(bpel("onMessage")):
            body = next(arm.iterchildren("*", reversed=True))
            outer = editor.before(body, "sequence")
            _zero(editor, outer, counters, once=len(owners) > 1)
            editor.keep(outer, body)
            editor.retire(body)


def _zero(editor: Editor, parent: Element, counters: list[str], *, once: bool) -> None:
    if once:
        # Of several start activities only the first may reset them, and only a fault tells that none has.
        scope = editor.add(parent, "scope", exitOnStandardFault="no")
        parent = editor.add(editor.add(scope, "faultHandlers"), "catchAll")
        editor.copy(editor.add(scope, "assign"), f"${counters[0]} + 0", {"variable": counters[0]})
    assign = editor.add(parent, "assign")
    for counter in counters:
        editor.copy(assign, "0", {"variable": counter})


def _is_assigned(link: PartnerLink, process: Process) -> bool:
    targets = (copy.target for each in process.walk() if isinstance(each, Assign) for copy in each.copies)
    return any(isinstance(target, EndpointSpec) and target.link is link for target in targets)


def _reference(address: str, parent: Element | None = None) -> Element:
    name, prefixes = qname(SERVICE_REF, "service-ref"), {"sref": SERVICE_REF, "wsa": ADDRESSING}
    wrapper = etree.Element(name, nsmap=prefixes) if parent is None else etree.SubElement(parent, name, nsmap=prefixes)
    reference = etree.SubElement(wrapper, qname(ADDRESSING, "EndpointReference"))
    etree.SubElement(reference, qname(ADDRESSING, "Address")).text = address
    return wrapper


def _compute_address(
    editor: Editor,
    scope: Element,
    assign: Element,
    name: str,
    start: str,
    counter: str | None,
    partner: PartnerLink | str,
) -> None:
    """`partner` is the real endpoint, or the link that holds it."""
    holder = editor.fresh("endpoint")
    editor.declare(scope, "variable", holder, ("type", qname(XSD, "anyType")))
    if counter:
        editor.copy(assign, f"${counter} + 1", {"variable": counter})
    if isinstance(partner, str):
        real = _quoted(partner)
    else:
        current = editor.fresh("partner")
        editor.declare(scope, "variable", current, ("type", qname(XSD, "anyType")))
        editor.copy(assign, {"partnerLink": partner.name, "endpointReference": "partnerRole"}, {"variable": current})
        real = _ADDRESS_IN.format(current)
    wrapper = etree.Element("endpoint")
    _reference("", wrapper)
    editor.copy_literal(assign, wrapper, {"variable": holder})
    operation = editor.add(assign, "copy")
    editor.expression(
        operation, "from", f"concat({_quoted(start)}, {f'${counter}' if counter else 0}, '{ENDPOINT}', {real})"
    )
    editor.expression(operation, "to", f"${holder}/*/*/*")
    editor.copy(assign, f"${holder}/*", {"partnerLink": name})


def _quoted(address: str) -> str:
    return "'{}'".format(address.replace("'", "%27"))
