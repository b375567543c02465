"""What OpenESB writes when a copy reaches its target."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

from tassa.bpel.behaviour import TargetKind
from tassa.bpel.model.declarations import Copy, LiteralSpec, VariableSpec
from tassa.bpel.model.thrown import standard_fault
from tassa.bpel.xpath_processor import NumberText
from tassa.contracts.xsd.shapes import SimpleType, Type, text_type
from tassa.dialects.openesb.xpath.values import NUMERIC, as_long, double_text, number_text, parse_double
from tassa.xml.nodes import XSD, qname, text_of
from tassa.xml.parser import Element

#: Enough for every digit of a double.
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def converted(operation: Copy, item: Element | str, target: Type | None, kind: TargetKind) -> Element | str:
    if kind != "node" and isinstance(operation.source, LiteralSpec) and isinstance(item, str):
        item = _as_java_writes_a_name(item, operation.element)
    if kind == "typed variable" and isinstance(target, SimpleType):
        source = operation.source
        names_node = isinstance(source, VariableSpec) and source.variable.type is None
        return _for_variable(
            item, target, is_node=names_node or (isinstance(source, LiteralSpec) and not isinstance(item, str))
        )
    return _for_node(item.number, text_type(target) if target else None) if isinstance(item, NumberText) else item


def _as_java_writes_a_name(text: str, copy: Element) -> str:
    """A literal that starts with a declared prefix and a colon is a QName (`FromLiteralEvaluator`).

    Only a path gets it with a prefix. Any other target gets `QName.toString` (`Utility.setNodeValue`).
    """
    prefix, _, name = text.partition(":")
    namespace = next(copy.iter("{*}literal"), copy).nsmap.get(prefix)
    return qname(namespace, name) if namespace and name else text


def _for_variable(item: Element | str, kind: SimpleType, *, is_node: bool) -> str:
    """A variable of a simple type holds a Java value, and not the text (`RuntimeVariableImpl.setXSDVariableData`).

    A node that a copy takes without an expression is trimmed, and must hold a number if the variable is one.
    """
    text = (
        number_text(item.number) if isinstance(item, NumberText) else item if isinstance(item, str) else text_of(item)
    )
    if kind.primitive == "boolean":
        return "true" if text.strip().lower() == "true" else "false"
    if kind.primitive not in NUMERIC:
        return text.strip() if is_node else text
    number = parse_double(text)
    if is_node and math.isnan(number) and text.strip() != "NaN":
        raise standard_fault("invalidVariables", f"'{text}' is copied to a variable of a numeric type")
    if kind.builtin == "decimal" and kind.facets.fraction_digits is not None:
        if not math.isfinite(number):
            raise standard_fault("invalidVariables", f"'{text}' is copied to a variable of a decimal type")
        return _scaled(number, kind.facets.fraction_digits)
    return number_text(number)


def _for_node(number: float, kind: SimpleType | None) -> str:
    """`Utility.adjustValueForDouble` looks at a type and its base, and so takes in xsd:integer, but not xsd:int."""
    if kind is None or not (kind.builtin in NUMERIC or kind.name == qname(XSD, "integer")):
        return str(as_long(number)) if number.is_integer() else double_text(number)
    if kind.facets.fraction_digits is not None and math.isfinite(number):
        return _scaled(number, kind.facets.fraction_digits)
    return double_text(number)


def _scaled(number: float, digits: int) -> str:
    return f"{Decimal(repr(number)).quantize(Decimal(1).scaleb(-min(digits, 400)), context=_EXACT):f}"
