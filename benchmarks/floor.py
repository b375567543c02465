"""The loan approval's copies and XPaths, straight in lxml: no engine, mocks, messages, trace or report."""

import copy
import time
from collections.abc import Callable
from typing import Any

from lxml import etree

from benchmarks.commands import Broken
from benchmarks.workloads import applications
from tassa.xml.parser import Element

_NAMESPACE = "urn:example:loan"


def _xpath(text: str) -> Callable[..., Any]:
    return etree.XPath(text, namespaces={"l": _NAMESPACE}, regexp=False, smart_strings=False)


def _element(root: str, /, **fields: str) -> Element:
    content = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    return etree.fromstring(f'<{root} xmlns="{_NAMESPACE}">{content}</{root}>')


_NAME, _AMOUNT, _RATE = _xpath("l:name"), _xpath("l:amount"), _xpath("l:rate")
_IS_CHEAP = _xpath("l:level = 'low' and $application/l:amount < 10000")
_IS_ACCEPTED = _xpath("l:accept = 'true'")
_ENQUIRY, _PROPOSAL = _element("enquiry", name="", amount=""), _element("proposal", amount="", rate="")
_GRANTED, _REFUSED = (_element("decision", granted=each, rate="") for each in ("true", "false"))


def _decide(application: Element, risk: Element, approval: Element) -> Element:
    enquiry = copy.copy(_ENQUIRY)
    _NAME(enquiry)[0].text = _NAME(application)[0].text
    _AMOUNT(enquiry)[0].text = _AMOUNT(application)[0].text
    rate = "3.5" if _IS_CHEAP(risk, application=application) else "7.9"
    proposal = copy.copy(_PROPOSAL)
    _AMOUNT(proposal)[0].text = _AMOUNT(application)[0].text
    _RATE(proposal)[0].text = rate
    decision = copy.copy(_GRANTED if _IS_ACCEPTED(approval) else _REFUSED)
    _RATE(decision)[0].text = rate
    return decision


def floor_seconds(cases: int) -> float:
    """For one case, as the mean of so many. Its three messages are parsed before the clock starts."""
    rows = list(applications(min(cases, 100)))
    messages = [
        (
            _element("application", name=row.name, amount=row.amount),
            _element("risk", level=row.risk),
            _element("approval", accept=row.accept),
        )
        for row in rows
    ]
    if [[field.text for field in _decide(*each)] for each in messages] != [[row.accept, row.rate] for row in rows]:
        raise Broken("the floor does not decide as the data table expects")
    messages *= cases // len(messages)
    started = time.perf_counter()
    for each in messages:
        _decide(*each)
    return (time.perf_counter() - started) / len(messages)
