"""What the test editor must know of a project, and a message turned from a form into XML and back."""

from collections.abc import Collection, Iterator
from random import Random

from msgspec import Struct

from tassa.adapters.protocol import Shape
from tassa.bpel.activities import Scope
from tassa.contracts.fields import Data
from tassa.contracts.message_shape import MessageShape
from tassa.errors import InputError, Place
from tassa.files import Files
from tassa.project.loading import load_project
from tassa.project.model import Project
from tassa.project.nodes import Node
from tassa.project.targets import Target
from tassa.reports.html.page import stories
from tassa.xml.nodes import local_name
from tassa_platform.portal.jobs.fields import Field, form_fields
from tassa_platform.portal.jobs.xml_text import message_xml

TYPED = Place("the form")


class Operation(Struct, frozen=True):
    """`reply` is None for a one-way operation. A message with no fields is written as text."""

    request: tuple[Field, ...]
    reply: tuple[Field, ...] | None
    faults: tuple[str, ...]


class Survey(Struct, frozen=True):
    """`targets` are all that a test can call, the likeliest first. `operations` has those that were asked for.

    `story` is the SVG of the test's sequence diagram, if it is more than one call.
    """

    targets: tuple[str, ...]
    operations: dict[str, Operation]
    variables: tuple[str, ...]
    prefixes: tuple[str, ...]
    story: str


def survey(files: Files, wanted: Collection[str], test: str) -> Survey:
    project = load_project(files)
    targets = tuple(dict.fromkeys(_targets(project)))
    operations = {label: _operation(target_of(project, label)) for label in {*wanted, *targets[:1]} if label in targets}
    story = stories(project, [test]).get(test, "")
    return Survey(
        targets, operations, tuple(dict.fromkeys(_variables(project))), tuple(sorted(project.prefixes)), story
    )


def as_xml(files: Files, target: str, key: str, value: Data) -> str:
    """An empty message becomes a sample, which shows the namespaces and the order."""
    shape = shape_of(load_project(files), target, key)
    return message_xml(shape.build(value) if value else shape.generate(Random(0)))


def as_mapping(files: Files, target: str, key: str, text: str) -> dict[str, Data]:
    shape = shape_of(load_project(files), target, key)
    return shape.data(shape.build(text))


def target_of(project: Project, label: str) -> Target:
    return project.targets.called(Node(label, TYPED))


def shape_of(project: Project, target: str, key: str) -> Shape:
    """That of a call's `with` or `expect`."""
    operation = target_of(project, target).operation
    if shape := operation.request if key == "with" else operation.reply:
        return shape
    raise InputError(f"{target} is one-way, so it has no reply")


def fields_of(shape: Shape) -> tuple[Field, ...]:
    return form_fields(shape) if isinstance(shape, MessageShape) else ()


def _operation(target: Target) -> Operation:
    operation = target.operation
    reply = fields_of(operation.reply) if operation.reply else None
    return Operation(fields_of(operation.request), reply, tuple(map(local_name, operation.faults)))


def _targets(project: Project) -> Iterator[str]:
    for process in sorted(project.composition.processes.values(), key=lambda process: -len(process.activities)):
        yield from (f"{process.name}.{message.operation.name}" for message in (*process.starts, *process.inbound))
    for name, entry in project.services.items():
        yield from (f"{name}.{operation}" for operation in entry.service.operations)


def _variables(project: Project) -> Iterator[str]:
    for process in sorted(project.composition.processes.values(), key=lambda process: -len(process.activities)):
        scopes = (activity for activity in process.scope.walk() if isinstance(activity, Scope))
        yield from (variable.name for scope in scopes for variable in scope.variables)
