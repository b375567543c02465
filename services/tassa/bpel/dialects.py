"""Where engines disagree about the same process, and how to tell from the files which engine it was written for."""

from collections.abc import Iterable

from msgspec import Struct

from tassa.bpel.namespaces import ODE_RECOVERY, OPENESB, ORACLE
from tassa.errors import InputError, suggest
from tassa.xml.nodes import qname
from tassa.xml.parser import Element

ACTIVITY_FAILURE = qname(ODE_RECOVERY, "activityFailure")
_ERRORS = f"{OPENESB}/ErrorHandling"


class Dialect(Struct, frozen=True):
    name: str
    #: The fault that an invoke throws when its partner gives no usable answer.
    failure_fault: str = ACTIVITY_FAILURE
    #: The message type of that fault's data, if it has any.
    failure_message: str | None = None
    #: A partner's failure parks the invoke, unless `failureHandling` asks for a fault.
    parks_failures: bool = False
    #: A `<to>` that selects nothing gets its missing elements made.
    creates_paths: bool = False
    #: The standard's checks on a copy's types and on an expression's context are not made.
    lenient: bool = False


STANDARD = Dialect("standard")
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        STANDARD,
        Dialect("ode", parks_failures=True, lenient=True),
        Dialect(
            "oracle",
            qname(ORACLE, "remoteFault"),
            qname(ORACLE, "RuntimeFaultMessage"),
            creates_paths=True,
            lenient=True,
        ),
        Dialect(
            "openesb", qname(_ERRORS, "systemFault"), qname(_ERRORS, "faultMessage"), creates_paths=True, lenient=True
        ),
    )
}

DESCRIPTORS = {"deploy.xml": "ode", "composite.xml": "oracle", "bpel.xml": "oracle"}
_VENDORS = (
    ("oracle", ("http://schemas.oracle.com/", "http://www.oracle.com/", "http://xmlns.oracle.com/")),
    ("oracle", ("http://services.otn.com", "http://samples.otn.com")),  # what began as one of Oracle's samples
    ("openesb", ("http://www.sun.com/wsbpel/", "http://enterprise.netbeans.org/")),
    ("ode", ("http://ode.apache.org/", "http://www.apache.org/ode/", "http://wso2.org/", "http://www.intalio.com/")),
)


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise InputError(f"unknown dialect '{name}'; {suggest(name, DIALECTS)}")
    return DIALECTS[name]


def infer_dialect(processes: Iterable[Element], paths: Iterable[str]) -> Dialect:
    """A descriptor says where the project runs today, so it outweighs the traces that an editor left."""
    names = {path.rpartition("/")[2] for path in paths}
    for descriptor, name in DESCRIPTORS.items():
        if descriptor in names:
            return DIALECTS[name]
    declared = {uri for root in processes for uri in (*root.nsmap.values(), root.get("targetNamespace", ""))}
    for name, prefixes in _VENDORS:
        if any(uri.startswith(prefixes) for uri in declared):
            return DIALECTS[name]
    return STANDARD
