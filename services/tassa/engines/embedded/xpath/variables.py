"""How a BPEL variable appears in XPath (WS-BPEL 2.0 §8.2.2)."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.bpel.xpath_processor import DeclaredValue
from tassa.contracts.wsdl.model import Part
from tassa.contracts.xsd.schemas import Schemas
from tassa.xml.nodes import text_of
from tassa.xml.parser import Element
from tassa.xml.values import as_number

_NUMBERS = {"float", "double", "int", "short", "byte", "unsignedInt", "unsignedShort", "unsignedByte"}


class XPathVariable(Struct, frozen=True):
    """A variable, or a part of one, as an expression sees it.

    `builtin` names the XSD type of a simple value, and is None for a value that appears as a node.
    """

    variable: Variable
    part: str
    builtin: str | None
    #: A boolean of which `1` is false.
    only_true: bool = False

    @property
    def declared_type(self) -> str | None:
        return _declared_type(self.variable, self.part)

    @property
    def is_number(self) -> bool:
        return self.builtin in _NUMBERS

    @property
    def convert(self) -> Callable[[Element], Any] | None:
        if self.builtin is None:
            return None
        if self.only_true:
            return lambda holder: text_of(holder).lower() == "true"
        return as_number if self.is_number else _as_boolean if self.builtin == "boolean" else text_of


def binding_for(variable: Variable, part: str, schemas: Schemas) -> XPathVariable:
    declared = _declared_type(variable, part)
    return XPathVariable(variable, part, schemas.builtin(declared) if declared else None)


def find_binding(reference: str, variables: Mapping[str, Variable], schemas: Schemas) -> XPathVariable | None:
    """What `$name` or `$name.part` refers to."""
    name, part = reference.removeprefix("$"), WHOLE
    if name not in variables:
        name, _, part = name.partition(".")
    variable = variables.get(name)
    if variable is None:
        return None
    parts = [each.name for each in variable.message_type.parts] if variable.message_type else [WHOLE]
    return binding_for(variable, part, schemas) if part in parts else None


def declared_value(binding: XPathVariable, schemas: Schemas) -> DeclaredValue:
    variable = binding.variable
    parts = variable.message_type.parts if variable.message_type else ()
    whole = Part(variable.name, variable.element, variable.type)
    declared = next((each for each in parts if each.name == binding.part), whole)
    return DeclaredValue(schemas.part(declared), bool(parts), declared.element is not None)


def as_position(binding: XPathVariable) -> XPathVariable:
    """The binding as a number. The standard makes a string of a wide type, so `item[$i]` would select every item."""
    is_wide = binding.builtin in ("integer", "long", "unsignedLong", "positiveInteger", "nonNegativeInteger", "decimal")
    return XPathVariable(binding.variable, binding.part, "double") if is_wide else binding


def _declared_type(variable: Variable, part: str) -> str | None:
    if variable.message_type:
        return next((each.type for each in variable.message_type.parts if each.name == part), None)
    return variable.type


def _as_boolean(holder: Element) -> bool:
    return text_of(holder).strip() in ("true", "1")
