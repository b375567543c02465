"""What OpenESB adds to a process, by `BPELProcess`, `Copy`, `From` and `To` of its `bpelmodel`."""

from tassa.bpel.extensions import YES_OR_NO, Extensions, names
from tassa.bpel.namespaces import bpel
from tassa.dialects.openesb.namespaces import OPENESB

#: The engine reads an attribute by its local name, and the editors have saved them in all of these namespaces.
_NAMESPACES = (
    OPENESB,
    *(f"{OPENESB}/{each}" for each in ("", "Transaction", "Attachment", "DataHandling", "NMProperty", "Event")),
)
_JAVA_CAPS = "http://bpel.seebeyond.com/hawaii/5.0/privateExtension/"


def _own(local_names: str) -> frozenset[str]:
    return frozenset().union(*(names(each, local_names) for each in _NAMESPACES))


#: On the process, it holds for every copy (`CopyUnitImpl.doCopy`).
_IGNORE_MISSING = _own("ignoreMissingFromData")
_NM_PROPERTY = _own("nmProperty") | {"nmProperty"}

EXTENSIONS = Extensions(
    attributes={
        bpel("process"): _IGNORE_MISSING | _own("atomic waitingRequestLifeSpan"),
        bpel("copy"): _IGNORE_MISSING,
        bpel("from"): _NM_PROPERTY,
        bpel("to"): _NM_PROPERTY,
    },
    values=dict.fromkeys(_IGNORE_MISSING | _own("atomic"), YES_OR_NO),
    # The server's database, monitor, log and transactions, and how an attachment is copied, of which tests send none.
    harmless=_own("persistenceOptOut generateEvents enableLogging extraNDC atomicTxType binaryCopy")
    | names(f"{_JAVA_CAPS}runtime/", "persist")
    | names(_JAVA_CAPS, "lineLabel businessProcessCallable")
    | names(f"{_JAVA_CAPS}creation", "type"),
    # What the mapper shows, lines for the server's log, and the diagram's layout.
    harmless_namespaces=frozenset(
        {f"{OPENESB}/Editor", f"{OPENESB}/Editor2", f"{OPENESB}/Trace", f"{_JAVA_CAPS}presentation/"}
    ),
    understood_namespaces=(OPENESB,),
    copy_options=dict.fromkeys(_IGNORE_MISSING, "ignore_missing"),
    function_modules=("tassa.dialects.openesb.functions",),
    check_modules=("tassa.dialects.openesb.checks",),
    rule_titles={"openesb-ignores": "OpenESB follows every setting"},
)
