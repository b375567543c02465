"""JXPath's values and conversions (`InfoSetUtil`, `CoreOperationCompare`), with the types that OpenESB gives nodes."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from msgspec import Struct

from tassa.bpel.model.thrown import ProcessFault
from tassa.bpel.xpath_processor import declared_type
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ElementShape, SimpleType, Type, text_type
from tassa.dialects.openesb.namespaces import SYSTEM_FAULT
from tassa.xml.parser import Element
from tassa.xml.values import Value, as_string

Simple: TypeAlias = str | float | bool

#: The primitive types whose values OpenESB holds as doubles.
NUMERIC = ("decimal", "double", "float")

_DOUBLE = re.compile(r"\s*([-+]?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))[dDfF]?\s*", re.ASCII)
_LONGS = 2**63


class Focus(Struct, frozen=True):
    """The state of an evaluation. `roots` gives the declaration of each variable's element."""

    variables: Mapping[str, Value]
    roots: Mapping[Element, ElementShape]
    schemas: Schemas
    node: Any
    position: int = 1
    size: int = 1

    def simple(self, value: Value) -> Simple:
        """A simple value as it is, and of nodes the value of the first."""
        if not isinstance(value, list):
            return value
        return self.value_of(value[0]) if value else ""

    def value_of(self, node: Any) -> Simple:
        """An element of a boolean type is true only if it reads `true` (`BPELSEDOMNodePointer.getValue`)."""
        if not isinstance(node, Element):
            return str(node).strip() if not getattr(node, "is_attribute", True) else as_string(node)
        text = as_string(node)
        simple = (kind := self._type_of(node)) and text_type(kind)
        return text == "true" if simple and simple.primitive == "boolean" else text

    def parameter(self, value: Value) -> Value:
        """What a stylesheet gets: the first node, or its value if its type is simple (`BPWSFunctions.convertParam`)."""
        if not isinstance(value, list):
            return value
        kind = self._type_of(value[0]) if value and isinstance(value[0], Element) else None
        if not isinstance(kind, SimpleType):
            return value[:1]
        if kind.primitive not in NUMERIC:
            return self.simple(value)
        if math.isnan(number := self.number(value)) and self.string(value).strip() != "NaN":
            raise ProcessFault(
                SYSTEM_FAULT, f"a stylesheet's parameter has a numeric type, and is '{self.string(value)}'"
            )
        return number

    def _type_of(self, element: Element) -> Type | None:
        root = self.roots.get(next(reversed([element, *element.iterancestors()])))
        return declared_type(element, root, self.schemas) if root and isinstance(element.tag, str) else None

    def string(self, value: Value) -> str:
        simple = self.simple(value)
        return number_text(simple) if isinstance(simple, float) else as_string(simple)

    def number(self, value: Value) -> float:
        """What `number()` gives."""
        simple = self.simple(value)
        return parse_double(simple) if isinstance(simple, str) else float(simple)

    def operand(self, value: Value) -> float:
        """What arithmetic and `<` use. Nothing counts as 0, and `InfoSetUtil.doubleValue` has true as 0, false as 1."""
        simple = self.simple(value)
        if isinstance(simple, bool):
            return float(not simple)
        return self.number(simple) if simple != "" else 0.0

    def boolean(self, value: Value) -> bool:
        if isinstance(value, list):
            return bool(value) and self.value_of(value[0]) is not False
        return bool(value) and value == value  # NaN is false

    def equal(self, left: Value, right: Value) -> bool:
        lefts, rights = (list(map(self.value_of, each)) if isinstance(each, list) else [each] for each in (left, right))
        kinds = {type(each) for each in (*lefts, *rights)}
        convert: Callable[[Value], object]
        convert = self.boolean if bool in kinds else self.operand if float in kinds else self.string
        others = set(map(convert, rights))
        return any(each == each and each in others for each in map(convert, lefts))


Evaluate: TypeAlias = Callable[[Focus], Value]


def parse_double(text: str) -> float:
    """As Java's `Double.parseDouble`, with NaN for what is no number."""
    return float(match[1]) if (match := _DOUBLE.fullmatch(text)) else math.nan


def as_long(number: float) -> int:
    """As Java's cast."""
    return 0 if math.isnan(number) else int(max(min(number, _LONGS - 1), -_LONGS))


def double_text(number: float) -> str:
    """As Java's `Double.toString`: `3.0`, `1.0E7`."""
    if not math.isfinite(number):
        return as_string(number)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def number_text(number: float) -> str:
    """What `string()` makes of a number."""
    return str(as_long(number)) if float(as_long(number)) == number else double_text(number)
