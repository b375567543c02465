"""Human tasks and business rules, whose outcome a test gives.

The messages are those that the code of JDeveloper's wizards reads in public composites: it takes the outcome from
`systemAttributes` of the completed task and copies the task's payload back, and takes facts from `resultList`.
"""

import copy

from msgspec.structs import replace

from tassa.bpel.outcomes import OutcomeForm
from tassa.contracts.catalog import Catalog
from tassa.contracts.messages.model import Message
from tassa.contracts.wsdl.model import Operation
from tassa.xml.copies import detached
from tassa.xml.nodes import local_name, qname, text_of

_TASK_SERVICE = qname("http://xmlns.oracle.com/bpel/workflow/taskService", "TaskService")


def outcome_form(operation: Operation) -> OutcomeForm | None:
    if operation.port_type == _TASK_SERVICE and operation.name in ("initiateTask", "reinitiateTask"):
        return OutcomeForm(("systemAttributes", "outcome"), "onTaskCompleted", {"state": "COMPLETED"}, _with_its_task)
    if local_name(operation.port_type) == "IDecisionService" and operation.output:
        return OutcomeForm(("resultList",))
    return None


def task_outcomes(catalog: Catalog, path: str) -> tuple[str, ...]:
    """The outcomes that the `.task` file at `path` defines."""
    return tuple(text_of(each).strip() for each in catalog.document(path).iterfind(".//{*}outcomes/{*}outcome"))


def _with_its_task(request: Message, callback: Message) -> Message:
    """The completed task: the one that was initiated, with the fields that the test gives in place of its own."""
    initiated = next((task for part in request.parts.values() for task in part.iterchildren("{*}task")), None)
    if initiated is None or len(callback.parts) != 1:
        return callback
    [(part, given)] = callback.parts.items()
    task = detached(initiated)
    for field in given.iterchildren("*"):
        if (own := task.find(str(field.tag))) is None:
            task.append(copy.copy(field))
        else:
            task.replace(own, copy.copy(field))
    return replace(callback, parts={part: task})
