"""A test while it is being edited: between the entry in the YAML, the page's inputs, and what the browser sends back.

A key that the page has no input for, or whose value an input would change, travels along in `kept`.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tassa.contracts.fields import Data
from tassa.errors import InputError
from tassa_platform.portal import message_forms
from tassa_platform.portal.jobs.fields import Field
from tassa_platform.portal.jobs.survey import Operation
from tassa_platform.portal.jobs.trials import Trial

Posted = Mapping[str, str]
Operations = Mapping[str, Operation]

TEST_LINES = ("template", "known_defect")
CALL_LINES = ("expect_fault", "within", "expect_timeout")


@dataclass
class MessageDraft:
    """`value` is a mapping while the message is shown as a form, and text while it is shown as XML."""

    fields: Sequence[Field]
    value: dict[str, Data] | str

    @classmethod
    def blank(cls, fields: Sequence[Field]) -> "MessageDraft":
        return cls(fields, {} if fields else "")

    @classmethod
    def taken_from(cls, step: dict[str, Data], key: str, fields: Sequence[Field]) -> "MessageDraft | None":
        """None leaves the message in the step, as one that cannot be edited here."""
        if key not in step:
            return cls.blank(fields)
        value = step[key]
        editable = value and (isinstance(value, str) or message_forms.fits(fields, value))
        return cls(fields, step.pop(key)) if editable else None

    @classmethod
    def read(cls, posted: Posted, name: str, fields: Sequence[Field]) -> "MessageDraft | None":
        match posted.get(f"{name}:as"):
            case "form":
                return cls(fields, message_forms.read(fields, posted, name))
            case "text":
                return cls(fields, typed_text(posted, name))
        return None

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    def switch(self, convert: Callable[[Data], Data]) -> None:
        """From the form to XML, or back."""
        converted = convert(self.value) if self.value or not self.is_text else {}
        if self.is_text and not message_forms.fits(self.fields, converted):
            raise InputError("the form cannot hold all of this message, so it stays XML")
        self.value = converted


@dataclass
class StepDraft:
    """`kind` is `call`, `assert` for one on a variable, or `other`. `lines` are the keys that are edited as text."""

    kind: str
    lines: dict[str, str] = field(default_factory=dict)
    messages: dict[str, MessageDraft] = field(default_factory=dict)
    kept: dict[str, Data] = field(default_factory=dict)
    operation: Operation | None = None
    trial: Trial | None = None

    @classmethod
    def of(cls, value: Mapping[str, Data], operations: Operations) -> "StepDraft":
        kept = dict(value)
        if operation := operations.get(kept.get("call", "")):
            lines = _take_lines(kept, ("call", *CALL_LINES)) | _take_xpaths(kept)
            messages = {key: MessageDraft.taken_from(kept, key, fields) for key, fields in _messages(operation)}
            return cls("call", lines, {key: each for key, each in messages.items() if each}, kept, operation)
        if isinstance(subject := kept.get("assert"), dict) and "variable" in subject:
            subject = dict(subject)
            lines = _take_lines(subject, ("variable",)) | _take_xpaths(subject)
            if isinstance(subject.get("expect"), str) and subject["expect"]:
                lines["expect"] = subject.pop("expect")
            if not subject:
                return cls("assert", lines, kept={key: each for key, each in kept.items() if key != "assert"})
        return cls("other", kept=kept)

    @classmethod
    def read(cls, posted: Posted, name: str, operations: Operations) -> "StepDraft":
        kind, kept = posted[f"{name}.kind"], _kept(posted, f"{name}.kept")
        if kind == "assert":
            return cls(kind, _read_lines(posted, name, ("variable", "xpath", "expect")), kept=kept)
        if kind == "call" and (operation := operations.get(posted.get(f"{name}.call", ""))):
            lines = _read_lines(posted, name, ("call", *CALL_LINES, "xpath"))
            messages = {key: MessageDraft.read(posted, f"{name}.{key}", fields) for key, fields in _messages(operation)}
            return cls(kind, lines, {key: each for key, each in messages.items() if each}, kept, operation)
        return cls("other", kept=kept)

    def value(self) -> dict[str, Data]:
        given: dict[str, Data] = {key: self.lines[key] for key in ("call",) if key in self.lines}
        given |= {key: message.value for key, message in self.messages.items()} | self.lines
        xpaths = [line.strip() for line in self.lines.get("xpath", "").split("\n") if line.strip()]
        given["xpath"] = xpaths[0] if len(xpaths) == 1 else xpaths
        given = {key: each for key, each in given.items() if each}
        return ({"assert": given} if self.kind == "assert" else given) | self.kept


@dataclass
class TestDraft:
    __test__ = False  # not one of pytest's

    lines: dict[str, str]
    steps: list[StepDraft]
    kept: dict[str, Data]

    @classmethod
    def of(cls, value: Mapping[str, Data], operations: Operations) -> "TestDraft":
        kept = dict(value)
        steps = [StepDraft.of(step, operations) for step in kept.pop("steps", None) or ()]
        return cls(_take_lines(kept, TEST_LINES), steps, kept)

    @classmethod
    def read(cls, posted: Posted, operations: Operations) -> "TestDraft":
        steps: list[StepDraft] = []
        while f"s{len(steps)}.kind" in posted:
            steps.append(StepDraft.read(posted, f"s{len(steps)}", operations))
        return cls(_read_lines(posted, "test", TEST_LINES), steps, _kept(posted, "test.kept"))

    def value(self) -> dict[str, Data]:
        given = self.lines | {"steps": [step.value() for step in self.steps]}
        return {key: each for key, each in given.items() if each} | self.kept


def typed_text(posted: Posted, name: str) -> str:
    """A browser sends every line end as CRLF. Text that is only white space counts as none."""
    text = posted.get(name, "").replace("\r\n", "\n")
    return text if text.strip() else ""


def _messages(operation: Operation) -> Iterator[tuple[str, Sequence[Field]]]:
    yield "with", operation.request
    if operation.reply is not None:
        yield "expect", operation.reply


def _is_line(value: Data) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value.strip())


def _take_lines(source: dict[str, Data], keys: Sequence[str]) -> dict[str, str]:
    return {key: source.pop(key) for key in keys if _is_line(source.get(key))}


def _take_xpaths(source: dict[str, Data]) -> dict[str, str]:
    xpaths = source["xpath"] if isinstance(source.get("xpath"), list) else [source.get("xpath")]
    if not all(map(_is_line, xpaths)):
        return {}
    del source["xpath"]
    return {"xpath": "\n".join(xpaths)}


def _read_lines(posted: Posted, name: str, keys: Sequence[str]) -> dict[str, str]:
    return {key: typed_text(posted, f"{name}.{key}") for key in keys}


def _kept(posted: Posted, name: str) -> dict[str, Data]:
    try:
        kept = json.loads(posted.get(name) or "{}")
    except (ValueError, RecursionError):
        kept = None
    if not isinstance(kept, dict):
        raise InputError("the form is damaged; load the page again")
    return kept
