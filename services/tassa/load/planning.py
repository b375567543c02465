"""What a load run repeats, and the thresholds that judge it."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tassa.errors import Place
from tassa.events.results import Gate
from tassa.project.model import Project
from tassa.project.nodes import Node
from tassa.project.sets import read_set
from tassa.runner.planning import Batch, Selection, plan

_OPTION = Place("--require")


@dataclass(frozen=True)
class LoadPlan:
    arrivals: list[Batch]
    tests: list[str]
    gates: list[Gate]
    live: bool


def plan_load(project: Project, selection: Selection, lines: Sequence[str], seed: int = 0) -> LoadPlan:
    """`lines` are thresholds in the form of a set's `require`. Those of the sets that are run count too."""
    planned = plan(project, selection, seed=seed)
    tests = list(dict.fromkeys(case.test for case in planned.outline.cases))
    arrivals = [
        each
        for batch in planned.batches
        for each in ([batch] if batch.shared else [replace(batch, cases=(slot,)) for slot in batch.cases])
    ]
    given = {"tests": tests, "require": lines}
    node = Node({key: Node([Node(each, _OPTION) for each in texts], _OPTION) for key, texts in given.items()}, _OPTION)
    gates = [*planned.outline.gates, *read_set("under load", node, project.tests).gates]
    return LoadPlan(arrivals, tests, gates, any(batch.live for batch in arrivals))
