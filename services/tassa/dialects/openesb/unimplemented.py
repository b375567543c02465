"""What the standard has and OpenESB does not implement. Its parser takes it, and the process then goes wrong."""

from tassa.bpel.namespaces import bpel
from tassa.bpel.reading.declared import declared_operation
from tassa.contracts.catalog import Contracts
from tassa.xml.nodes import local_name, tag_of
from tassa.xml.parser import Element

#: No class of the engine's `model/runtime` reads any of these. `FlowUnitImpl` starts all of its branches at once.
_NEVER_READ = frozenset(map(bpel, ("links", "fromParts", "toParts")))
_AROUND_RETHROW = tuple(map(bpel, ("scope", "catch", "catchAll")))


def unimplemented(element: Element, contracts: Contracts) -> str | None:
    what = _description(element, contracts)
    return what and f"{what}, which OpenESB does not implement"


def _description(element: Element, contracts: Contracts) -> str | None:
    tag = tag_of(element)
    if tag in _NEVER_READ and element.find("*") is not None:
        return f"<{local_name(tag)}>"
    # `FromXmlParser` and `ToXmlParser` log a query as an illegal element, and go on.
    if tag in (bpel("from"), bpel("to")) and element.findtext(bpel("query"), "").strip():
        return f"a <query> in a <{local_name(tag)}>"
    # `RethrowUnitImpl` takes the fault of the nearest scope, and one within a handler has none.
    if tag == bpel("rethrow") and next(element.iterancestors(*_AROUND_RETHROW), element).tag == bpel("scope"):
        return "a <rethrow> in a scope within a fault handler"
    # `InvokeUnitImpl.isOneWay` goes by the attribute, and not by the operation.
    if tag == bpel("invoke") and (operation := declared_operation(element, contracts)):
        if operation.output is None and "outputVariable" in element.attrib:
            return f"an outputVariable for the one-way operation '{operation.name}'"
        if operation.output and "outputVariable" not in element.attrib and element.find(bpel("fromParts")) is None:
            return f"an invoke of the two-way operation '{operation.name}' without an outputVariable"
    return None
