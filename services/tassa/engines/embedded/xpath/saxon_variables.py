"""A simple variable in XPath 2.0 and XQuery, as `JaxpVariableResolver` in Apache ODE 1.3.8 gives it to Saxon."""

import re
from collections.abc import Callable, Sequence

from tassa.contracts.xsd.builtins import BUILTINS, INTEGERS, SIMPLE
from tassa.contracts.xsd.facets import is_valid
from tassa.contracts.xsd.lexical import normalized
from tassa.contracts.xsd.shapes import SimpleType
from tassa.engines.embedded.xpath.variables import XPathVariable
from tassa.xml.nodes import XSD, qname, text_of
from tassa.xml.parser import Element
from tassa.xml.tokens import Token

#: The text of a value, or an empty list for the empty sequence.
SimpleValue = str | list[str]

_STRING = qname(XSD, "string")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_STEP_KINDS = ("variable", "name", "axis", "node-type")
_STEP_MARKS = ("/", "//", "@", "::", "(", ")")


def saxon_reader(binding: XPathVariable) -> Callable[[Element], SimpleValue]:
    """A value that does not fit its type is read as nothing, and so is any of a type that is not built in."""
    simple = BUILTINS.get(binding.declared_type or "")
    if not isinstance(simple, SimpleType) or simple.primitive == "anySimpleType":
        return lambda holder: []
    if simple is SIMPLE["string"]:
        return text_of

    def read(holder: Element) -> SimpleValue:
        text = normalized(simple, text_of(holder))
        return text if _fits(simple, text) else []

    return read


def is_same_in_xpath_1(tokens: Sequence[Token], bindings: Sequence[XPathVariable]) -> bool:
    """Whether an expression is a string or a bare path, which the quicker XPath 1.0 evaluates alike."""
    if any(each.builtin and each.declared_type != _STRING for each in bindings):
        return False
    if len(tokens) == 1 and tokens[0].kind == "string":
        return True
    return all(each.kind in _STEP_KINDS or each.text in _STEP_MARKS for each in tokens)


def _fits(simple: SimpleType, text: str) -> bool:
    """Saxon 9.1 checks no range of a whole number, and takes an exponent in a decimal."""
    if simple.primitive == "decimal":
        return bool((_INTEGER if simple.builtin in INTEGERS else _DECIMAL).fullmatch(text))
    return is_valid(simple, text)
