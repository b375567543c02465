"""Tries mutants against the cases that reach them. Any share of a plan's mutants can be tried anywhere."""

import dataclasses
from collections.abc import Mapping

from tassa.adapters.transport import Transport
from tassa.analysis.mutate.mutants import Mutant, mutants_of
from tassa.analysis.mutate.results import MutationPlan, Trial
from tassa.bpel.composition import Composition
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.errors import InputError
from tassa.project.model import Project, Template
from tassa.runner.running import Runner
from tassa.templates.steps import TemplateStep, sites_of


class Trials:
    def __init__(self, project: Project, transport: Transport, plan: MutationPlan) -> None:
        self._project = project
        self._transport = transport
        self._plan = plan
        self._mutants = list(mutants_of(project.composition))
        self._engine = EmbeddedEngine(plan.step_limit)

    def run(self, index: int) -> Trial:
        """Of the mutant at that position in `MutationPlan.mutants`."""
        mutant = self._mutants[index]
        batches = [self._plan.batches[each] for each in self._plan.reaches[self._plan.mutants[index].reach]]
        draft = mutant.draft()
        try:
            composition = self._project.composition.with_process(draft.read())
        except InputError:
            return Trial(index, "invalid")
        # Templates apply to the mutant as they would to the user's own edit. No partner is live for it.
        project = dataclasses.replace(
            self._project, composition=composition, templates=self._templates(mutant, composition), partners={}
        )
        ran = 0
        with Runner(project, self._engine, self._transport, self._plan.seed) as runner:
            for case in (case for batch in batches for case in runner.run(batch)):
                ran += 1
                if case.verdict != "pass":
                    return Trial(index, "killed", ran, case.name)
        return Trial(index, "survived" if batches else "unreached", ran, diff=mutant.diff(draft.root))

    def _templates(self, mutant: Mutant, composition: Composition) -> Mapping[str, Template]:
        """Without the steps whose activity the mutant has removed: such an error would be a kill that no test earned."""
        templates = self._project.templates
        if mutant.change.operator[0] not in "AX":
            return templates
        return {
            name: dataclasses.replace(each, steps=tuple(step for step in each.steps if _applies(step, composition)))
            for name, each in templates.items()
        }


def _applies(step: TemplateStep, composition: Composition) -> bool:
    try:
        sites_of(step, composition)
    except InputError:
        return False
    return True
