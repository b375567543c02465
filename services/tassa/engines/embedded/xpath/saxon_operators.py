"""The arithmetic, comparisons and number text of XPath 2.0, as Saxon 9.1 has them in Apache ODE 1.3.8.

elementpath 5.1 departs from XPath 2.0 in each, so these replace its methods in the tokens of a parsed expression.
"""

import ctypes
import decimal
import functools
import math
import operator
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

from elementpath import ElementNode, XPathToken
from elementpath.datatypes import AbstractDateTime, Duration, Float, UntypedAtomic

from tassa.xml.nodes import text_of
from tassa.xml.parser import Element

#: A `Float` is an xs:float, and any other `float` an xs:double.
Number: TypeAlias = int | Decimal | float

_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
#: XPath 2.0 leaves it to the processor how many digits follow the point in a quotient.
_QUOTIENT_DIGITS = 18
_EXACT = decimal.Context(prec=1000)


def use_saxon_operators(tree: XPathToken) -> None:
    for token in tree.iter():
        methods = vars(token)
        methods["string_value"] = functools.partial(_text, token.string_value)
        if len(token) == 2 and token.symbol in _ARITHMETIC:
            methods["evaluate"] = functools.partial(_computed, token, token.evaluate)
            methods["select"] = functools.partial(_selected, token)
        elif len(token) == 1 and token.symbol == "-":
            methods["evaluate"] = functools.partial(_negated, token)
            methods["select"] = functools.partial(_selected, token)
        elif len(token) == 2 and token.symbol in _COMPARISONS:
            methods["iter_comparison_data"] = functools.partial(_compared, token)


def single(number: Number | str) -> Float:
    """The nearest xs:float. That of elementpath keeps all the digits of a double."""
    return Float(ctypes.c_float(float(number)).value)


def _is_number(item: Any) -> bool:
    return isinstance(item, int | Decimal | float) and not isinstance(item, bool)


def _promoted(left: Number, right: Number) -> tuple[Any, Any]:
    """Two numbers in the one type that holds both (XPath 2.0 §B.1)."""
    floating = [each for each in (left, right) if isinstance(each, float)]
    if not floating:
        return left, right
    convert = single if all(isinstance(each, Float) for each in floating) else float
    return convert(left), convert(right)


def _text(otherwise: Callable[[Any], str], item: Any) -> str:
    """A double has an exponent from a million upwards and below a millionth (Functions and Operators §17.1.2)."""
    if isinstance(item, ElementNode) and isinstance(item.value, Element):
        # elementpath would put the text after a child before the text of that child's own children.
        return text_of(item.value)
    if isinstance(item, Decimal) and not item:
        return "0"
    if not isinstance(item, float) or not math.isfinite(item):
        return otherwise(item)
    tried = (f"{float(item):.{digits}e}" for digits in range(9)) if isinstance(item, Float) else ()
    shortest = Decimal(next((each for each in tried if float(single(each)) == float(item)), repr(float(item))))
    if not item or 1e-6 <= abs(item) < 1e6:
        return f"{shortest.normalize():f}"
    mantissa, _, exponent = f"{shortest.normalize():E}".partition("E")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}E{int(exponent)}"


def _selected(token: XPathToken, context: Any = None) -> Iterator[Any]:
    if not isinstance(result := token.evaluate(context), list):
        yield result


def _operands(token: XPathToken, context: Any) -> list[Any]:
    """The values of an arithmetic operator's operands, or none if one is empty (XPath 2.0 §3.4)."""
    operands = [list(each.atomization(context)) for each in token]
    if not all(operands):
        return []
    if any(len(each) > 1 for each in operands):
        raise token.error("XPTY0004", "an operand has several items")
    return [token.cast_to_double(each.value) if isinstance(each, UntypedAtomic) else each for [each] in operands]


def _negated(token: XPathToken, context: Any = None) -> Any:
    for number in _operands(token, context):
        if not _is_number(number):
            raise token.error("XPTY0004", "the operand is not a number")
        return single(-number) if isinstance(number, Float) else -number
    return []


def _computed(token: XPathToken, otherwise: Callable[[Any], Any], context: Any = None) -> Any:
    """The result of an arithmetic operator. Dates and durations are left to elementpath."""
    if not (operands := _operands(token, context)):
        return []
    left, right = operands
    if isinstance(left, AbstractDateTime | Duration) or isinstance(right, AbstractDateTime | Duration):
        return otherwise(context)
    if not (_is_number(left) and _is_number(right)):
        raise token.error("XPTY0004", "an operand is not a number")
    left, right = _promoted(left, right)
    plain = (float(left), float(right)) if isinstance(left, float) else (left, right)
    try:
        with decimal.localcontext(_EXACT):
            result = _ARITHMETIC[token.symbol](*plain)
    except (ArithmeticError, ValueError):
        raise token.error("FOAR0001") from None
    return single(result) if isinstance(left, Float) and isinstance(result, float) else result


def _quotient(dividend: Any, divisor: Any) -> Number:
    if not isinstance(dividend, float):
        scaled = Fraction(dividend) / Fraction(divisor) * 10**_QUOTIENT_DIGITS
        half_down = math.ceil(abs(scaled) - Fraction(1, 2))
        return Decimal(-half_down if scaled < 0 else half_down).scaleb(-_QUOTIENT_DIGITS)
    return float(dividend / divisor) if divisor else dividend * math.copysign(math.inf, divisor)


def _whole_quotient(dividend: Any, divisor: Any) -> int:
    return int(dividend / divisor if isinstance(dividend, float) else Fraction(dividend) / Fraction(divisor))


def _remainder(dividend: Any, divisor: Any) -> Any:
    """It has the sign of the dividend (Functions and Operators §6.2.6)."""
    if isinstance(dividend, float):
        return math.fmod(dividend, divisor) if divisor and math.isfinite(dividend) else math.nan
    return dividend - _whole_quotient(dividend, divisor) * divisor


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": _quotient,
    "idiv": _whole_quotient,
    "mod": _remainder,
}


def _compared(token: XPathToken, context: Any) -> Iterator[tuple[Any, Any]]:
    """The pairs of a general comparison, each in one type (XPath 2.0 §3.5.2)."""
    for first, second in product(*(each.atomization(context) for each in token)):
        left, right = _cast_like(token, first, second), _cast_like(token, second, first)
        if _is_number(left) and _is_number(right):
            left, right = _promoted(left, right)
            yield (float(left), float(right)) if isinstance(left, float) else (left, right)
        elif _kind(left) is _kind(right):
            yield left, right
        elif isinstance(left, str) and token.symbol in ("=", "!=") and any(each.symbol in ("$", ":") for each in token):
            # Saxon 9.1 does not know the type of a variable or of a vendor's function beforehand. It then finds
            # a string unequal to any other kind of value.
            yield True, False
        else:
            raise token.error("XPTY0004", f"cannot compare '{token.string_value(left)}' with a value of another type")


def _cast_like(token: XPathToken, item: Any, other: Any) -> Any:
    """An operand of a comparison. The value of a node takes the type of the other operand."""
    if not isinstance(item, UntypedAtomic) or isinstance(other, UntypedAtomic):
        return item
    text = item.value.strip()
    if _is_number(other):
        return token.cast_to_double(text)
    if isinstance(other, bool) and text in ("true", "false", "1", "0"):
        return text in ("true", "1")
    if isinstance(other, AbstractDateTime | Duration):
        try:
            return type(other).fromstring(text)
        except ValueError as error:
            raise token.error("FORG0001", error) from None
    return item.value if isinstance(other, str) else item


def _kind(item: Any) -> type:
    if isinstance(item, AbstractDateTime):
        return next(each for each in reversed(type(item).__mro__) if AbstractDateTime in each.__bases__)
    return next((each for each in (Duration, str) if isinstance(item, each)), type(item))
