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


_ENQUIRY, _PROPOSAL = _element("enquiry", name="", amount=""), _element("proposal", amount="", rate="")
_GRANTED, _REFUSED = (_element("decision", granted=each, rate="") for each in ("true", "false"))

# The process's own expressions, but that a Python keyword has no room for a part's name.
_APPLICATION_NAME, _APPLICATION_AMOUNT = _xpath("$application/l:name"), _xpath("$application/l:amount")
_ENQUIRY_NAME, _ENQUIRY_AMOUNT = _xpath("$enquiry/l:name"), _xpath("$enquiry/l:amount")
_PROPOSAL_AMOUNT, _PROPOSAL_RATE = _xpath("$proposal/l:amount"), _xpath("$proposal/l:rate")
_DECISION_RATE = _xpath("$decision/l:rate")
_IS_CHEAP = _xpath("$risk/l:level = 'low' and $application/l:amount < 10000")
_IS_ACCEPTED = _xpath("$approval/l:accept = 'true'")


def _decide(application: Element, risk: Element, approval: Element) -> Element:
    enquiry = copy.copy(_ENQUIRY)
    _ENQUIRY_NAME(enquiry, enquiry=enquiry)[0].text = _APPLICATION_NAME(application, application=application)[0].text
    amount = _APPLICATION_AMOUNT(application, application=application)[0].text
    _ENQUIRY_AMOUNT(enquiry, enquiry=enquiry)[0].text = amount
    rate = "3.5" if _IS_CHEAP(risk, risk=risk, application=application) else "7.9"
    proposal = copy.copy(_PROPOSAL)
    amount = _APPLICATION_AMOUNT(application, application=application)[0].text
    _PROPOSAL_AMOUNT(proposal, proposal=proposal)[0].text = amount
    _PROPOSAL_RATE(proposal, proposal=proposal)[0].text = rate
    decision = copy.copy(_GRANTED if _IS_ACCEPTED(approval, approval=approval) else _REFUSED)
    _DECISION_RATE(decision, decision=decision)[0].text = rate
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
