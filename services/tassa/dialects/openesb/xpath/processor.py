"""Compiles an expression, by the grammar of XPath 1.0 §2 and §3, to a function that evaluates it as JXPath does."""

from collections.abc import Callable
from typing import Any

from lxml import etree

from tassa.bpel.xpath_processor import DeclaredValue, XPathSource
from tassa.contracts.xsd.shapes import SimpleType
from tassa.dialects.openesb.xpath.core_functions import FUNCTIONS, OF_CONTEXT, ON_NUMBERS
from tassa.dialects.openesb.xpath.steps import Step, compile_step, distinct, filtered
from tassa.dialects.openesb.xpath.values import NUMERIC, Evaluate, Focus, parse_double
from tassa.xml.nodes import text_of
from tassa.xml.parser import Element
from tassa.xml.tokens import Token
from tassa.xml.values import Value

#: From the loosest to the tightest.
_OPERATORS = (("or",), ("and",), ("=", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "div", "mod"))
_END = Token("symbol", "")


def compile_xpath(source: XPathSource) -> Callable[..., Any]:
    parser = _JxpathParser(source)
    evaluate = parser.expression()
    parser.expect("")
    readers = {name: _reader(declared) for name, declared in source.variables.items()}

    def xpath(context: Element, **holders: Element) -> Value:
        # Every variable must have a value, even one that the evaluation would pass over (`Utility.getXPathVariables`).
        if len(holders) < len(readers):
            raise etree.XPathEvalError("a variable has no value")
        values = {name: read(holders[name]) for name, read in readers.items()}
        roots = {holders[name]: declared.shape for name, declared in source.variables.items()}
        focus = Focus(values, roots, source.schemas, context)
        value = evaluate(focus)
        # A condition goes by the value of a node, so an empty element is false (`Utility.evaluateCondition`).
        return focus.boolean(focus.simple(value)) if source.is_condition else value

    return xpath


def _reader(declared: DeclaredValue) -> Callable[[Element], Value]:
    """A part is a node, whatever its type. A variable of any numeric type is a double (`RVariableImpl.initMembers`)."""
    kind = declared.shape.type
    if declared.is_part or declared.is_element or not isinstance(kind, SimpleType):
        return lambda holder: [holder]
    if kind.primitive in NUMERIC:
        return lambda holder: parse_double(text_of(holder))
    return (lambda holder: text_of(holder).strip() == "true") if kind.primitive == "boolean" else text_of


class _JxpathParser:
    def __init__(self, source: XPathSource) -> None:
        self._source = source
        self._rest = [_END, *reversed(source.tokens)]

    def expression(self, level: int = 0) -> Evaluate:
        if level == len(_OPERATORS):
            return self._unary()
        left = self.expression(level + 1)
        while symbol := self._take(*_OPERATORS[level]):
            left = _operation(symbol, left, self.expression(level + 1))
        return left

    def expect(self, text: str) -> None:
        if self._rest[-1].text != text:
            raise etree.XPathSyntaxError(f"'{self._rest[-1].text}' is not expected")
        self._rest.pop()

    def _take(self, *texts: str) -> str | None:
        return self._rest.pop().text if self._rest[-1].text in texts else None

    def _unary(self) -> Evaluate:
        if self._take("-"):
            operand = self._unary()
            return lambda focus: -focus.operand(operand(focus))
        paths = [self._path()]
        while self._take("|"):
            paths.append(self._path())
        if len(paths) == 1:
            return paths[0]
        return lambda focus: distinct([node for path in paths for node in _nodes(path(focus))])

    def _path(self) -> Evaluate:
        token = self._rest[-1]
        steps: list[Step] = []
        if token.kind in ("string", "number", "variable", "function") or token.text == "(":
            start = self._filter()
        elif token.text in ("/", "//"):
            start = _root
        else:
            start, steps = _context, [self._step()]
        while separator := self._take("/", "//"):
            if separator == "//":
                steps.append(compile_step("descendant-or-self", "node()", (), {}))
            steps.append(self._step())

        def path(focus: Focus) -> Value:
            nodes = _nodes(start(focus))
            for step in steps:
                nodes = step(focus, nodes)
            return nodes

        return path if steps else start

    def _filter(self) -> Evaluate:
        primary, predicates = self._primary(), self._predicates()
        return (lambda focus: filtered(focus, _nodes(primary(focus)), predicates)) if predicates else primary

    def _primary(self) -> Evaluate:
        kind, text = self._rest.pop()
        if kind == "function":
            return self._call(text)
        if kind == "variable":
            if (name := text[1:]) not in self._source.variables:
                raise etree.XPathSyntaxError(f"there is no variable {text}")
            return lambda focus: focus.variables[name]
        if text == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        constant: Value = float(text) if kind == "number" else text[1:-1]
        return lambda focus: constant

    def _call(self, prefixed: str) -> Evaluate:
        self.expect("(")
        arguments: list[Evaluate] = []
        while not self._take(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.expression())
        if prefixed in FUNCTIONS:
            least, most, core = FUNCTIONS[prefixed]
            arguments = arguments or [_context] * (prefixed in OF_CONTEXT)
            if not least <= len(arguments) <= most:
                raise etree.XPathSyntaxError(f"{prefixed}() does not take {len(arguments)} arguments")
            return lambda focus: core(focus, *(each(focus) for each in arguments))
        prefix, _, name = prefixed.rpartition(":")
        if (function := self._source.function(self._source.prefixes.get(prefix, ""), name)) is None:
            raise etree.XPathSyntaxError(f"there is no function {prefixed}()")
        if name == "doXslTransform":
            arguments[3::2] = map(_as_parameter, arguments[3::2])
        return lambda focus: function(None, *(each(focus) for each in arguments))

    def _step(self) -> Step:
        if dots := self._take(".", ".."):
            return compile_step("self" if dots == "." else "parent", "node()", self._predicates(), {})
        axis = "attribute" if self._take("@") else "child"
        if self._rest[-1].kind == "axis":
            axis = self._rest.pop().text
            self.expect("::")
        kind, test = self._rest[-1]
        if kind not in ("name", "node-type"):
            raise etree.XPathSyntaxError(f"'{test}' is not expected")
        self._rest.pop()
        if kind == "node-type":
            self.expect("(")
            self.expect(")")
            test += "()"
        return compile_step(axis, test, self._predicates(), self._source.prefixes)

    def _predicates(self) -> list[Evaluate]:
        predicates = []
        while self._take("["):
            predicates.append(self.expression())
            self.expect("]")
        return predicates


def _operation(symbol: str, left: Evaluate, right: Evaluate) -> Evaluate:
    if symbol == "or":
        return lambda focus: focus.boolean(left(focus)) or focus.boolean(right(focus))
    if symbol == "and":
        return lambda focus: focus.boolean(left(focus)) and focus.boolean(right(focus))
    if symbol in ("=", "!="):  # `!=` is just the opposite of `=`, also for no node or several
        return lambda focus: focus.equal(left(focus), right(focus)) == (symbol == "=")
    apply = ON_NUMBERS[symbol]
    return lambda focus: apply(focus.operand(left(focus)), focus.operand(right(focus)))


def _as_parameter(argument: Evaluate) -> Evaluate:
    return lambda focus: focus.parameter(argument(focus))


def _nodes(value: Value) -> list[Any]:
    return value if isinstance(value, list) else []


def _context(focus: Focus) -> Value:
    return [focus.node]


def _root(focus: Focus) -> Value:
    """The root of a path is the value's own element, since JXPath is handed no document."""
    return [focus.node.getroottree().getroot()] if isinstance(focus.node, Element) else []
