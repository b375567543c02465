"""The points on which engines run the same process differently, as one named switch for each."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from tassa.bpel.endpoints import address_in, service_ref
from tassa.bpel.message_properties import MessagePropertyNames
from tassa.bpel.model.declarations import Copy, EndpointSpec
from tassa.bpel.times import moment
from tassa.bpel.xpath_processor import XPathProcessor, XQueryProcessor
from tassa.contracts.catalog import Contracts
from tassa.contracts.messages.model import Failure, Fault, Message
from tassa.contracts.wsdl.model import MessageType, Operation
from tassa.contracts.xsd.shapes import Type
from tassa.files import Files
from tassa.xml.parser import Element

#: What a copy writes: a whole variable of a type, a whole part or variable of an element, or a node within one.
TargetKind: TypeAlias = Literal["typed variable", "root", "node"]


class EngineBehaviour(Struct, frozen=True, kw_only=True):
    """How an engine behaves. Each default is what WS-BPEL 2.0 says, and a dialect sets those on which it differs."""

    #: The static rules that engines do not enforce are warnings, not errors.
    relaxed_static_rules: bool = False
    #: An `<else>` may have no activity.
    allows_empty_else: bool = False
    #: The editor saves unfinished activities, so one that cannot be read spoils itself, not its process.
    defers_reading_errors: bool = False
    #: Takes an element of a process. If the engine cannot run it although the standard has it, gives what completes
    #: "TASSA does not run …".
    unimplemented: Callable[[Element, Contracts], str | None] | None = None

    # Expressions

    #: Evaluates XPath 1.0 in place of libxml2, also in a property alias.
    xpath_processor: XPathProcessor | None = None
    #: Evaluates an expression in XQuery. Without one, that language is not run.
    xquery_processor: XQueryProcessor | None = None
    #: A name with no prefix fits an element of any namespace, and a `<to>` makes it in the one that the schema says.
    names_in_any_namespace: bool = False
    #: The functions that are found by their local name, whatever its prefix stands for, each with its own namespace.
    functions_in_any_namespace: Mapping[str, str] = {}
    #: An alias's query that starts with `/` loses its first step, and of several nodes the first counts.
    alias_skips_first_step: bool = False
    #: An expression that is not XPath 1.0 is run as XPath 2.0, although the process does not declare that.
    xpath_2_where_needed: bool = False
    #: A path that starts at no variable selects nothing, instead of throwing a fault.
    allows_paths_without_variable: bool = False
    #: In `item[$i]`, a variable of a type such as xsd:long is a position, not a string.
    wide_numbers_are_positions: bool = False
    #: In XPath 1.0, a predicate directly after a variable is ignored.
    no_variable_predicates: bool = False
    #: In XPath 1.0, numbers and booleans are read and written as Java does it.
    java_values: bool = False
    #: XPath 2.0 has its own types and numbers, also in an expression that XPath 1.0 could evaluate. A simple variable
    #: whose value does not fit its type is empty there.
    typed_xpath_2: bool = False
    #: In XPath 2.0, `<` and its kin compare two nodes as text.
    text_comparison: bool = False
    #: Whether, in a project with these files, `getVariableData` throws `selectionFailure` unless its path selects one
    #: node, as BPEL4WS 1.1 §14.1 asks.
    variable_data_is_one_node: Callable[[Files], bool] = lambda files: False
    #: A missing or wrong stylesheet throws the standard's fault. Otherwise the case is an error, since the vendor's
    #: server may have the file, or a processor that takes it.
    stylesheet_faults: bool = True

    # Copies

    #: A `<to>` that selects nothing gets its missing elements made.
    creates_paths: bool = False
    #: The first write into a variable initialises it, and a `<to>` gets its missing elements made in such a value only.
    #: An invoke initialises an input that nothing has written, and so does a reply whose parts may be empty.
    initialises_variables: bool = False
    #: Missing elements are made only for a copy in XPath 2.0 that asks for it itself, whatever else says so.
    no_created_paths: bool = False
    #: `ignoreMissingFromData` also passes over a variable that nothing has written.
    ignores_uninitialized_as_missing: bool = False
    #: A `<from>` whose `part` has no value selects nothing, if another part of that message has one.
    unwritten_part_selects_nothing: bool = False
    #: `ignoreMissingFromData` also passes over a `<to>` in XPath 2.0 that selects nothing.
    ignores_missing_target: bool = False
    #: A `<from>` whose expression fails throws `selectionFailure`, not `subLanguageExecutionFault`.
    failed_source_is_selection_failure: bool = False
    #: A message can be copied to a variable of another message type that has the same parts.
    copies_equal_messages: bool = False
    #: An element with children that is copied to a simple value keeps them.
    keeps_markup_in_simple_values: bool = False
    #: A nil element that is copied to a simple value makes that nil, instead of throwing `selectionFailure`.
    keeps_nil_in_simple_values: bool = False
    #: A `<to>` that ends in `text()` writes into an element that has no text yet.
    writes_missing_text: bool = False
    #: An assign that faults keeps the copies that it has made.
    partial_assign: bool = False
    #: An assign that faults keeps its copies to the variables that had a value before, and takes back the others.
    partial_assign_if_initialised: bool = False
    #: A `<to>` that makes an element which the schema does not have there throws `invalidVariables`.
    creates_only_declared: bool = False
    #: A source of several nodes is copied to as many elements of a path, and anywhere else its first node is. Of
    #: several targets, the first counts.
    copies_node_lists: bool = False
    #: Takes a copy, what it is about to write, the declared type of its target, and which kind of target that is.
    #: Gives what is written. A number comes as a `NumberText`.
    convert_copied: Callable[[Copy, Element | str, Type | None, TargetKind], Element | str] | None = None
    #: In a literal or a duration, the server replaces `${name}` with a setting of its own, which TASSA does not know.
    server_variables: bool = False
    #: Writing one part of a message fills the other parts with empty elements.
    empty_parts: bool = False
    #: `keepSrcElementName` is ignored.
    no_kept_names: bool = False
    #: An element that a copy replaces keeps its attributes.
    kept_attributes: bool = False
    #: A missing header is read as empty text.
    empty_header: bool = False
    #: An endpoint is copied as its bare address, unless the target is an EndpointReference.
    bare_address: bool = False
    #: Gives the address in an endpoint reference that is copied to a partner link.
    read_endpoint: Callable[[Element | str], str] = address_in
    #: Gives the endpoint reference that a copy from a partner link takes, for the address of that role.
    write_endpoint: Callable[[EndpointSpec, str], Element] = lambda spec, address: service_ref(address)

    # Scopes

    #: `<validate>` and an assign's `validate` do nothing.
    no_validation: bool = False
    #: A variable's initial value is ignored.
    no_initial_values: bool = False
    #: `exitOnStandardFault` is ignored.
    no_exit_on_fault: bool = False
    #: An event handler's alarm that is due when its scope starts goes off only once the scope waits for something.
    late_due_alarms: bool = False
    #: A scope never ends if an alarm's handler is still running when the scope's own activity ends in any way.
    outlasting_alarm_hangs: bool = False
    #: The interval of `repeatEvery` is read again, and starts, when the alarm's handler has ended.
    repeats_after_handler: bool = False
    #: A fault that leaves the handler of a `repeatEvery` is lost, while the scope's own activity still runs.
    drops_repeating_alarm_fault: bool = False
    #: A fault that leaves a compensation handler is lost, and the other scopes are still compensated.
    drops_compensation_fault: bool = False
    #: A scope that has catches, none of which takes the fault, leaves its inner scopes to the scope around it.
    catches_replace_default_handler: bool = False
    #: A termination handler has nothing to compensate, so the scopes within a terminated one are never compensated.
    termination_compensates_nothing: bool = False
    #: When a fault cuts the body of a `<while>` short, the scopes of its earlier rounds can no longer be compensated.
    while_forgets_earlier_rounds: bool = False
    #: A `<forEach>` throws `invalidBranchCondition` also if its completion condition asks for all of its branches.
    refuses_all_branches: bool = False
    #: `isolated="yes"` is ignored.
    no_isolation: bool = False
    #: An activity that is terminated gives its links their status as if it had completed.
    terminated_activity_sets_links: bool = False
    #: A link that leaves the activity at which a `<sequence>` ends turns false, unless its target starts at once.
    sequence_loses_links: bool = False
    #: A `<pick>` whose alarm is already due takes that, even if one of its messages has come.
    due_alarm_wins: bool = False
    #: A parallel `<forEach>` runs its branches one after the other.
    serial_for_each: bool = False
    #: A `<forEach>` looks at its completion condition only after a branch, and not at all if it has no branch.
    late_completion_condition: bool = False
    #: A number that a `<forEach>` counts with loses its fraction, instead of being invalid.
    truncates_counters: bool = False
    #: `<validate>` passes over a variable or a part that has no value.
    validates_only_initialised: bool = False
    #: Gives the moment that the text of a deadline names, or raises ValueError.
    read_deadline: Callable[[str], datetime] = moment
    #: The faults that the engine throws itself have the dialect's `failure_message` as their data.
    own_faults_have_data: bool = False
    #: Only a message is a fault's data. A `<catch>` with `faultElement` goes by the name, and its variable stays empty.
    only_messages_as_fault_data: bool = False
    #: A `<compensate>` acts on the nearest scope around it, even one that lies within the handler.
    compensates_nearest_scope: bool = False

    # Messages

    #: Tells by a process's file whether a variable keeps the headers that its message came with, and sends them on.
    keeps_headers: Callable[[str], bool] = lambda path: True
    #: A reply that names no message exchange answers an open request of its operation in any exchange.
    replies_across_exchanges: bool = False
    #: A reply for which no request is open does nothing, instead of throwing `missingRequest`.
    no_missing_request: bool = False
    #: A second request takes the place of an open one, which is never answered, instead of `conflictingRequest`.
    no_conflicting_request: bool = False
    #: A reply to another process throws the dialect's `failure_fault` if the invoke there has been terminated.
    late_reply_fails: bool = False
    #: A request that gets no reply is left unanswered, instead of throwing `missingReply`.
    no_missing_reply: bool = False
    #: A request that gets no reply is answered with an error, and no `missingReply` is thrown in the process.
    missing_reply_to_caller: bool = False
    #: The values of a correlation set are compared as text, whatever their type, and may not be empty.
    correlates_by_text: bool = False
    #: Gives an address with the settings of the server filled in.
    complete_address: Callable[[str], str] = lambda address: address
    #: An invoke that no other process provides reaches another link of its own process.
    calls_own_process: bool = False
    #: A variable keeps the properties of its message, and they travel with it.
    message_properties: MessagePropertyNames | None = None
    #: An instance throws `correlationViolation` when it initiates a set with the values of another instance.
    unique_correlations: bool = False
    #: A scope's correlation set keeps its values when the scope ends, so the scope's next run cannot initiate it.
    lasting_correlations: bool = False
    #: An invoke initiates a correlation set only once it has succeeded.
    late_invoke_correlation: bool = False
    #: A message is not checked against a correlation set, and a set that is initiated again keeps its values.
    no_correlation_check: bool = False
    #: The first activity that waits for a message takes it, with no `conflictingReceive` or `ambiguousReceive`.
    no_receive_conflicts: bool = False
    #: Takes a process's root. The seconds after which a request that no instance has taken fails, if it ever does.
    request_life_span: Callable[[Element], float | None] = lambda root: None
    #: Takes a process's root. Whether a one-way request is accepted only once its instance has completed.
    accepts_at_end: Callable[[Element], bool] = lambda root: False
    #: A one-way invoke succeeds whatever becomes of its message.
    ignores_one_way_failure: bool = False
    #: Gives the name under which a partner's fault is thrown, or a `Failure` if the engine does not recognise it.
    name_fault: Callable[[Operation, Fault], str | Failure] = lambda operation, fault: fault.name

    # Processes that are served over SOAP

    #: Each part of a request is looked for by its name, and what else the Body holds is passed over.
    lenient_requests: bool = False
    #: Takes a declared fault's message, and gives the elements of its `detail` as the parts of another.
    fault_detail: Callable[[MessageType, Message], Message] = lambda kind, message: message
