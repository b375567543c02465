"""XPath 2.0 through elementpath, behind the calling convention of lxml's compiled XPath."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import elementpath
from elementpath import datatypes
from lxml import etree

from tassa.bpel.extensions import Extensions
from tassa.bpel.functions.caller import current_caller
from tassa.bpel.functions.support import XPATH_2_FUNCTIONS, prefixed_calls
from tassa.bpel.functions.table import bound_functions
from tassa.contracts.xsd.builtins import INTEGERS
from tassa.engines.embedded.xpath.numeric_arguments import LENIENT, REFUSED, cast_numeric_arguments
from tassa.engines.embedded.xpath.plain_paths import PlainPath, without_plain_paths
from tassa.engines.embedded.xpath.rewriting import reads_context
from tassa.engines.embedded.xpath.saxon_operators import single, use_saxon_operators
from tassa.xml.nodes import XSD
from tassa.xml.tokens import Token
from tassa.xml.values import CODE_POINT_ORDER, Value, as_string

_WHOLE_NUMBERS = ("int", "short", "byte", "long", "integer", "unsignedInt", "unsignedShort", "unsignedByte")
_TYPED: dict[str | None, Callable[[Any], Any]] = {
    "dateTime": datatypes.DateTime10.fromstring,
    "date": datatypes.Date10.fromstring,
    "time": datatypes.Time.fromstring,
    "duration": datatypes.Duration.fromstring,
    "decimal": Decimal,
    **dict.fromkeys(_WHOLE_NUMBERS, int),
}
_TYPED_TEXT = _TYPED | {
    **dict.fromkeys(INTEGERS, int),
    "double": float,
    "float": single,
    "boolean": lambda text: text in ("true", "1"),
}
_NUMBERS = {*INTEGERS, "decimal", "double", "float"}
_NO_TREE = etree.Element("none")
_ERRORS = (elementpath.ElementPathError, ValueError, TypeError, ArithmeticError, RecursionError, AssertionError)


def compile_xpath_2(
    tokens: Sequence[Token],
    prefixes: Mapping[str, str],
    types: Mapping[str, str | None],
    extensions: Extensions,
    *,
    orders_text: bool = False,
    as_saxon: bool = False,
    is_condition: bool = False,
) -> Callable[..., Value]:
    """Compile an expression. `types` names the XSD type of each variable that has a simple value.

    With `orders_text`, `<` and its kin compare two nodes as text, as XPath 2.0 says and elementpath does not.
    With `as_saxon`, each simple value comes as text, and a number in the result is written as XPath 2.0 writes it.
    """
    nodes = {name for name, builtin in types.items() if builtin is None and as_saxon}
    tokens, paths = without_plain_paths(tokens, nodes, {name for name in types if types[name] in _NUMBERS})
    text, named = " ".join(each.text for each in tokens), {each.text[1:] for each in tokens if each.kind == "variable"}
    selectors = {name: _selector(path, prefixes) for name, path in paths.items()}
    needs_tree = not as_saxon or bool(named & nodes) or reads_context(tokens) or not paths
    parser = elementpath.XPath2Parser(
        {"xs": XSD, "fn": XPATH_2_FUNCTIONS, **prefixes}, default_collation=CODE_POINT_ORDER
    )
    try:
        for prefixed, namespace, name in dict.fromkeys(prefixed_calls(text, prefixes)):
            if function := bound_functions(extensions).get((namespace or "", name)):
                added = parser.external_function(_adapted(function), name, prefixed.partition(":")[0])
                # With no types, elementpath refuses an argument of several nodes.
                added.sequence_types = ("item()*",) * (text.count(",") + 2)
        tree = parser.parse(text)
    except _ERRORS as error:
        raise etree.XPathSyntaxError(_told(error)) from None
    cast_numeric_arguments(tree, REFUSED | LENIENT if as_saxon else REFUSED)
    if as_saxon:
        use_saxon_operators(tree)
    readers = _TYPED_TEXT if as_saxon else _TYPED
    for comparison in tree.iter("<", "<=", ">", ">=") if orders_text else ():
        comparison.iter_comparison_data = functools.partial(_as_text, comparison.iter_comparison_data)  # type: ignore[method-assign]

    def evaluate(context: Any, **variables: Any) -> Value:
        try:
            typed = {
                name: readers[types[name]](value) if types[name] in readers and value != [] else value
                for name, value in variables.items()
                if name in named
            }
        except (ValueError, ArithmeticError) as error:
            raise etree.XPathEvalError(f"[err:FORG0001] a variable's value is not of its type: {error}") from None
        # A path from a variable with no value is left out, since the expression may never come to it.
        typed |= {name: found for name, select in selectors.items() if (found := select(variables)) is not None}
        context = context if needs_tree else _NO_TREE
        try:
            now = current_caller.get().now.astimezone(datatypes.Timezone(timedelta(0)))  # UTC would be written by name
            dynamic = elementpath.XPathContext(context.getroottree(), item=context, variables=typed, current_dt=now)
            items = list(tree.select(dynamic))
            return _as_ode_takes(items, tree, is_condition) if as_saxon else _as_xpath_1(items, tree.string_value)
        except _ERRORS as error:
            raise etree.XPathEvalError(_told(error)) from None

    return evaluate


def _selector(path: PlainPath, prefixes: Mapping[str, str]) -> Callable[[Mapping[str, Any]], Any]:
    xpath = etree.XPath(path.text, namespaces=dict(prefixes), smart_strings=False)

    def select(variables: Mapping[str, Any]) -> Any:
        if not variables.keys() >= {path.variable, *path.numbers}:
            return None
        root = variables[path.variable]
        numbers = {name: float(variables[name] or "nan") for name in path.numbers}
        found: Any = xpath(root, **{path.variable: root}, **numbers)
        if isinstance(found, float):
            return int(found)
        return [elementpath.TextNode(each) if isinstance(each, str) else _wrapped(each) for each in found]

    return select


def _told(error: Exception) -> str:
    # elementpath checks some arguments, such as that of round(), by `assert` alone.
    return "[err:XPTY0004] an argument has the wrong type" if isinstance(error, AssertionError) else str(error)


def _as_text(pairs: Callable[[Any], Iterator[tuple[Any, Any]]], context: Any) -> Iterator[tuple[Any, ...]]:
    for pair in pairs(context):
        yield tuple(map(str, pair)) if all(isinstance(each, datatypes.UntypedAtomic) for each in pair) else pair


def _adapted(function: Callable[..., Value]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        if current_caller.get(None) is None:  # the parser tries each expression out
            raise elementpath.MissingContextError("no instance is running")
        listed = (argument if isinstance(argument, list) else [argument] for argument in arguments)
        result = function(None, *map(functools.partial(_as_xpath_1, as_text=str), listed))
        return list(map(_wrapped, result)) if isinstance(result, list) else result

    return call


def _as_ode_takes(items: list[Any], tree: elementpath.XPathToken, is_condition: bool) -> Value:
    """The result as `XPath20ExpressionRuntime` has it: nodes, or else the text of the first item."""
    if is_condition:
        return tree.boolean_value(items)
    if all(isinstance(each, elementpath.XPathNode) for each in items):
        return _as_xpath_1(items, tree.string_value)
    value, text = _as_xpath_1(items[:1], tree.string_value), tree.string_value(items[0])
    return value if isinstance(value, bool | float) and as_string(value) == text else text


def _as_xpath_1(items: list[Any], as_text: Callable[[Any], str]) -> Value:
    if len(items) == 1 and not isinstance(items[0], elementpath.XPathNode):
        return items[0] if isinstance(items[0], bool | float) else _atomic(items[0], as_text)
    return [_node(item, as_text) for item in items]


def _atomic(item: Any, as_text: Callable[[Any], str]) -> Value:
    exact = isinstance(item, int | Decimal) and Decimal(repr(float(item))) == item
    return float(item) if exact else as_text(item)


def _node(item: Any, as_text: Callable[[Any], str]) -> Any:
    if isinstance(item, elementpath.ElementNode):
        return item.value
    return item.string_value if isinstance(item, elementpath.XPathNode) else as_text(item)


def _wrapped(node: Any) -> Any:
    return node if isinstance(node, str) else elementpath.get_node_tree(node, fragment=True)
