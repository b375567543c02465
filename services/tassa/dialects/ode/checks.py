"""Standard BPEL that Apache ODE 1.3.8 refuses, ignores or runs in its own way."""

import itertools
from collections.abc import Iterator
from functools import partial
from operator import is_not

from tassa.bpel.check.expressions import expressions_of, language_of
from tassa.bpel.check.order import activity_around, order_of
from tassa.bpel.check.problems import Breach, warning
from tassa.bpel.check.process_view import MESSAGING, ProcessView, children, kind, label, parent_of, reference, value
from tassa.bpel.check.warnings import guards_of
from tassa.bpel.functions.support import prefixed_calls
from tassa.bpel.namespaces import XPATH_2, bpel
from tassa.bpel.reading.context import is_yes
from tassa.contracts.wsdl.model import Operation
from tassa.dialects.ode.invokes import recovery_in
from tassa.dialects.ode.namespaces import ODE
from tassa.xml.nodes import local_name, prefixes_at
from tassa.xml.parser import Element

_IGNORED_SETTINGS = ("validate", "exitOnStandardFault", "isolated")


def refused(view: ProcessView) -> Iterator[Breach]:
    for element in view.all("fromParts", "toParts"):
        yield warning("ode-refuses", element, f"ODE does not deploy <{kind(element)}>; use a message variable")
    for element in view.all(*MESSAGING):
        variables = (view.variable_in(element, each) for each in ("variable", "inputVariable", "outputVariable"))
        if name := next((each.name for each in variables if each and each.element), None):
            yield warning("ode-refuses", element, f"ODE takes no element as a message; give '{name}' a messageType")
    for alias in (each for each in view.contracts.aliases if not each.message_type):
        problem = f"ODE does not deploy a property alias for an element or a type ({alias.place})"
        yield warning("ode-refuses", view.root, f"{problem}; keep only those for messages")
    for link in view.all("partnerLink"):
        offered = view.contracts.port_types.get(view.role_type(link, "myRole") or "")
        operations = offered.operations.values() if offered else ()
        for name in dict.fromkeys(name for each in operations for name in _typed_faults(each)):
            yield warning(
                "ode-refuses", link, f"ODE does not serve the fault '{name}', whose part has a type; give it an element"
            )


def ignored(view: ProcessView) -> Iterator[Breach]:
    for element in view.all("validate"):
        yield warning("ode-ignores", element, "ODE ignores <validate>; test the values in a condition")
    for variable in (each for each in view.all("variable") if children(each, "from")):
        yield warning("ode-ignores", variable, f"ODE ignores the initial value of {label(variable)}; use an <assign>")
    for element in view.elements:
        for setting in (each for each in _IGNORED_SETTINGS if is_yes(element, each)):
            yield warning("ode-ignores", element, f'ODE ignores {setting}="yes", and runs as if it were no')
    for written in (each for each in expressions_of(view).values() if language_of(view, each.element) != XPATH_2):
        for token, following in itertools.pairwise(written.term.tokens):
            if token.kind == "variable" and following.text == "[":
                problem = f"ODE ignores the predicate of {token.text}[…]; write {token.text}/self::*[…]"
                yield warning("ode-ignores", written.element, problem)


def deviations(view: ProcessView) -> Iterator[Breach]:
    for start in view.starts[1:]:
        yield warning("ode-deviates", start, "ODE mishandles several start activities; start with one <pick>")
    for branches in (each for each in view.all("branches") if is_yes(each, "successfulBranchesOnly")):
        problem = "successfulBranchesOnly can wedge an ODE server until it is restarted; count the successes yourself"
        yield warning("ode-deviates", branches, problem)
    for catch in (each for each in view.all("catch") if reference(each, "faultName") == bpel("missingReply")):
        yield warning(
            "ode-deviates", catch, "ODE leaves the caller with no answer on missingReply; reply on every path"
        )
    for written in (each for each in expressions_of(view).values() if language_of(view, each.element) != XPATH_2):
        for prefixed, namespace, _ in prefixed_calls(written.text, prefixes_at(written.element)):
            if namespace == ODE:
                problem = f"ODE has {prefixed}() only in XPath 2.0; declare that as the expressionLanguage"
                yield warning("ode-deviates", written.element, problem)
    for invoke in view.all("invoke"):
        operation = view.operation(invoke)
        for name in _typed_faults(operation) if operation else ():
            problem = f"ODE knows a partner's fault by its element, and '{name}' has a part with a type"
            yield warning("ode-deviates", invoke, f"{problem}, so it is a failure and no <catch> sees it")


def lost_links(view: ProcessView) -> Iterator[Breach]:
    for link, ends in order_of(view).links.items():
        flow = activity_around(link)
        for source in map(activity_around, ends.sources):
            holders = itertools.takewhile(partial(is_not, flow), (source, *source.iterancestors()))
            if (last := next((each for each in holders if _ends_a_sequence(view, each)), None)) is not None:
                problem = f"ODE may take {label(link)} as false, since it leaves the last activity of a <sequence>"
                yield warning("ode-deviates", last, f"{problem}; add an <empty/> after this {label(last)}")


def _ends_a_sequence(view: ProcessView, element: Element) -> bool:
    return kind(parent_of(element)) == "sequence" and view.bodies(parent_of(element))[-1:] == [element]


def _typed_faults(operation: Operation) -> list[str]:
    return [local_name(name) for name, message in operation.faults.items() if any(part.type for part in message.parts)]


def unseen_failures(view: ProcessView) -> Iterator[Breach]:
    blind: dict[Element, list[Element]] = {}
    for invoke in view.all("invoke"):
        operation = view.operation(invoke)
        catch_all = next((each for each in guards_of(invoke) if kind(each) == "catchAll"), None)
        if operation and operation.output and catch_all is not None and not _faults_on_failure(view, invoke):
            blind.setdefault(catch_all, []).append(invoke)
    for catch_all, invokes in blind.items():
        names = ", ".join(f"{label(each)} of line {each.sourceline}" for each in invokes[:3])
        names += ", …" if len(invokes) > 3 else ""
        problem = f"this <catchAll> never sees a partner's failure at {names}: ODE parks the invoke instead"
        yield warning("ode-parks-failure", catch_all, f"{problem}; add ext:failureHandling with faultOnFailure true")


def _faults_on_failure(view: ProcessView, invoke: Element) -> bool:
    """Whether `deploy.xml`, or else the nearest activity that says anything, asks for a fault."""
    deployed = view.descriptor.recovery.get(value(invoke, "partnerLink"))
    recovery = next(filter(None, (deployed, *map(recovery_in, (invoke, *invoke.iterancestors())))), None)
    return bool(recovery and recovery.fault_on_failure)


def under_ode(view: ProcessView) -> Iterator[Breach]:
    for rule in (refused, ignored, deviations, lost_links, unseen_failures) if view.dialect.name == "ode" else ():
        yield from rule(view)


RULES = (under_ode,)
