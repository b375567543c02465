"""Where ODE 1.3.8 departs from the standard in a way that the embedded engine can follow. docs/ode.md has the table."""

import enum
from collections.abc import Callable

from msgspec.structs import replace

from tassa.bpel.behaviour import EngineBehaviour
from tassa.dialects.ode.invokes import name_fault, read_endpoint


class Quirk(enum.Enum):
    """A departure of ODE's, named after the field of `EngineBehaviour` that follows it.

    Each can be followed alone, which is how a comparison finds out which of them explains a difference.
    """

    IGNORES_ONE_WAY_FAILURE = "ODE never hears that a one-way call failed"
    NAME_FAULT = "ODE knows a partner's fault by its detail element alone"
    NO_VALIDATION = "ODE does not validate"
    NO_INITIAL_VALUES = "ODE ignores a variable's initial value"
    NO_EXIT_ON_FAULT = "ODE ignores exitOnStandardFault"
    NO_MISSING_REPLY = "ODE leaves a request unanswered in place of missingReply"
    # BpelJacobRunnable.initializeCorrelation, which INVOKE, REPLY and PICK call, and nothing else
    NO_CORRELATION_CHECK = "ODE does not check a message against its correlation set"
    NO_CREATED_PATHS = "ODE does not create the missing path of a <to>"
    IGNORES_MISSING_TARGET = "ODE lets ignoreMissingFromData pass over a missing target"
    FAILED_SOURCE_IS_SELECTION_FAILURE = "ODE throws selectionFailure for a <from> whose expression fails"
    PARTIAL_ASSIGN = "ODE keeps the copies that an assign made before it faulted"
    EMPTY_PARTS = "ODE fills the other parts of a message when one is written"
    KEPT_ATTRIBUTES = "ODE keeps the attributes of an element that a copy replaces"
    EMPTY_HEADER = "ODE reads a missing header as empty"
    BARE_ADDRESS = "ODE copies an endpoint as its bare address"
    READ_ENDPOINT = "ODE cannot call an endpoint that is given as a plain element"
    NO_VARIABLE_PREDICATES = "ODE ignores a predicate directly after a variable"
    JAVA_VALUES = "ODE reads and writes numbers and booleans as Java does"
    # XPath20ExpressionRuntime, JaxpVariableResolver
    TYPED_XPATH_2 = "ODE keeps to the types of XPath 2.0"
    TEXT_COMPARISON = "ODE compares two nodes as text under XPath 2.0"
    # These three are in EH_ALARM.ACTIVE.
    OUTLASTING_ALARM_HANGS = "ODE never ends a scope whose alarm's handler outlasts its activity"
    REPEATS_AFTER_HANDLER = "ODE repeats an alarm only after its handler has ended"
    DROPS_REPEATING_ALARM_FAULT = "ODE drops the fault of a repeating alarm's handler"
    # COMPENSATIONHANDLER_
    DROPS_COMPENSATION_FAULT = "ODE drops the fault of a compensation handler"
    # BpelCompiler.compile(FaultHandler), SCOPE.ACTIVE
    CATCHES_REPLACE_DEFAULT_HANDLER = "ODE does not compensate in a scope whose catches miss the fault"
    # SCOPE.ACTIVE
    TERMINATION_COMPENSATES_NOTHING = "ODE does not compensate in a terminated scope"
    # WHILE.WAITER
    WHILE_FORGETS_EARLIER_ROUNDS = "ODE does not compensate the earlier rounds of a <while> that faults"
    # FOREACH.run
    REFUSES_ALL_BRANCHES = "ODE refuses a completion condition that asks for every branch"
    # SCOPEACT takes no lock, and the compiler does not read the attribute.
    NO_ISOLATION = "ODE does not isolate a scope"
    # ACTIVITYGUARD.TCONDINTERCEPT, to which a terminated activity reports that it has completed
    TERMINATED_ACTIVITY_SETS_LINKS = "ODE follows the links of a terminated activity"
    # SEQUENCE.ACTIVE.completed, ACTIVITYGUARD.run, ExecutionQueueImpl.matchCommunications
    SEQUENCE_LOSES_LINKS = "ODE may lose a link from the end of a sequence"


def following(quirks: frozenset[Quirk]) -> Callable[[EngineBehaviour], EngineBehaviour]:
    """Changes a behaviour so that it has these quirks, and is the standard's where ODE has the others."""
    hooks = {Quirk.NAME_FAULT: name_fault, Quirk.READ_ENDPOINT: read_endpoint}
    standard = {each.name.lower(): getattr(EngineBehaviour(), each.name.lower()) for each in Quirk}
    fields = standard | {each.name.lower(): hooks.get(each, True) for each in quirks}
    return lambda behaviour: replace(behaviour, **fields)
