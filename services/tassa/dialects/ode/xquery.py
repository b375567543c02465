"""XQuery expressions, behind the calling convention of lxml's compiled XPath.

WS-BPEL 2.0 has no binding for XQuery. This is that of `XQuery10ExpressionCompilerImpl` in Apache ODE 1.3.8: every
prefix in scope is declared, the default namespace too, and so is each variable that the text names.
"""

from collections.abc import Callable, Mapping
from typing import Any

from lxml import etree

from tassa.bpel.functions.caller import current_caller
from tassa.bpel.model.declarations import BpelExpression
from tassa.bpel.namespaces import BPEL, bpel
from tassa.contracts.xsd.builtins import INTEGERS
from tassa.xml.nodes import prefixes_at, serialize
from tassa.xml.parser import Element, parse_message
from tassa.xml.values import Value

_TYPED = {*INTEGERS, "boolean", "decimal", "double", "float", "date", "dateTime", "time", "duration"}


def compile_xquery(
    expression: BpelExpression, variables: Mapping[str, str | None], has_context: bool, is_condition: bool
) -> Callable[..., Value]:
    """The dialect's `xquery_processor`. Saxon is imported only here, since few processes need it."""
    from tassa.bpel.functions.saxon.items import Typed
    from tassa.bpel.functions.xquery import run_query

    def typed(value: Any, builtin: str | None) -> Value | Typed:
        if not isinstance(value, str):
            return value if isinstance(value, list) else [value]
        return Typed(builtin, value.strip()) if builtin in _TYPED else Typed("string", value)

    default = (expression.element.nsmap.get(None) or "").replace("&", "&amp;").replace('"', "&quot;")
    declared = "".join(f"declare variable ${name} external; " for name in variables)
    text = f'declare default element namespace "{default}"; {declared}{expression.text}'
    prefixes = prefixes_at(expression.element)

    def evaluate(context: Any, /, **given: Any) -> Value:
        if len(given) < len(variables):
            raise etree.XPathEvalError("a variable has no value")
        values = {name: typed(value, variables[name]) for name, value in given.items()}
        focus = context if has_context else None
        result = run_query(current_caller.get(), text, values, prefixes=prefixes, context=focus)
        if is_condition:  # ODE parses the text of the result, so 1 and an element are false
            return result is True or (isinstance(result, str) and result.lower() == "true")
        return [_without_bpel_namespace(each) for each in result] if isinstance(result, list) else result

    return evaluate


def _without_bpel_namespace(node: Any) -> Any:
    """An element that a query makes with no prefix is in BPEL's namespace, which ODE's `DOMUtils.cloneNode` drops."""
    if not isinstance(node, Element) or next(node.iter(bpel("*")), None) is None:
        return node
    return parse_message(serialize(node).replace(f' xmlns="{BPEL}"', ' xmlns=""'))
