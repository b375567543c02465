"""The XPath of a test. It is XPath 1.0, or 2.0 where it needs that, and a `${…}` in it is a variable."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from lxml import etree

from tassa.errors import InputError
from tassa.project.element_names import ElementNames
from tassa.project.expressions import HOLE, Expression
from tassa.project.functions import Scope
from tassa.project.nodes import Node
from tassa.project.operators import Unanswerable, maybe_number, text
from tassa.project.values import Value
from tassa.xml.nodes import XSD, namespace_of, qname, tag_of
from tassa.xml.parser import Element
from tassa.xml.tokens import tokenize
from tassa.xml.values import as_boolean, as_string

_FILLED = re.compile(rf"""'(?:{HOLE.pattern}|[^'])*'|"(?:{HOLE.pattern}|[^"])*"|{HOLE.pattern}""")
_COMPARISONS = {"=", "!=", "<", "<=", ">", ">="}
_XPATH_1 = {
    *("last", "position", "count", "id", "local-name", "namespace-uri", "name", "string", "concat", "starts-with"),
    *("contains", "substring-before", "substring-after", "substring", "string-length", "normalize-space", "translate"),
    *("boolean", "not", "true", "false", "lang", "number", "sum", "floor", "ceiling", "round"),
}
#: With these, an expression can be true of a path that selects nothing.
_OF_ABSENCE = {"not", "count", "empty"}


class XPath:
    def __init__(self, node: Node, prefixes: Mapping[str, str], declared: ElementNames | None = None) -> None:
        self.text = node.text()
        self.place = node.place
        self._prefixes = {"xs": XSD, **prefixes}
        self._holes: dict[str, tuple[Value, bool]] = {}
        self._source = _FILLED.sub(lambda match: self._variable(match[0], node), self.text)
        tokens = tokenize(self._source)
        for token in tokens:
            prefix, colon, _ = token.text.partition(":")
            if colon and token.kind in ("name", "function") and prefix not in (*self._prefixes, "*", "xml", "fn"):
                raise node.error(f"the prefix '{prefix}' is unknown; declare it under `namespaces`")
        self._tokens = [token for token in tokens if token.text.strip()]
        self._declared = declared
        self._unprefixed: set[str] = set()
        self._prefixed: dict[str, str] = {}
        if any(token.kind == "function" and token.text in _OF_ABSENCE for token in tokens):
            pairs = pairwise(self._tokens)
            names = [each.text for before, each in pairs if each.kind == "name" and before.text != "@"]
            self._unprefixed = {name for name in names if ":" not in name and name != "*"}
            self._prefixed = {
                name: qname(self._prefixes[prefix], local)
                for name, (prefix, _, local) in ((name, name.partition(":")) for name in names)
                if prefix in self._prefixes and local not in ("", "*")
            }
        self._first: etree.XPath | None = None
        if all(token.text in _XPATH_1 for token in tokens if token.kind == "function"):
            try:
                self._first = etree.XPath(self._source, namespaces=self._prefixes, smart_strings=False)
            except etree.XPathError:
                self._first = None
            except (ValueError, TypeError) as error:
                raise node.error(f"this XPath, or one of the `namespaces`, cannot be used: {error}") from None
        self._second = None if self._first else self._parse_second(node)

    @property
    def expressions(self) -> list[Expression]:
        return [each for value, _ in self._holes.values() for each in value.expressions]

    def check_condition(self) -> None:
        """Refuse a lone text, which XPath takes as true whatever it says."""
        first, *others = (token.text for token in self._tokens)
        if not others and (first[0] in "'\"" or first[1:] in self._holes):
            remedy = "write the XPath itself, or use an `assert` for an expression"
            raise InputError(f"the XPath {self.text} is only a text, and would always hold; {remedy}", self.place)

    def evaluate(self, context: Element, scope: Scope, variables: Mapping[str, Any] | None = None) -> Any:
        bound = {**(variables or {}), **{name: _bound(*hole, scope) for name, hole in self._holes.items()}}
        try:
            return self._first(context, **bound) if self._first else self._evaluate_second(context, bound)
        except (etree.XPathError, ValueError) as error:
            raise Unanswerable(f"the XPath {self.text} cannot be evaluated: {error}") from None

    def problem(self, context: Element, scope: Scope, variables: Mapping[str, Any] | None = None) -> str:
        """Empty if the expression is true."""
        if as_boolean(result := self.evaluate(context, scope, variables)) and result != "false":
            for name in self._unprefixed:
                _refuse_missing_prefix(name, context, self.text)
            self._refuse_mistyped(context)
            return ""
        if isinstance(result, list):
            return f"{self.text} selects nothing"
        if not (side := self._left_side()):
            return f"{self.text} is false"
        left = XPath(Node(side, self.place), self._prefixes)
        found = left.evaluate(context, scope, variables)
        values = [f"'{as_string(each)[:200]}'" for each in (found[:5] if isinstance(found, list) else [found])]
        return f"{self.text} is false: {side} {'is ' + ', '.join(values) if values else 'selects nothing'}"

    def _refuse_mistyped(self, context: Element) -> None:
        for written, name in self._prefixed.items():
            is_absent = next(context.getroottree().iter(name), None) is None
            if is_absent and self._declared and (meant := self._declared.meant_by(name)):
                raise Unanswerable(f"in {self.text}, no schema has the element '{written}'; did you mean {meant}?")

    def _left_side(self) -> str:
        """Of an expression that is one comparison."""
        depth, tokens, found = 0, tokenize(self._source), []
        for position, token in enumerate(tokens):
            depth += (token.text in "([") - (token.text in ")]")
            if depth == 0 and token.kind == "operator" and token.text in (*_COMPARISONS, "and", "or"):
                found.append(position)
        side = "".join(token.text for token in tokens[: found[0]]).strip() if len(found) == 1 else ""
        return side if self._first and not any(f"${name}" in side for name in self._holes) else ""

    def _variable(self, piece: str, node: Node) -> str:
        if "${" not in piece:
            return piece
        name, quoted = f"tassa-{len(self._holes)}", piece[0] != "$"
        self._holes[name] = Value(Node(piece[1:-1] if quoted else piece, node.place)), quoted
        return f"${name} "

    def _parse_second(self, node: Node) -> Any:
        import elementpath

        try:
            return elementpath.XPath2Parser(self._prefixes, compatibility_mode=True).parse(self._source)
        except (elementpath.ElementPathError, RecursionError) as error:
            raise node.error(f"{self.text} is not valid XPath ({error}); correct it") from None

    def _evaluate_second(self, context: Element, bound: dict[str, Any]) -> Any:
        import elementpath

        try:
            found = self._second.get_results(  # type: ignore[union-attr]
                elementpath.XPathContext(context.getroottree(), item=context, variables=bound)  # type: ignore[arg-type]
            )
        except elementpath.ElementPathError as error:
            raise Unanswerable(f"the XPath {self.text} cannot be evaluated: {error}") from None
        if isinstance(found, list) and found and all(isinstance(each, bool) for each in found):
            return all(found)
        return (
            found
            if isinstance(found, list | bool | str)
            else float(n)
            if (n := maybe_number(found)) is not None
            else str(found)
        )


def _refuse_missing_prefix(name: str, context: Element, xpath: str) -> None:
    """`not(//error)` is true of every message whose `error` has a namespace."""
    root = context.getroottree().getroot()
    if next(root.iter(name), None) is None and (meant := next(root.iter(f"{{*}}{name}"), None)) is not None:
        namespace = namespace_of(tag_of(meant))
        raise Unanswerable(f"in {xpath}, '{name}' selects nothing, since it is of '{namespace}'; give it that prefix")


def _bound(value: Value, quoted: bool, scope: Scope) -> str | float:
    filled = value.value(scope)
    number = None if quoted else maybe_number(filled)
    return text(filled) if number is None else float(number)
