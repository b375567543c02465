"""The keys of a mapping that stands for XML: what each names in a type, and the error for one that names nothing."""

import difflib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from lxml import etree

from tassa import limits
from tassa.contracts.xsd.builtins import ANY_TYPE, BUILTINS
from tassa.contracts.xsd.conventions import ENCODING, ITEM
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ComplexType, ElementShape, SimpleType, Type
from tassa.contracts.xsd.well_known import SCHEMAS
from tassa.encoding import PADDING
from tassa.errors import InputError, suggest
from tassa.xml.compare import XSI_NIL
from tassa.xml.nodes import XML, XSD, XSI_TYPE, local_name, namespace_of, qname

Data: TypeAlias = Any
"""A scalar, None, or a list or a mapping of such."""
Path: TypeAlias = tuple[str | int, ...]

TEXT = "#text"
TYPE = "@xsi:type"
NIL = "@xsi:nil"
FOREIGN = "urn:example:extension"  # for a wildcard that wants another namespace, and does not say which
_INSTANCE_ATTRIBUTES = {TYPE: XSI_TYPE, NIL: XSI_NIL}
_TYPE_PREFIXES = {"xs": XSD, "xsd": XSD, "soapenc": ENCODING, "SOAP-ENC": ENCODING}
_NO_FIELDS = ComplexType(None)


class FieldError(InputError):
    """A mapping cannot be what it is meant for. `path` leads to the cause, so that the caller can find its line."""

    def __init__(self, problem: str, path: Path = ()) -> None:
        super().__init__(problem)
        self.path = path


def dotted(path: Path) -> str:
    return "".join([f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path]).removeprefix(".")


def subject(path: Path) -> str:
    return f"'{dotted(path)}'" if path else "the message"


def whole_name(name: str) -> str:
    """The key of a name whose local part another has taken. One in no namespace is `{}name`."""
    return name if name.startswith("{") else f"{{}}{name}"


def scalar_text(value: Data, path: Path) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Mapping | list | tuple):
        found = "a mapping" if isinstance(value, Mapping) else "a list"
        raise FieldError(f"{subject(path)} takes one value, not {found}", path)
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f").replace("Infinity", "INF")
    return "" if value is None else str(value)


def is_xml(value: Data) -> bool:
    return isinstance(value, str) and value.lstrip(PADDING).startswith("<")


def as_list(value: Data) -> list[Data]:
    """A value as a list. A repeated element that occurs once is a single value."""
    return value if isinstance(value, list) else [value]


def map_values(change: Callable[[Data], Data], data: Data) -> Data:
    """A copy of the data with each single value changed, however deep it lies."""
    if isinstance(data, Mapping):
        return {key: map_values(change, value) for key, value in data.items()}
    return [map_values(change, each) for each in data] if isinstance(data, list) else change(data)


def occurrences(value: Data, path: Path) -> list[tuple[Data, Path]]:
    """Each occurrence of an element, with its path. A list repeats the element; anything else is one occurrence."""
    if isinstance(value, list | tuple):
        return [(item, (*path, index)) for index, item in enumerate(value)]
    return [(value, path)]


def fields_of(shape: Type) -> ComplexType:
    return _NO_FIELDS if isinstance(shape, SimpleType) else shape


def takes_text(shape: Type) -> bool:
    return isinstance(shape, SimpleType) or shape.text is not None or shape.mixed


def check_depth(path: Path) -> None:
    if len(path) > 20 and sum(isinstance(step, str) for step in path) >= limits.XML_DEPTH.value:
        raise FieldError(limits.XML_DEPTH.refusal("the nesting of the message"), path)


def as_items(kind: Type, value: Data) -> Data:
    """A list that is given for an encoded array, as the mapping of that array's items. Any other value stays."""
    if isinstance(value, list) and value and fields_of(kind).array_rank:
        return {next((key for key in fields_of(kind).keys if key[0] != "@"), ITEM): value}
    return value


def child_value(parent: Type, child: ElementShape, value: Data) -> Data:
    """The value of a child. A list repeats the child, unless that is an encoded array which occurs once."""
    declared = fields_of(parent).children.get(child.name) if isinstance(value, list) else None
    return as_items(child.type, value) if declared and declared.max == 1 else value


def chosen_type(schemas: Schemas, declared: Type, value: Mapping[str, Data], path: Path) -> Type:
    """The type that a mapping's `@xsi:type` names, or that its fields select, or else the declared one."""
    if TYPE not in value:
        return declared if value.keys() <= fields_of(declared).keys.keys() else _fitting(schemas, declared, value, path)
    wanted = scalar_text(value[TYPE], (*path, TYPE))
    if found := type_named(schemas, declared, wanted):
        return found
    known = map(local_name, (*schemas.type_names, *BUILTINS))
    raise FieldError(f"unknown type '{wanted}'; {suggest(wanted.rpartition(':')[2], known)}", (*path, TYPE))


def concrete(schemas: Schemas, kind: Type) -> Type:
    """The type itself, or for an abstract one the derived type that can stand in, if there is only one."""
    derived = map(schemas.type, schemas.derived_from(kind.name)) if kind.name and fields_of(kind).abstract else ()
    usable = [each for each in derived if each and not fields_of(each).abstract]
    return usable[0] if len(usable) == 1 else kind


def type_named(schemas: Schemas, declared: Type, wanted: str) -> Type | None:
    """The type that a test means by `{namespace}name`, `prefix:name` or `name`.

    A test declares no prefixes, so only the customary ones count. Of several types with a name, one that may stand
    in for the declared type comes first, then the contract's own, then XML Schema's.
    """
    prefix, _, local = wanted.rpartition(":")
    if wanted.startswith("{"):
        return schemas.type(wanted)
    if prefix in _TYPE_PREFIXES and (customary := schemas.type(qname(_TYPE_PREFIXES[prefix], local))):
        return customary
    named = [name for name in (*schemas.type_names, *BUILTINS) if local_name(name) == local]

    def rank(name: str) -> tuple[bool, bool]:
        return not schemas.derives(name, declared.name or ""), namespace_of(name) in SCHEMAS

    return schemas.type(min(named, key=rank)) if named else None


def _fitting(schemas: Schemas, declared: Type, value: Mapping[str, Data], path: Path) -> Type:
    """The one derived type that has all the fields of a mapping, where the declared type lacks some."""
    own = fields_of(declared)
    keys = [key for key in map(str, value) if key not in (TEXT, NIL)]
    if not declared.name or not (lacking := [key for key in keys if not _has_field(own, key)]):
        return declared
    derived = ((name, schemas.type(name)) for name in schemas.derived_from(declared.name))
    fitting = {
        name: kind
        for name, kind in derived
        if isinstance(kind, ComplexType)
        and not kind.abstract
        and all(key in kind.keys or key in kind.children for key in lacking)
    }
    # What derives from a fitting type fits too, and adds nothing that was asked for.
    first = [name for name in fitting if not any(each != name and schemas.derives(name, each) for each in fitting)]
    if len(first) > 1:
        names = ", ".join(map(local_name, first))
        raise FieldError(f"the fields of {subject(path)} fit several types; add `{TYPE}` with one of {names}", path)
    return fitting[first[0]] if first else declared


def _has_field(kind: ComplexType, key: str) -> bool:
    if key.startswith("@"):
        return key in kind.keys or key[1:] in kind.attributes or kind.any_attribute
    return key in kind.keys or key in kind.children or bool(kind.content.wildcards)


def attribute_named(shape: Type, path: Path) -> tuple[str, SimpleType | None]:
    """The attribute that the last key of a path names, and its type."""
    key, fields = str(path[-1]), fields_of(shape)
    if name := fields.keys.get(key) or (key[1:] in fields.attributes and key[1:]):
        return name, fields.attributes[name].type
    if key in _INSTANCE_ATTRIBUTES:
        return _INSTANCE_ATTRIBUTES[key], None
    if not fields.any_attribute or _is_misspelling(key, fields):
        raise unknown_field(shape, path)
    return _checked(qname(XML, key[5:]) if key.startswith("@xml:") else key[1:], path), None


def child_named(schemas: Schemas, parent: str, shape: Type, path: Path) -> ElementShape:
    """The declaration of the child that the last key of a path names. Only a wildcard takes one that has none."""
    key, fields = str(path[-1]), fields_of(shape)
    if child := fields.children.get(fields.keys.get(key, key)):
        return child.element
    wildcards = fields.content.wildcards
    allowed = [
        name
        for name in (schemas.element_names if wildcards else ())
        if key in (name, local_name(name)) and any(each.allows(namespace_of(name)) for each in wildcards)
    ]
    if allowed and (declared := schemas.element(allowed[0])):
        return declared
    if not wildcards or _is_misspelling(key, fields):
        raise unknown_field(shape, path)
    wildcards = tuple(each for each in wildcards if not each.strict) or wildcards
    listed = (namespace for each in wildcards if not each.excluded for namespace in each.namespaces)
    possible = (each for each in ("", namespace_of(parent), *listed) if any(w.allows(each) for w in wildcards))
    name = key if key.startswith("{") else qname(next(possible, FOREIGN), key)
    return ElementShape(_checked(name, path), lambda: ANY_TYPE if fields.defined else fields)


def unknown_field(shape: Type, path: Path) -> FieldError:
    keys = [*fields_of(shape).keys, *([TEXT] if takes_text(shape) and fields_of(shape).keys else [])]
    remedy = "it takes one value" if takes_text(shape) and not keys else suggest(str(path[-1]), keys)
    return FieldError(f"{subject(path[:-1])} has no field '{path[-1]}'; {remedy}", path)


def needs_fields(shape: Type, path: Path) -> FieldError:
    keys = ", ".join(list(fields_of(shape).keys)[:12])
    remedy = f"give a mapping of its fields ({keys}), or XML" if keys else "it is always empty, so give {}"
    return FieldError(f"{subject(path)} holds no text; {remedy}", path)


def _is_misspelling(key: str, fields: ComplexType) -> bool:
    """Whether a key is nearly a declared name. A wildcard takes any name, but this one was hardly meant for it."""
    declared = [each.lower() for each in fields.keys]
    return "{" not in key and bool(difflib.get_close_matches(key.lower(), declared, n=1, cutoff=0.8))


def _checked(name: str, path: Path) -> str:
    try:
        return etree.Element(name).tag  # type: ignore[return-value]
    except ValueError:
        raise FieldError(f"'{path[-1]}' is not an XML name; use a local name, or {{namespace}}name", path) from None
