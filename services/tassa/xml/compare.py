"""Compares XML whole, by expanded name: prefixes, comments and the white space between elements do not count."""

from collections.abc import Iterator
from itertools import zip_longest

from msgspec import Struct

from tassa.xml.nodes import XSI, XSI_TYPE, local_name, namespace_of, qname, resolve, tag_of, text_of
from tassa.xml.parser import Element

ANY_TEXT = "*"
NOTHING = "nothing"
XSI_NIL = qname(XSI, "nil")
SCHEMA_HINTS = (qname(XSI, "schemaLocation"), qname(XSI, "noNamespaceSchemaLocation"))

_LONGEST_SHOWN = 200


class Difference(Struct, frozen=True):
    """One difference between two messages.

    `path` names a field, as in `order.item[2].@sku`. The other two are phrases, in which a value has quotes.
    """

    path: str
    expected: str
    actual: str

    def __str__(self) -> str:
        return f"{self.path or 'the message'}: expected {self.expected}, got {self.actual}"


class Typing:
    """What is known of an element's type. This one knows nothing, so values are equal only if their text is."""

    ordered = True

    def of_child(self, child: Element) -> "Typing":
        return self

    def same(self, attribute: str | None, expected: Element, actual: Element) -> bool:
        """Whether an attribute, or with None the text, has the same value in both."""
        return value_of(expected, attribute) == value_of(actual, attribute)


def compare(expected: Element, actual: Element, typing: Typing | None = None, path: str = "") -> list[Difference]:
    """Every difference. An expected `*` matches any text of an element or an attribute, which must still be there."""
    if expected.tag != actual.tag:
        return [Difference(path, described(tag_of(expected)), described(tag_of(actual)))]
    return list(_differences(expected, actual, typing or Typing(), path))


def value_of(element: Element, attribute: str | None = None) -> str:
    """An attribute's value, or with None the text outside any child."""
    if attribute:
        return element.get(attribute, "")
    text = element.text or ""
    return text + "".join([child.tail or "" for child in element]) if len(element) else text


def children_by_name(element: Element) -> dict[str, list[Element]]:
    found: dict[str, list[Element]] = {}
    for child in element.iterchildren("*"):
        found.setdefault(tag_of(child), []).append(child)
    return found


def below(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}… ({len(text):,} characters)")


def described(name: str) -> str:
    namespace = namespace_of(name)
    return f"<{local_name(name)}> of {f'namespace {namespace!r}' if namespace else 'no namespace'}"


def shown(element: Element | None) -> str:
    if element is None:
        return NOTHING
    if is_nil(element):
        return "nil"
    if names := children_by_name(element):
        return f"an element with {', '.join(map(local_name, names))}"
    return quoted(text_of(element))


def is_nil(element: Element) -> bool:
    return element.get(XSI_NIL, "").strip() in ("true", "1")


def _differences(expected: Element, actual: Element, typing: Typing, path: str) -> Iterator[Difference]:
    for name in dict.fromkeys([*expected.keys(), *actual.keys()]):
        if name not in SCHEMA_HINTS and not _same_attribute(name, expected, actual, typing):
            phrases = (NOTHING if (value := each.get(name)) is None else quoted(value) for each in (expected, actual))
            yield Difference(below(path, f"@{local_name(name)}"), *phrases)
    wanted, found = children_by_name(expected), children_by_name(actual)
    if wanted or found:
        yield from _children(wanted, found, typing, path)
        yield from _arrangement(expected, actual, typing, path)
    elif value_of(expected).strip() != ANY_TEXT and not typing.same(None, expected, actual):
        yield Difference(path, quoted(value_of(expected)), quoted(value_of(actual)))


def _same_attribute(name: str, expected: Element, actual: Element, typing: Typing) -> bool:
    wanted, found = expected.get(name), actual.get(name)
    if name == XSI_NIL and wanted != ANY_TEXT:
        return is_nil(expected) == is_nil(actual)
    if wanted is None or found is None or wanted == ANY_TEXT:
        return wanted is not None and found is not None
    if name == XSI_TYPE:
        return (resolve(wanted, expected) or wanted) == (resolve(found, actual) or found)
    return typing.same(name, expected, actual)


def _children(
    wanted: dict[str, list[Element]], found: dict[str, list[Element]], typing: Typing, path: str
) -> Iterator[Difference]:
    strays = {local_name(name): name for name in found if name not in wanted}
    explained = set()
    for name in dict.fromkeys([*wanted, *found]):
        key = below(path, local_name(name))
        if name not in found and (stray := strays.pop(local_name(name), None)):
            explained.add(stray)
            yield Difference(key, described(name), described(stray))
        elif name not in explained:
            pairs = list(zip_longest(wanted.get(name, ()), found.get(name, ())))
            for number, (left, right) in enumerate(pairs, 1):
                at = f"{key}[{number}]" if len(pairs) > 1 else key
                if left is None or right is None:
                    yield Difference(at, shown(left), shown(right))
                else:
                    yield from _differences(left, right, typing.of_child(right), at)


def _arrangement(expected: Element, actual: Element, typing: Typing, path: str) -> Iterator[Difference]:
    """The order of the children, and the text between them."""
    wanted, found = ([tag_of(child) for child in each.iterchildren("*")] for each in (expected, actual))
    if typing.ordered and wanted != found and sorted(wanted) == sorted(found):
        yield Difference(path, *(f"the order {quoted(' '.join(map(local_name, each)))}" for each in (wanted, found)))
    left, right = _runs_of_text(expected), _runs_of_text(actual)
    if wanted != found:
        left, right = ["".join(left)], ["".join(right)]
    for one, other in zip(left, right, strict=True):
        if one not in (other, ANY_TEXT):
            yield Difference(below(path, "#text"), quoted(one), quoted(other))


def _runs_of_text(element: Element) -> list[str]:
    runs = [[element.text or ""]]
    for child in element:
        if isinstance(child.tag, str):
            runs.append([])
        runs[-1].append(child.tail or "")
    return ["".join(run).strip() for run in runs]
