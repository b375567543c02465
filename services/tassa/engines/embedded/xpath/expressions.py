"""Evaluates expressions and queries: with libxml2, or with elementpath where one needs XPath 2.0."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeAlias

from lxml import etree
from msgspec.structs import replace

from tassa.bpel.extensions import Extensions
from tassa.bpel.functions.caller import Function, current_caller
from tassa.bpel.functions.support import XPATH_1_FUNCTIONS, XPATH_2_FUNCTIONS, prefixed_calls, unsupported_in
from tassa.bpel.functions.table import bound_functions
from tassa.bpel.gaps import Gap
from tassa.bpel.model.declarations import WHOLE, BpelExpression
from tassa.bpel.model.thrown import EvaluationFault, ProcessFault, standard_fault
from tassa.bpel.namespaces import XPATH_2, XQUERY_1
from tassa.bpel.reading.upgrade_xpath import with_calls
from tassa.bpel.xpath_processor import XPathSource
from tassa.engines.embedded.runtime.beside_message import BesideMessage
from tassa.engines.embedded.runtime.frames import ScopeFrame
from tassa.engines.embedded.runtime.program import Program
from tassa.engines.embedded.xpath.initialised import is_unwritten_element
from tassa.engines.embedded.xpath.java_values import (
    as_java_reads,
    compares_with_boolean,
    counts_simple_value,
    orders_nodes,
    without_variable_predicates,
)
from tassa.engines.embedded.xpath.rewriting import EXACT_STRING, reads_context, significant, with_exact_strings
from tassa.engines.embedded.xpath.saxon_variables import is_same_in_xpath_1, saxon_reader
from tassa.engines.embedded.xpath.variables import XPathVariable, as_position, binding_for, declared_value, find_binding
from tassa.errors import ToolError
from tassa.xml.nodes import XSD, prefixes_at, qname, resolve, text_of
from tassa.xml.parser import Element
from tassa.xml.tokens import Token
from tassa.xml.values import Value, as_boolean, as_string

#: Takes the context node, then the variables by keyword.
XPath: TypeAlias = Callable[..., Any]

_EXACT_PREFIX, _, _EXACT_NAME = EXACT_STRING.partition(":")
_OURS = "urn:tassa:xpath"
_NO_CONTEXT = etree.Element("none")
# libxml2's message for an operand of the wrong type, and XPath 2.0's codes for wrong types, casts and arithmetic.
_DYNAMIC_ERROR = re.compile(r"^Invalid type|\[(\w+:)?(XPTY|XPDY0050|FORG|FOAR0001|FOCA0002|FOER)")
_XQUERY_VARIABLE = re.compile(r"\$[^\W\d][\w.-]*(?::[\w.-]+)?")
_TEMPORAL = ("date", "dateTime", "time", "duration")


class CompiledExpression:
    """An expression or a query. It is compiled on first use, since a bad expression matters only where it is reached.

    A `query` has a context node. A `target` must give nodes that can be written to.
    """

    def __init__(
        self,
        expression: BpelExpression,
        program: Program,
        *,
        query: bool = False,
        target: bool = False,
        condition: bool = False,
    ) -> None:
        self.expression = expression
        self._program = program
        self._extensions = program.dialect.extensions
        self._query = query
        self._target = target
        self._condition = condition
        self._orders_text = expression.language == XPATH_2 and program.behaviour.text_comparison
        self._as_saxon = expression.language == XPATH_2 and program.behaviour.typed_xpath_2 and not target
        self._xpath: XPath | None = None
        self._bound: list[tuple[str, XPathVariable, Callable[[Element], Any] | None]] = []
        self._provided: dict[str, Function] = {}
        self._calls_functions = False

    def evaluate(self, frame: ScopeFrame, context: Element | None = None) -> Value:
        xpath = self._xpath or self._compile()
        arguments: dict[str, Any] = {}
        for name, provide in self._provided.items():
            arguments[name] = provide(_Caller(frame, self.expression))
        unwritten = None
        for name, binding, convert in self._bound:
            value = frame.slots[binding.variable].parts.get(binding.part)
            if value is None:
                # XPath may never look at it, as in `$known or $unwritten`.
                unwritten = unwritten or binding
            elif convert:
                arguments[name] = convert(value)
            else:
                arguments[name] = value
                if context is None:  # lxml copies a result node that lies in another document than the context
                    context = value
        reset = current_caller.set(_Caller(frame, self.expression)) if self._calls_functions else None
        try:
            result: Value = xpath(_NO_CONTEXT if context is None else context, **arguments)
        except etree.XPathError as error:
            if unwritten:
                raise frame.slots[unwritten.variable].uninitialized(unwritten.part) from None
            raise self._failure(error) from None
        finally:
            if reset:
                current_caller.reset(reset)
        return result

    def _compile(self) -> XPath:
        expression = self.expression
        prefixes = prefixes_at(expression.element)
        if missing := unsupported_in(expression, self._program.dialect):
            raise Gap(missing, expression.place).error()
        if expression.language == XQUERY_1:
            self._xpath = self._as_xquery()
            return self._xpath
        is_checked = self._program.checks_variable_data and not self._target
        text = with_calls(expression.text, expression.element) if is_checked else expression.text
        written = significant(text)
        if own := self._with_own_processor(written, prefixes):
            self._xpath = own
            return own
        if self._program.behaviour.no_variable_predicates and expression.language != XPATH_2:
            written = without_variable_predicates(written)
        tokens = self._bind(written)
        if not tokens:
            raise self._fault("it is empty")
        called = {namespace for _, namespace, _ in prefixed_calls(text, prefixes)}
        self._calls_functions = bool(called)
        try:
            xpath = self._as_xpath_1(tokens, prefixes, called)
        except etree.XPathError as error:
            if not (expression.language == XPATH_2 or self._program.behaviour.xpath_2_where_needed):
                remedy = "correct it, or declare XPath 2.0 or the dialect of the engine that runs it"
                raise self._error(f"it is not XPath 1.0 ({error}); {remedy}") from None
            xpath = self._as_xpath_2(tokens, prefixes)
            if not self._query and reads_context(tokens):
                xpath = _without_context(xpath)
        self._xpath = xpath
        return xpath

    def _with_own_processor(self, written: tuple[Token, ...], prefixes: dict[str, str]) -> XPath | None:
        """The expression as the dialect's processor compiles it, if there is one and it takes the expression."""
        program = self._program
        if program.behaviour.xpath_processor is None or self.expression.language == XPATH_2:
            return None
        tokens = self._bind(written)
        self._bound = [(name, binding, None) for name, binding, _ in self._bound]
        self._calls_functions = any(each.kind == "function" and each.text not in XPATH_1_FUNCTIONS for each in tokens)
        variables = {name: declared_value(binding, program.schemas) for name, binding, _ in self._bound}

        def function(namespace: str, name: str) -> Callable[..., Any] | None:
            known = bound_functions(self._extensions)
            return known.get((namespace, name)) or known.get(
                (program.behaviour.functions_in_any_namespace.get(name, ""), name)
            )

        try:
            source = XPathSource(tokens, prefixes, program.schemas, variables, function, self._condition)
            return program.behaviour.xpath_processor(source)
        except etree.XPathError:
            return None

    def _as_xquery(self) -> XPath:
        compile_xquery = self._program.behaviour.xquery_processor
        assert compile_xquery is not None
        if self._target:
            raise Gap("a <to> in XQuery", self.expression.place).error()
        self._calls_functions = True
        variables: dict[str, str | None] = {}
        for reference in dict.fromkeys(_XQUERY_VARIABLE.findall(self.expression.text)):
            if own := self._engine_variable(reference):
                self._provided[reference[1:]], variables[reference[1:]] = own, None
            elif binding := find_binding(reference, self.expression.variables, self._program.schemas):
                read = saxon_reader(binding) if self._program.behaviour.typed_xpath_2 else text_of
                self._bound.append((reference[1:], binding, read if binding.builtin else None))
                variables[reference[1:]] = binding.builtin
        return compile_xquery(self.expression, variables, self._query, self._condition)

    def _bind(self, tokens: tuple[Token, ...]) -> list[Token]:
        """Give each variable a plain name. A simple value that a path goes on from is passed as its node."""
        names: dict[XPathVariable, str] = {}
        renamed = []
        for token, following in zip(tokens, (*tokens[1:], None), strict=False):
            if token.kind == "variable" and (own := self._engine_variable(token.text)):
                renamed.append(Token("variable", f"$_engine{len(self._provided)}"))
                self._provided[f"_engine{len(self._provided)}"] = own
                continue
            known = self.expression.variables
            binding = find_binding(token.text, known, self._program.schemas) if token.kind == "variable" else None
            if binding and following and following.text in ("/", "//", "["):
                binding = replace(binding, builtin=None)
            elif binding and not self._as_saxon:
                binding = self._as_xpath_1_sees(binding, _is_position(renamed, following))
            renamed.append(Token("variable", f"${names.setdefault(binding, f'_{len(names)}')}") if binding else token)
        self._bound = [
            (name, binding, saxon_reader(binding) if self._as_saxon and binding.builtin else binding.convert)
            for binding, name in names.items()
        ]
        return renamed

    def _as_xpath_1_sees(self, binding: XPathVariable, is_position: bool) -> XPathVariable:
        behaviour = self._program.behaviour
        if is_position:
            return as_position(binding) if behaviour.wide_numbers_are_positions else binding
        return as_java_reads(binding) if behaviour.java_values and self.expression.language != XPATH_2 else binding

    @property
    def _booleans(self) -> set[str]:
        return {f"${name}" for name, binding, _ in self._bound if binding.builtin == "boolean"}

    @property
    def _simple(self) -> set[str]:
        return {f"${name}" for name, binding, _ in self._bound if binding.builtin}

    def _engine_variable(self, reference: str) -> Function | None:
        name = resolve(reference[1:], self.expression.element) if ":" in reference else None
        return self._extensions.variables.get(name or "")

    def _as_xpath_1(self, tokens: list[Token], prefixes: dict[str, str], called: set[str | None]) -> XPath:
        unprefixed = {token.text for token in tokens if token.kind == "function" and ":" not in token.text}
        if unknown := unprefixed - XPATH_1_FUNCTIONS:
            raise etree.XPathSyntaxError(f"there is no function {min(unknown)}()")
        if self._as_saxon and not is_same_in_xpath_1(tokens, [binding for _, binding, _ in self._bound]):
            raise etree.XPathSyntaxError("its values have the types of XPath 2.0")
        has_dates = self.expression.language == XPATH_2 and any(each.builtin in _TEMPORAL for _, each, _ in self._bound)
        if called & {XSD, XPATH_2_FUNCTIONS} or (has_dates and any(token.kind == "operator" for token in tokens)):
            raise etree.XPathSyntaxError("it uses the types or functions of XPath 2.0")
        if self.expression.language == XPATH_2 and not self._target and compares_with_boolean(tokens, self._booleans):
            raise etree.XPathSyntaxError("XPath 2.0 compares a node's value with a boolean, not whether it exists")
        if self.expression.language == XPATH_2 and counts_simple_value(tokens, self._simple):
            raise etree.XPathSyntaxError("XPath 1.0 counts and sums only nodes")
        if self._orders_text and not self._target and orders_nodes(tokens, (binding for _, binding, _ in self._bound)):
            raise etree.XPathSyntaxError("XPath 2.0 orders its values otherwise")
        text = with_exact_strings(tokens, [f"${name}" for name, binding, _ in self._bound if binding.is_number])
        xpath = _libxml2(text, tuple(prefixes.items()), self._extensions if called else None, self._target)
        if self._query or not reads_context(tokens):
            return xpath
        if not self._program.behaviour.allows_paths_without_variable:
            raise self._fault("it has a path that does not start at a variable")
        return _without_context(xpath)

    def _as_xpath_2(self, tokens: list[Token], prefixes: dict[str, str]) -> XPath:
        from tassa.engines.embedded.xpath.xpath2 import compile_xpath_2

        self._calls_functions = True
        types = dict.fromkeys(self._provided) | {name: binding.builtin for name, binding, _ in self._bound}
        try:
            return compile_xpath_2(
                tokens,
                prefixes,
                types,
                self._extensions,
                orders_text=self._orders_text,
                as_saxon=self._as_saxon,
                is_condition=self._condition,
            )
        except etree.XPathError as error:
            raise self._failure(error) from None

    def _failure(self, error: etree.XPathError) -> Exception:
        """A fault if the values are to blame, so that any XPath processor fails on them.

        Anything else is a limit of our processors, or a mistake for which an engine does not deploy the process.
        """
        return self._fault(str(error)) if _DYNAMIC_ERROR.search(str(error)) else self._error(str(error))

    def _error(self, problem: str) -> ToolError:
        named = (self.expression.variables.get(each.text[1:]) for each in significant(self.expression.text))
        whole = next((each for each in named if each and each.message_type), None)
        if whole and "Undefined variable" in problem:
            problem = f"${whole.name} is a whole message, which has no value in an expression; name a part of it"
        return ToolError(f"TASSA cannot evaluate '{self.expression.text}': {problem}", self.expression.place)

    def _fault(self, problem: str) -> ProcessFault:
        return EvaluationFault(f"cannot evaluate '{self.expression.text}': {problem}")


def _without_context(xpath: XPath) -> XPath:
    return lambda context, **arguments: xpath(_NO_CONTEXT, **arguments)


def _is_position(before: list[Token], following: Token | None) -> bool:
    return bool(following and following.text == "]" and before and before[-1].text == "[")


def compile_condition(expression: BpelExpression, program: Program) -> Callable[[ScopeFrame], bool]:
    evaluate = compile_value(expression, program, is_condition=True)
    return lambda frame: as_boolean(evaluate(frame))


def compile_value(
    expression: BpelExpression, program: Program, *, is_condition: bool = False
) -> Callable[[ScopeFrame], Value]:
    """The session's `watch` is shown a condition, and any value that compares, which may be a flag for a condition."""
    evaluate = CompiledExpression(expression, program, condition=is_condition).evaluate

    def watched(frame: ScopeFrame) -> Value:
        if watch := frame.instance.session.watch:
            watch(expression, frame)
        return evaluate(frame)

    return watched if is_condition or any(mark in expression.text for mark in "<=>") else evaluate


def compile_join(expression: BpelExpression, program: Program) -> Callable[[Mapping[str, bool]], bool]:
    """A join condition's variables are the statuses of the incoming links."""

    def evaluate(statuses: Mapping[str, bool]) -> bool:
        try:
            return as_boolean(_libxml2(expression.text, (), None, False)(_NO_CONTEXT, **statuses))
        except etree.XPathError as error:
            problem = f"cannot evaluate the join condition '{expression.text}': {error}"
            raise ToolError(problem, expression.place) from None

    return evaluate


def clock_of(frame: ScopeFrame) -> datetime:
    scheduler = frame.instance.scheduler
    return datetime.fromtimestamp(scheduler.epoch + scheduler.now, UTC)


@functools.lru_cache(maxsize=4096)
def _libxml2(text: str, prefixes: tuple[tuple[str, str], ...], extensions: Extensions | None, target: bool) -> XPath:
    functions: dict[Any, Any] = {}
    namespaces = dict(prefixes)
    if EXACT_STRING in text:
        functions[_OURS, _EXACT_NAME] = lambda context, value: as_string(value)
        namespaces[_EXACT_PREFIX] = _OURS
    if extensions:
        functions |= {key: each for key, each in bound_functions(extensions).items() if key[0] in namespaces.values()}
    # lxml registers every prefix again at each evaluation.
    used = {prefix: uri for prefix, uri in namespaces.items() if f"{prefix}:" in text}
    return etree.XPath(text, namespaces=used, extensions=functions or None, regexp=False, smart_strings=target)


class _Caller:
    def __init__(self, frame: ScopeFrame, expression: BpelExpression) -> None:
        self._frame = frame
        self._expression = expression
        self._program = frame.instance.program
        self.process = self._program.process
        self.place = expression.place
        self.instance = frame.instance.id
        self.properties = frame.instance.descriptor.properties
        self.fault = frame.fault

    @property
    def now(self) -> datetime:
        return clock_of(self._frame)

    @property
    def random(self) -> random.Random:
        scheduler = self._frame.instance.scheduler
        # Identifiers that reach live partners must differ from one run to the next.
        return random.SystemRandom() if scheduler.real_time else scheduler.random

    @property
    def case_data(self) -> dict[object, Any]:
        return self._frame.instance.session.case_data

    def qname(self, prefixed: str) -> str:
        if prefixed.startswith("{"):
            return prefixed
        prefix, _, local = prefixed.rpartition(":")
        return qname(self._expression.element.nsmap[prefix] if prefix else None, local)

    def variable(self, name: str, part: str | None, query: str | None, *, checked: bool = False) -> Value:
        variable = self._expression.variables[name]
        if variable.message_type and not part:
            part = variable.message_type.parts[0].name
        binding = binding_for(variable, part or WHOLE, self._program.schemas)
        value = self._frame.slots[variable].read(binding.part)
        if query:
            path = replace(self._expression, text=query)
            found = CompiledExpression(path, self._program, query=True).evaluate(self._frame, value)
            if checked and self._program.checks_variable_data and isinstance(found, list) and len(found) != 1:
                if not found and is_unwritten_element(self._frame, variable, binding.part, path):
                    return [etree.Element("unwritten")]
                problem = f"the path '{query}' in ${name} selects {len(found) or 'no'} nodes"
                raise standard_fault("selectionFailure", f"{problem}, and getVariableData must select one")
            return found
        return binding.convert(value) if binding.convert else [value]

    def message_property(self, name: str, property_name: str) -> Value:
        beside = BesideMessage(property_name, self.place, self._program.behaviour, self._program.schemas)
        return as_string(beside.read_variable(self._frame.slots[self._expression.variables[name]]))

    def variable_property(self, name: str, property_name: str) -> Value:
        variable, properties = self._expression.variables[name], self._program.properties
        if beside := properties.beside(property_name, variable.message_type, self.place):
            value = beside.read_variable(self._frame.slots[variable])
            return [value] if isinstance(value, Element) else value
        alias, part = properties.alias_for(property_name, variable, self._expression.place)
        found = properties.select(alias, self._frame.slots[variable].read(part))
        if self._expression.language == XPATH_2 and self._program.behaviour.typed_xpath_2:
            return as_string(found)
        return [found] if isinstance(found, Element) else found
