"""Expressions as an engine on Java evaluates them: XPath 1.0 with Jaxen, and XPath 2.0 with Saxon."""

import math
from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from tassa.engines.embedded.xpath.variables import XPathVariable
from tassa.xml.nodes import XSD, qname
from tassa.xml.tokens import Token

_WIDE_NUMBERS = {qname(XSD, name) for name in ("decimal", "integer", "long")}
_LARGEST_LONG = 2**63 - 1


def without_variable_predicates(tokens: Iterable[Token]) -> tuple[Token, ...]:
    """The tokens without any predicate directly after a variable. Jaxen filters only a list, not a single node."""
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        if depth or (token.text == "[" and kept and kept[-1].kind == "variable"):
            depth += (token.text == "[") - (token.text == "]")
        else:
            kept.append(token)
    return tuple(kept)


def as_java_reads(binding: XPathVariable) -> XPathVariable:
    """The binding in XPath 1.0: by the declared type, not by what that is derived from."""
    if binding.builtin == "boolean":
        return replace(binding, only_true=True)
    return replace(binding, builtin="double") if binding.declared_type in _WIDE_NUMBERS else binding


def as_java_writes(value: Any) -> Any:
    """The text that a copy makes of a number: a whole one as a long, any other as Java's `Double.toString`."""
    if not isinstance(value, float) or math.isnan(value):
        return value
    if math.isinf(value) or value.is_integer():
        return str(int(max(min(value, _LARGEST_LONG), -_LARGEST_LONG - 1)))
    if 1e-3 <= abs(value) < 1e7:
        return value
    digits, _, exponent = f"{Decimal(repr(value)):E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def orders_nodes(tokens: Sequence[Token], bindings: Iterable[XPathVariable]) -> bool:
    """Whether XPath 2.0 may put '10' before '9' here, where XPath 1.0 compares numbers."""
    orders = any(token.kind == "operator" and token.text in ("<", "<=", ">", ">=") for token in tokens)
    return orders and all(each.builtin in (None, "string") for each in bindings)


def counts_simple_value(tokens: Sequence[Token], simple_variables: Container[str]) -> bool:
    calls = zip(tokens, tokens[2:], strict=False)
    return any(name.text in ("count", "sum") and argument.text in simple_variables for name, argument in calls)


def compares_with_boolean(tokens: Sequence[Token], boolean_variables: Container[str]) -> bool:
    """Whether an expression with a comparison in it has a boolean that may be one side of it."""
    compares = any(token.kind == "operator" and token.text in ("=", "!=") for token in tokens)
    return compares and any(
        token.text in (("true", "false") if token.kind == "function" else boolean_variables) for token in tokens
    )
