"""OpenESB's functions (`BPWSFunctions`, `BPWSExtFunctions` and `XPath2Functions`)."""

import uuid

from lxml import etree

from tassa.bpel.functions.caller import Caller, Function, elements_of
from tassa.bpel.model.thrown import ProcessFault
from tassa.dialects.openesb.namespaces import OPENESB, SYSTEM_FAULT
from tassa.dialects.openesb.times import lenient_moment
from tassa.errors import InputError
from tassa.xml.copies import detached
from tassa.xml.parser import parse_message
from tassa.xml.values import Value, as_string

#: `DateParserImpl.getLocalDateTime` writes the zone as an offset, also for UTC, which is the zone of TASSA's clock.
_ZONE = "+00:00"


def _date(caller: Caller) -> str:
    return f"{caller.now:%Y-%m-%d}"


def _time(caller: Caller) -> str:
    now = caller.now
    return f"{now:%H:%M:%S}.{now.microsecond // 10_000:02}{_ZONE}"


def _earlier(caller: Caller, first: Value, second: Value) -> Value:
    return lenient_moment(as_string(first)) < lenient_moment(as_string(second))


def _earlier_time(caller: Caller, first: Value, second: Value) -> Value:
    return _earlier(caller, f"2000-01-01T{as_string(first).strip()}", f"2000-01-01T{as_string(second).strip()}")


def _guid(caller: Caller) -> Value:
    return str(uuid.UUID(int=caller.random.getrandbits(128), version=4))


def _marshal(caller: Caller, nodes: Value) -> Value:
    """`DOMHelper.createXmlString` starts with a declaration."""
    if not (elements := elements_of(nodes)):
        raise ValueError("it needs an element")
    return '<?xml version="1.0" encoding="UTF-8"?>' + etree.tostring(detached(elements[0]), encoding="unicode")


def _unmarshal(caller: Caller, text: Value) -> Value:
    try:
        return [parse_message(as_string(text).strip())]
    except InputError as error:
        raise ProcessFault(SYSTEM_FAULT, f"doUnMarshal was not given XML: {error.problem}") from None


def _message_property(caller: Caller, variable: Value, name: Value) -> Value:
    return caller.message_property(as_string(variable), as_string(name))


_BY_NAME: dict[str, Function] = {
    "current-dateTime": lambda caller: f"{_date(caller)}T{_time(caller)}",
    "current-date": lambda caller: _date(caller) + _ZONE,
    "current-time": _time,
    "dateTime-less-than": _earlier,
    "date-less-than": _earlier,
    "time-less-than": _earlier_time,
    "doMarshal": _marshal,
    "doUnMarshal": _unmarshal,
    "getGUID": _guid,
    "getBPId": lambda caller: str(caller.instance),
    "getVariableNMProperty": _message_property,
    "exist": lambda caller, nodes: bool(nodes),
}
FUNCTIONS = dict.fromkeys((f"{OPENESB}/XPathFunctions", f"{OPENESB}/NMProperty"), _BY_NAME)
