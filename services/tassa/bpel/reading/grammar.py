"""Which BPEL elements may stand in which. A misspelt one must be refused: passing over it would change the process."""

from tassa.bpel.namespaces import BPEL, bpel
from tassa.errors import InputError, Place, suggest
from tassa.xml.nodes import local_name, tag_of
from tassa.xml.parser import Element

_ANY = (
    "assign compensate compensateScope empty exit extensionActivity flow forEach if invoke pick receive repeatUntil "
    "reply rethrow scope sequence throw validate wait while"
)
_DECLARED = "partnerLinks messageExchanges variables correlationSets faultHandlers eventHandlers"
_CONTENT = {
    "process": f"{_ANY} {_DECLARED} extensions import",
    "scope": f"{_ANY} {_DECLARED} compensationHandler terminationHandler",
    "extensions": "extension",
    "partnerLinks": "partnerLink",
    "messageExchanges": "messageExchange",
    "variables": "variable",
    "variable": "from",
    "correlationSets": "correlationSet",
    "faultHandlers": "catch catchAll",
    "eventHandlers": "onEvent onAlarm",
    "onEvent": "correlations fromParts scope",
    "onMessage": f"{_ANY} correlations fromParts",
    "onAlarm": f"{_ANY} for until repeatEvery",
    "targets": "joinCondition target",
    "sources": "source",
    "source": "transitionCondition",
    "correlations": "correlation",
    "fromParts": "fromPart",
    "toParts": "toPart",
    "assign": "copy extensionAssignOperation",
    "copy": "from to",
    "from": "literal query",
    "to": "query",
    "flow": f"{_ANY} links",
    "links": "link",
    "forEach": "startCounterValue finalCounterValue completionCondition scope",
    "completionCondition": "branches",
    "if": f"{_ANY} condition elseif else",
    "invoke": "correlations catch catchAll compensationHandler toParts fromParts",
    "pick": "onMessage onAlarm",
    "receive": "correlations fromParts",
    "reply": "correlations toParts",
    "wait": "for until",
    "empty": "empty",  # ODE takes it, and it does nothing either way
    **dict.fromkeys(("elseif", "while", "repeatUntil"), f"{_ANY} condition"),
    **dict.fromkeys(("sequence", "else", "catch", "catchAll", "compensationHandler", "terminationHandler"), _ANY),
}
ACTIVITY_TAGS = frozenset(map(bpel, _ANY.split()))
ALLOWED = {
    bpel(name): frozenset(
        map(bpel, f"{_CONTENT.get(name, '')} documentation {'targets sources' * (bpel(name) in ACTIVITY_TAGS)}".split())
    )
    for name in {*_CONTENT, *" ".join(_CONTENT.values()).split()} - {"literal"}
}


def refuse_unknown_elements(element: Element, path: str) -> None:
    allowed = ALLOWED.get(tag_of(element))
    if allowed is None:
        return
    for child in element.iterchildren(f"{{{BPEL}}}*", "{}*"):
        if child.tag not in allowed:
            name, parent = local_name(tag_of(child)), local_name(tag_of(element))
            remedy = "put it in BPEL's namespace" if bpel(name) in allowed else suggest(name, map(local_name, allowed))
            raise InputError(f"<{name}> cannot stand in <{parent}>; {remedy}", Place(path, child.sourceline or 0))
        refuse_unknown_elements(child, path)
