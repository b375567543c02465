"""What the readers of one test share. Every expression that they make is noted, so that its names can be checked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from tassa.adapters.protocol import Shape
from tassa.bpel.composition import Composition
from tassa.errors import suggest
from tassa.project.expressions import Expression
from tassa.project.nodes import Node
from tassa.project.payloads import Pattern, Payload
from tassa.project.targets import Targets
from tassa.project.values import Value
from tassa.project.xpaths import XPath


@dataclass(frozen=True)
class Reading:
    composition: Composition
    targets: Targets
    prefixes: Mapping[str, str]
    requirements: Mapping[str, Node]
    tests: Collection[str] = ()
    expressions: list[Expression] = field(default_factory=list)

    def fresh(self) -> "Reading":
        return replace(self, expressions=[])

    def expression(self, node: Node) -> Expression:
        """Of an `assert`, an `if` or an operation's conditions."""
        self.expressions.append(Expression(node.text(), node.place))
        self.expressions[-1].check_condition()
        return self.expressions[-1]

    def value(self, node: Node) -> Value:
        value = Value(node)
        self.expressions.extend(value.expressions)
        return value

    def time(self, node: Node) -> Value:
        if "${" not in node.text():
            node.seconds()
        return self.value(node)

    def payload(self, shape: Shape, body: Node, headers: Node | None = None) -> Payload:
        return Payload(shape, self.value(body), headers and self.value(headers))

    def pattern(self, shape: Shape, node: Node | None, *, headers: bool = False) -> Pattern | None:
        if node and (node.value is None or (headers and node.value in ("", []))):
            raise node.error(f"'{node.key}' is empty; indent its fields under it, or remove it")
        return Pattern(shape, self.value(node), headers=headers) if node and node.value != {} else None

    def xpaths(self, node: Node | None) -> tuple[XPath, ...]:
        if node and node.value == []:
            raise node.error(f"'{node.key}' is empty, and would always hold; give an expression, or remove it")
        xpaths = tuple(
            XPath(each, self.prefixes, self.targets.element_names) for each in (node.one_or_more() if node else ())
        )
        for xpath in xpaths:
            xpath.check_condition()
        self.expressions.extend(each for xpath in xpaths for each in xpath.expressions)
        return xpaths

    def covers(self, node: Node | None) -> tuple[str, ...]:
        for each in node.one_or_more() if node else ():
            if each.text() not in self.requirements:
                raise each.error(f"unknown requirement '{each.text()}'; {suggest(each.text(), self.requirements)}")
        return tuple(each.text() for each in node.one_or_more()) if node else ()
