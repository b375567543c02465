"""Where OpenESB's engine departs from the standard.

The classes that are cited are in OpenESB's `openesb-components`, commit 560910d: under `ojc-core/bpelse`, under
`ojc-core/component-common` in `bpelmodel` and `jxpath`, or in the HTTP binding, `ojc-core/httpsoapbc`.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from tassa.bpel.message_properties import MessagePropertyNames
from tassa.bpel.namespaces import BPEL
from tassa.bpel.xpath_processor import XPathSource
from tassa.contracts.messages.model import Failure, Fault
from tassa.contracts.wsdl.model import Operation
from tassa.dialects.common_behaviour import COMMON_BEHAVIOUR
from tassa.dialects.openesb.copies import converted
from tassa.dialects.openesb.endpoints import read_endpoint, with_default_port, write_endpoint
from tassa.dialects.openesb.fault_details import fault_detail
from tassa.dialects.openesb.namespaces import OPENESB
from tassa.dialects.openesb.times import lenient_moment
from tassa.dialects.openesb.unimplemented import unimplemented
from tassa.xml.nodes import local_name
from tassa.xml.parser import Element

_OWN_FUNCTIONS = (
    "current-dateTime current-date current-time dateTime-less-than date-less-than time-less-than "
    "doMarshal doUnMarshal getGUID getBPId getVariableNMProperty format-number"
)


def _compile_xpath(source: XPathSource) -> Callable[..., Any]:
    from tassa.dialects.openesb.xpath.processor import compile_xpath

    return compile_xpath(source)


def _name_fault(operation: Operation, fault: Fault) -> str | Failure:
    """Only a declared fault that the partner replied with keeps its name (`InvokeUnitImpl.process`).

    For one that ends its instance, a process sends an error (`BPELProcessInstanceImpl`), which is a system fault here.
    """
    if fault.name in operation.faults and not fault.uncaught:
        return fault.name
    how = "ended with" if fault.uncaught else "answered with the undeclared fault"
    return Failure("malformed", f"it {how} {local_name(fault.name)}{f': {fault.reason}' if fault.reason else ''}")


def _setting(process: Element, name: str) -> str:
    return next((value.strip() for each, value in process.items() if local_name(each) == name), "")


def _life_span(process: Element) -> float | None:
    """`RequestLifeSpanHelper.addMessage`. The server's own default is to keep a request for ever."""
    seconds = _setting(process, "waitingRequestLifeSpan")
    return float(seconds) if seconds.isdecimal() else None


def _is_atomic(process: Element) -> bool:
    """`IMAScopeBridge.completePendingInOnlyRequests`."""
    return _setting(process, "atomic") == "yes"


BEHAVIOUR = replace(
    COMMON_BEHAVIOUR,
    unimplemented=unimplemented,
    xpath_processor=_compile_xpath,
    names_in_any_namespace=True,  # DOMNodePointer.testNode, DOMFactory.addDOMElement
    # BPWSFunctions.getFunction
    functions_in_any_namespace=dict.fromkeys(_OWN_FUNCTIONS.split(), f"{OPENESB}/XPathFunctions")
    | dict.fromkeys(("doXslTransform", "getVariableProperty"), BPEL),
    alias_skips_first_step=True,  # Utility.adjustXpathQuery
    creates_paths=True,  # ToExecutorFactory.executeExpression
    creates_only_declared=True,  # AssignUnitImpl.validateOrAndTransformVariable, DOMFactory.addDOMElement
    ignores_uninitialized_as_missing=True,  # CopyUnitImpl.doCopy
    unwritten_part_selects_nothing=True,  # FromEvaluatorFactory.FromVariableEvaluator, CopyUnitImpl.doCopy
    copies_equal_messages=False,  # ToExecutorFactory.updateVariable
    copies_node_lists=True,  # ToExecutorFactory.updateTargetPtr
    partial_assign_if_initialised=True,  # AssignUnitImpl.executeCopies writes into the variables themselves
    convert_copied=converted,
    keeps_nil_in_simple_values=True,  # DOMHelper.copyContent
    no_kept_names=True,  # CopyImpl has no such attribute, and CopyUnitImpl reads none
    server_variables=True,  # RApplicationVariablesHelper
    read_endpoint=read_endpoint,
    write_endpoint=write_endpoint,
    complete_address=with_default_port,
    calls_own_process=True,  # the recorded replies
    no_exit_on_fault=True,  # BPELProcessImpl has no such attribute, and ScopeUnitImpl reads none
    no_initial_values=True,  # VariableXmlParser logs a <from> as an illegal element
    no_isolation=True,  # ScopeUnitImpl reads no such attribute
    late_due_alarms=True,  # EventHandlersOnAlarmUnitImpl.doAction
    due_alarm_wins=True,  # PickUnitImpl.doPick
    serial_for_each=True,  # ActivityUnitFactory.createActivityUnit
    late_completion_condition=True,  # ForEachUnitSerialImpl.initialize and doForEach
    truncates_counters=True,  # ForEachUnitSerialImpl.evaluateCounter
    validates_only_initialised=True,  # ValidateUnitImpl.validate, XmlBeansValidator.validate
    read_deadline=lenient_moment,
    own_faults_have_data=True,  # BPELInterpreter.createVirtualFaultUnit
    only_messages_as_fault_data=True,  # ThrowUnitImpl, ActivityUnitFactory.findMatchingCatch, CatchUnitImpl
    compensates_nearest_scope=True,  # CompensateUnitImpl.doAction, ScopeUnitImpl.getFaultHandlingContext
    no_missing_request=True,  # ReplyUnitImpl.sendReply
    no_conflicting_request=True,  # IMAScopeBridge.addRequest
    late_reply_fails=True,  # BPELProcessManagerImpl.handleEvent, ReplyUnitImpl.processStatus, a recorded reply
    missing_reply_to_caller=True,  # ScopeUnitImpl.doScopeCompletionTasks
    correlates_by_text=True,  # CorrelationManagerImpl.evaluatePropertyAlias, CorrelationVal.equals
    unique_correlations=True,  # CorrelationManagerImpl.associateInstance
    lasting_correlations=True,  # BPELProcessInstanceImpl.checkAndAddCorrelationValues
    late_invoke_correlation=True,  # InvokeUnitImpl.process and processStatus
    no_receive_conflicts=True,  # StandardException names these faults, and nothing throws them
    request_life_span=_life_span,
    accepts_at_end=_is_atomic,
    # The names are in the HTTP binding's `NormalizedMessageProperties`.
    message_properties=MessagePropertyNames(
        address="org.glassfish.openesb.outbound.address.url",
        soap_headers="org.glassfish.openesb.headers.soap",
        request_url="org.glassfish.openesb.inbound.address.url",
        request_headers="org.glassfish.openesb.inbound.http.headers",
        outbound_prefix="org.glassfish.openesb.outbound.",
        server_prefixes=("org.glassfish.openesb.", "com.sun.jbi."),
    ),
    name_fault=_name_fault,
    lenient_requests=True,  # InboundMessageProcessor, OperationResolver, Soap11Normalizer, a recorded reply
    fault_detail=fault_detail,
)
