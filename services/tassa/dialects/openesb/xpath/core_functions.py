"""XPath's own functions and operators, as JXPath has them (`CoreFunction`, `CoreOperation…`)."""

import math
import operator
from collections.abc import Callable
from typing import Any

from lxml import etree

from tassa.bpel.functions.caller import current_caller
from tassa.bpel.gaps import Gap
from tassa.bpel.model.thrown import ProcessFault
from tassa.dialects.openesb.namespaces import SYSTEM_FAULT
from tassa.dialects.openesb.xpath.number_patterns import formatted
from tassa.dialects.openesb.xpath.values import Focus, as_long
from tassa.xml.parser import Element
from tassa.xml.values import Value

_NO_NODE = etree.Element("none")
_LANGUAGE = etree.XPath("string(ancestor-or-self::*[@xml:lang][1]/@xml:lang)")


def _of_strings(name: str, count: int) -> Callable[..., Value]:
    """A function on strings that JXPath and libxml2 agree on."""
    names = [f"a{index}" for index in range(count)]
    call = etree.XPath(f"{name}({', '.join(f'${each}' for each in names)})", smart_strings=False)

    def function(focus: Focus, *values: Value) -> Any:
        return call(_NO_NODE, **dict(zip(names, map(focus.string, values), strict=True)))

    return function


def _of_node(name: str) -> Callable[..., Value]:
    of_element = etree.XPath(f"{name}()", smart_strings=False)
    of_attribute = etree.XPath(f"{name}(@*[$position])", smart_strings=False)

    def function(focus: Focus, nodes: Value) -> Any:
        node = nodes[0] if isinstance(nodes, list) and nodes else None
        if node is not None and getattr(node, "is_attribute", False):
            return of_attribute(node.getparent(), position=list(node.getparent().attrib).index(node.attrname) + 1)
        return of_element(node) if isinstance(node, Element) and isinstance(node.tag, str) else ""

    return function


def _rounded(number: float) -> float:
    """Java's `Math.round`, which gives 0 for NaN."""
    return float(as_long(math.floor(number + 0.5) if math.isfinite(number) else number))


def _whole(rounding: Callable[[float], int]) -> Callable[..., Value]:
    def function(focus: Focus, value: Value) -> Value:
        number = focus.operand(value)
        return math.copysign(rounding(number), number) if math.isfinite(number) else number

    return function


def _substring(focus: Focus, value: Value, first: Value, length: Value | None = None) -> Value:
    text, number = focus.string(value), focus.operand(first)
    start = int(_rounded(number))
    end = len(text) + 1 if length is None else start + int(_rounded(focus.operand(length)))
    if math.isnan(number) or end < 1 or (length is not None and end < start):
        return ""
    if start > len(text) + 1:
        raise ProcessFault(SYSTEM_FAULT, f"substring() starts at {start}, past the end of its {len(text)} characters")
    return text[max(start, 1) - 1 : end - 1]


def _lang(focus: Focus, language: Value) -> Value:
    """With no `xml:lang`, the server's locale counts (`DOMNodePointer.isLanguage`). The recorded one is English."""
    declared = _LANGUAGE(focus.node) if isinstance(focus.node, Element) else ""
    return (str(declared) or "en").upper().startswith(focus.string(language).upper())


def _sum(focus: Focus, nodes: Value) -> Value:
    values = map(focus.value_of, nodes) if isinstance(nodes, list) else [nodes]
    return sum(map(focus.operand, values), 0.0)


def _format_number(focus: Focus, value: Value, pattern: Value) -> Value:
    try:
        return formatted(focus.operand(value), focus.string(pattern))
    except ValueError as error:
        raise Gap(f"format-number() with these arguments ({error})", current_caller.get().place).error() from None


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _modulo(left: float, right: float) -> float:
    """Both operands lose their fractions first."""
    if not as_long(right):
        raise ProcessFault(SYSTEM_FAULT, "the right operand of mod is 0")
    return math.fmod(as_long(left), as_long(right)) + 0.0


#: Each takes the focus and its arguments, of which it needs at least and takes at most the given numbers.
FUNCTIONS: dict[str, tuple[int, float, Callable[..., Value]]] = {
    "last": (0, 0, lambda focus: float(focus.size)),
    "position": (0, 0, lambda focus: float(focus.position)),
    "count": (1, 1, lambda focus, nodes: float(len(nodes) if isinstance(nodes, list) else 1)),
    **{name: (1, 1, _of_node(name)) for name in ("name", "local-name", "namespace-uri")},
    "string": (1, 1, Focus.string),
    "concat": (2, math.inf, lambda focus, *values: "".join(map(focus.string, values))),
    **{
        name: (2, 2, _of_strings(name, 2))
        for name in ("starts-with", "contains", "substring-before", "substring-after")
    },
    "substring": (2, 3, _substring),
    "string-length": (1, 1, lambda focus, value: float(len(focus.string(value).encode("utf-16-le")) // 2)),
    "normalize-space": (1, 1, _of_strings("normalize-space", 1)),
    "translate": (3, 3, _of_strings("translate", 3)),
    "boolean": (1, 1, Focus.boolean),
    "not": (1, 1, lambda focus, value: not focus.boolean(value)),
    "true": (0, 0, lambda focus: True),
    "false": (0, 0, lambda focus: False),
    "lang": (1, 1, _lang),
    "number": (1, 1, Focus.number),
    "sum": (1, 1, _sum),
    "floor": (1, 1, _whole(math.floor)),
    "ceiling": (1, 1, _whole(math.ceil)),
    "format-number": (2, 2, _format_number),
    "round": (1, 1, lambda focus, value: _rounded(focus.operand(value))),
}
#: With no argument, these take the context node.
OF_CONTEXT = frozenset({"name", "local-name", "namespace-uri", "string", "string-length", "normalize-space", "number"})

#: Of several nodes, these operators take only the first.
ON_NUMBERS: dict[str, Callable[[float, float], Value]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": _divide,
    "mod": _modulo,
}
