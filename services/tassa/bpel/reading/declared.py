"""Finds what a name in a process stands for, in a tree that has not been read yet."""

from tassa.bpel.namespaces import bpel
from tassa.bpel.reading.context import listed
from tassa.contracts.catalog import Contracts
from tassa.contracts.wsdl.model import Operation
from tassa.xml.nodes import resolve
from tassa.xml.parser import Element


def declaration_of(at: Element, kind: str, name: str) -> Element | None:
    """The nearest declaration of that kind, such as `variable`, in the scopes around an element."""
    visible = (each for scope in at.iterancestors() for each in listed(scope, f"{kind}s", kind))
    return next((each for each in visible if each.get("name") == name), None)


def declared_operation(activity: Element, contracts: Contracts) -> Operation | None:
    """The operation of a message activity, or None if anything that leads to it is undefined."""
    link = declaration_of(activity, "partnerLink", activity.get("partnerLink", ""))
    if link is None:
        return None
    link_type = contracts.partner_link_types.get(resolve(link.get("partnerLinkType", ""), link) or "")
    role = link.get("partnerRole" if activity.tag == bpel("invoke") else "myRole", "")
    port_type = contracts.port_types.get(link_type.roles.get(role, "")) if link_type else None
    return port_type.operations.get(activity.get("operation", "")) if port_type else None
