"""Vendors' elements and attributes: which we follow, which change nothing, and which we cannot run."""

from tassa.bpel.activities import Recovery
from tassa.bpel.namespaces import ACTIVEBPEL_QUERIES, BPEL, ODE, ODE_RECOVERY, OPENESB, ORACLE, bpel
from tassa.contracts.catalog import Contracts
from tassa.contracts.xsd.well_known import WELL_KNOWN
from tassa.xml.nodes import first_child, local_name, namespace_of, qname, resolve, tag_of
from tassa.xml.parser import Element


def _oracle(names: str) -> frozenset[str]:
    return frozenset(qname(ORACLE, name) for name in names.split())


#: They only save the instance's state, which no test can see.
NO_OPERATIONS = _oracle("checkpoint dehydrate")
#: BPEL4WS 1.1 has no <extensionActivity>, so these stand directly where an activity does.
BARE_ACTIVITIES = NO_OPERATIONS | _oracle(
    "exec flowN signal receiveSignal validate assert call replay bindEntity createEntity removeEntity reject"
)
_CHANGE_THEIR_ACTIVITY = _oracle("skipCondition preAssert postAssert for until eventName")
_IBM = "http://www.ibm.com/xmlns/prod/websphere/business-process/"
_IBM_IMPLEMENTATIONS = {"script", "task", "staff", "javaCode"}
_TRANSPORT_PROPERTY = qname(f"{OPENESB}/NMProperty", "nmProperty")
JAVA_IMPORT = f"{ORACLE}/java"
UNDERSTOOD = (BPEL, ODE, ODE_RECOVERY, ORACLE, OPENESB, ACTIVEBPEL_QUERIES)


def obstacle(element: Element, must_understand: frozenset[str], contracts: Contracts) -> str | None:
    """The extension on an activity that would change what it does, if there is one that we do not follow."""
    for name in (*element.attrib, *map(tag_of, element.iterchildren("*"))):
        namespace = namespace_of(name)
        if not namespace or namespace == BPEL:
            continue
        if (
            name in _CHANGE_THEIR_ACTIVITY
            or (namespace.startswith(_IBM) and local_name(name) in _IBM_IMPLEMENTATIONS)
            or (namespace in must_understand and not namespace.startswith(UNDERSTOOD))
        ):
            return describe(name)
    sources = (each for copy in element.iterchildren(bpel("copy")) for each in copy.iterchildren(bpel("from")))
    if any(_is_transport(each, contracts) for each in sources):
        return describe(_TRANSPORT_PROPERTY)
    return None


def sets_transport_property(operation: Element, contracts: Contracts) -> bool:
    """OpenESB's copy to a file name, a queue or the like, which is no part of the message that a test sees."""
    return any(_is_transport(each, contracts) for each in operation.iterchildren(bpel("to")))


def _is_transport(spec: Element, contracts: Contracts) -> bool:
    """It is named in place, or through a property whose alias names it."""
    named = spec.get("property", "").strip()
    return _TRANSPORT_PROPERTY in spec.attrib or bool(named and resolve(named, spec) in contracts.transport_properties)


def needs_no_file(declaration: Element) -> bool:
    """Whether an <import> names a Java class, or definitions that TASSA has an outline of."""
    return declaration.get("importType") == JAVA_IMPORT or declaration.get("namespace") in WELL_KNOWN


def describe(name: str) -> str:
    return f"the extension '{local_name(name)}' of {namespace_of(name) or 'no namespace'}"


def recovery_in(element: Element) -> Recovery | None:
    handling = first_child(element, qname(ODE_RECOVERY, "failureHandling"))
    if handling is None:
        return None
    fault, retries, delay = (
        handling.findtext(f"{{*}}{name}", "").strip() for name in ("faultOnFailure", "retryFor", "retryDelay")
    )
    return Recovery(fault.lower() == "true", _count(retries), _count(delay))


def _count(text: str) -> int:
    return int(text) if text.isdecimal() else 0
