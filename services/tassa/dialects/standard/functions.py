"""The functions of WS-BPEL 2.0 and of BPEL4WS 1.1."""

import functools

from tassa.bpel.functions.caller import Caller, Function
from tassa.bpel.functions.xslt import transform
from tassa.bpel.namespaces import BPEL, BPEL_1_1, BPEL_2004
from tassa.xml.values import Value, as_string


def variable_property(caller: Caller, variable: Value, name: Value) -> Value:
    return caller.variable_property(as_string(variable), caller.qname(as_string(name)))


def variable_data(caller: Caller, variable: Value, part: Value = "", query: Value = "") -> Value:
    return caller.variable(as_string(variable), *_part_and_query(part, query))


def checked_variable_data(caller: Caller, variable: Value, part: Value = "", query: Value = "") -> Value:
    """`getVariableData`, on which the dialect decides whether a path must select exactly one node."""
    return caller.variable(as_string(variable), *_part_and_query(part, query), checked=True)


def _part_and_query(part: Value, query: Value) -> tuple[str | None, str | None]:
    if as_string(part).startswith("/"):  # Oracle's form for a variable that has no parts
        return None, as_string(part)
    return as_string(part) or None, as_string(query) or None


_BY_NAME: dict[str, Function] = {
    "getVariableProperty": variable_property,
    "getVariableData": checked_variable_data,
    "doXslTransform": functools.partial(transform, by_method=True),
}
FUNCTIONS = dict.fromkeys((BPEL, BPEL_2004, BPEL_1_1), _BY_NAME)
