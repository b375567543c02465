"""What went back and forth in a step, as later expressions read it."""

from functools import cached_property

from lxml import etree

from tassa.adapters.protocol import Shape
from tassa.adapters.soap.envelopes import SOAP_11, write_envelope
from tassa.adapters.soap.faults import write_fault
from tassa.adapters.soap.operations import SoapOperation
from tassa.contracts.fields import Data
from tassa.contracts.messages import Accepted, Fault, Message, Outcome
from tassa.engines.protocol import Exchange
from tassa.errors import InputError
from tassa.project.expressions import Fields, field_of
from tassa.project.operators import Absent
from tassa.project.targets import Target
from tassa.xml.nodes import detached, local_name
from tassa.xml.parser import Element, parse_message


class View(Fields):
    """One message of an operation. A field that its contract does not have is looked for in `otherwise`."""

    def __init__(
        self, label: str, target: Target, outcome: Message | Fault, is_request: bool, otherwise: "View | None" = None
    ) -> None:
        self.label = label
        self.target = target
        self.outcome = outcome
        self.is_request = is_request
        self.otherwise = otherwise
        operation = target.operation
        self.message = outcome.data if isinstance(outcome, Fault) else outcome
        self.shape: Shape | None = operation.request if is_request else operation.reply
        if isinstance(outcome, Fault):
            self.shape = operation.fault(outcome.name)[1]

    def field(self, name: str) -> Data:
        try:
            return field_of(self.whole(), name, self.label)
        except Absent:
            if name == "headers" and self.message:
                return (self.shape or self.target.operation.request).header_data(self.message, typed=True)
            if self.otherwise and not self._may_have(name):
                return self.otherwise.field(name)
            raise

    def whole(self) -> Data:
        return self._data

    @cached_property
    def body(self) -> Element:
        """The SOAP Body, within its envelope, as it is on the wire. For another protocol, a Body around its parts."""
        operation, outcome = self.target.operation, self.outcome
        if isinstance(operation, SoapOperation):
            headers: list[Element] = []
            if isinstance(outcome, Fault):
                content = write_fault(SOAP_11, outcome, outcome.name in operation.faults)
            else:
                headers, content = (operation.input if self.is_request else operation.output or operation.input).write(
                    outcome
                )
            return parse_message(write_envelope(SOAP_11, headers, content))[-1]
        parts = [detached(part) for part in self.message.parts.values()] if self.message else []
        if len(parts) == 1 and parts[0].tag == "body":
            return parts[0]
        body = etree.Element("Body")
        body.extend(parts)
        return body

    @cached_property
    def _data(self) -> Data:
        return self.shape.data(self.message, typed=True) if self.shape and self.message else {}

    def _may_have(self, name: str) -> bool:
        try:
            if self.shape:
                self.shape.check({name: []})
        except InputError:
            return False
        return True


class Record(Fields):
    """A call or an await. `request` is what the operation was given, and `outcome` what it answered, by `at`."""

    __slots__ = ("_views", "at", "awaited", "exchange", "instance", "name", "outcome", "request", "started", "target")

    def __init__(self, name: str, target: Target, started: float, *, awaited: bool = False) -> None:
        self.name = name
        self.target = target
        self.started = self.at = started
        self.awaited = awaited
        self.request: Message | None = None
        self.outcome: Outcome | None = None
        self.exchange: Exchange | None = None
        self.instance: int | None = None
        self._views: dict[bool, View] = {}

    @property
    def elapsed(self) -> float:
        return max(self.at - self.started, 0.0)

    @property
    def arrived(self) -> Outcome | None:
        """What the step waited for."""
        return self.request if self.awaited else self.outcome

    @property
    def about(self) -> int | None:
        """The instance that took the call, or that sent what was awaited."""
        return self.exchange.instance if self.exchange else self.instance

    def received(self) -> View:
        """After a one-way call there is only what was sent."""
        return self._view(self.awaited or isinstance(self.outcome, Accepted))

    def field(self, name: str) -> Data:
        if name == "request":
            return self._view(not (self.awaited and isinstance(self.outcome, Message)))
        try:
            return self.received().field(name)
        except Absent:
            if name == "fault":
                return local_name(self.outcome.name) if isinstance(self.outcome, Fault) else None
            if name == "elapsed_ms":
                return round(self.elapsed * 1000)
            raise

    def whole(self) -> Data:
        return self.received().whole()

    def response_text(self) -> str | None:
        outcome = self.outcome
        if isinstance(outcome, Fault):
            return f"fault {local_name(outcome.name)}: {outcome.data.as_text() if outcome.data else outcome.reason}"
        return outcome.as_text() if isinstance(outcome, Message) else None

    def _view(self, is_request: bool) -> View:
        if is_request not in self._views:
            outcome = self.request if is_request else self.outcome
            if not isinstance(outcome, Message | Fault):
                raise Absent(f"nothing arrived in the step {self.name}")
            label = f"the {'request' if is_request else 'answer'} of {self.name}"
            otherwise = None if is_request or isinstance(outcome, Fault) else self._view(True)
            self._views[is_request] = View(label, self.target, outcome, is_request, otherwise)
        return self._views[is_request]
