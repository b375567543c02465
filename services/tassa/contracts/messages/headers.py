"""SOAP headers as users write them: XML text, or a mapping by the name of a header's part or element."""

from collections.abc import Mapping, Sequence

from tassa.contracts.messages.fields import Data, FieldError, as_list, is_xml, occurrences, whole_name
from tassa.contracts.messages.mapping import build_element, element_data, parse_fragment
from tassa.contracts.messages.matching import check_expectation, list_differences, xml_differences
from tassa.contracts.wsdl.model import Part
from tassa.contracts.xsd.builtins import ANY_TYPE
from tassa.contracts.xsd.schemas import Schemas
from tassa.contracts.xsd.shapes import ElementShape
from tassa.errors import suggest
from tassa.xml.compare import NOTHING, Difference, described
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, tag_of
from tassa.xml.parser import Element


def build_headers(schemas: Schemas, declared: Sequence[Part], value: Data) -> tuple[Element, ...]:
    """Build SOAP headers. `declared` are the binding's; any global element or `{namespace}name` is allowed too."""
    if texts := _xml_texts(value):
        return tuple(detached(each) for text in texts for each in parse_fragment(text).iterchildren("*"))
    return tuple(
        detached(build_element(schemas, _declaration(schemas, declared, key) or _unknown(declared, key), *each))
        for key, item in _mapping(value).items()
        for each in occurrences(item, (key,))
    )


def header_data(schemas: Schemas, headers: Sequence[Element], typed: bool = False) -> dict[str, Data]:
    """The data of each header, by its local name. Where names share that, each but the first goes by its whole name."""
    firsts = {local_name(tag_of(each)): tag_of(each) for each in reversed(headers)}
    keys = {name: key for key, name in firsts.items()}
    return {
        keys.get(tag_of(h)) or whole_name(tag_of(h)): element_data(schemas, schemas.element(tag_of(h)), h, typed)
        for h in headers
    }


def header_differences(
    schemas: Schemas, declared: Sequence[Part], expected: Data, headers: Sequence[Element]
) -> list[Difference]:
    """Compare the headers that a test names. The wire adds others, such as those of WS-Addressing."""
    if _xml_texts(expected):
        return [each for wanted in build_headers(schemas, (), expected) for each in _whole(schemas, wanted, headers)]
    differences: list[Difference] = []
    for key, item in _mapping(expected).items():
        shape = _declaration(schemas, declared, key)
        # A local name that the binding does not declare may be that of several versions of one standard header.
        exact = key.startswith("{") or any(key in (part.name, local_name(part.element or "")) for part in declared)
        found = [h for h in headers if (shape and h.tag == shape.name if exact else local_name(tag_of(h)) == key)]
        if found and not exact:
            shape = _declaration(schemas, (), tag_of(found[0]))
        if shape is None and item == []:
            _unknown(declared, key)
        shape = shape or ElementShape(key, lambda: ANY_TYPE)
        for each in occurrences(item, (key,)):
            check_expectation(schemas, shape, *each)
        differences += list_differences(schemas, shape, item, found, (key,))
    return differences


def _whole(schemas: Schemas, wanted: Element, headers: Sequence[Element]) -> list[Difference]:
    name = tag_of(wanted)
    shape = schemas.part(Part(name, name, None))
    attempts = [xml_differences(schemas, shape, wanted, h, (local_name(name),)) for h in headers if h.tag == name]
    return min(attempts, key=len, default=[Difference(local_name(name), described(name), NOTHING)])


def _xml_texts(value: Data) -> list[str]:
    """The value's XML texts. Empty unless it is XML text, or a list of such."""
    texts = as_list(value)
    return texts if all(map(is_xml, texts)) else []


def _mapping(value: Data) -> Mapping[str, Data]:
    if value and not isinstance(value, Mapping):
        raise FieldError("headers are a mapping by name, or XML text")
    return {str(key): item for key, item in (value or {}).items()}


def _declaration(schemas: Schemas, declared: Sequence[Part], key: str) -> ElementShape | None:
    for part in declared:
        if key in (part.name, part.element, local_name(part.element or "")):
            return schemas.part(part)
    if key.startswith("{"):
        return schemas.element(key) or ElementShape(key, lambda: ANY_TYPE)
    return next((schemas.element(name) for name in schemas.element_names if local_name(name) == key), None)


def _unknown(declared: Sequence[Part], key: str) -> ElementShape:
    known = [local_name(part.element or part.name) for part in declared]
    remedy = f"write it as '{{namespace}}{key}' or as XML"
    remedy = f"{suggest(key, known)} (for any other, {remedy})" if known else remedy
    raise FieldError(f"the contract has no header '{key}'; {remedy}", (key,))
