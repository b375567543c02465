"""Tries mutants against the cases that reach them. The mutants are independent, so they can be tried on any machine."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from tassa.adapters.transport import Transport
from tassa.analysis.mutate.mutants import mutants_of
from tassa.analysis.mutate.results import MutationPlan, Trial
from tassa.bpel.composition import Composition
from tassa.bpel.model.process import Process
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.errors import InputError
from tassa.events.results import CaseResult
from tassa.project.model.project import ProjectModel
from tassa.project.model.targets import Channel
from tassa.runner.plan.planning import Batch
from tassa.runner.runner import Runner
from tassa.templates.steps import TemplateStep, sites_of

#: These plant a race, which one order of the branches may well hide.
_RACING = ("ASF", "AFP", "AIS")
_ORDERS = 4


class Trials:
    """Tries the mutants of one plan."""

    def __init__(self, project: ProjectModel, transport: Transport, plan: MutationPlan) -> None:
        # With `must_end`, an endless mutant fails its case. Otherwise it would be an error, which kills nothing.
        tests = {name: replace(each, must_end=True) for name, each in project.tests.items()}
        self._project = dataclasses.replace(project, tests=tests)
        # A template edits the mutant, which must then have all its activities to itself.
        self._sharing = not any(each.steps for each in project.templates.values())
        self._transport = transport
        self._plan = plan
        self._mutants = list(mutants_of(project.composition))
        # Room for what the mutants share. More would only keep dead mutants, for the collector to walk.
        kept = len(project.composition.processes) + len(project.templates)
        self._engine = EmbeddedEngine(plan.step_limit, kept=kept)

    def run(self, index: int) -> Trial:
        """The trial of the mutant at that position in `MutationPlan.mutants`."""
        plan, mutant = self._plan, self._mutants[index]
        batches = [plan.batches[each] for each in plan.reaches[plan.mutants[index].reach]]
        draft = mutant.draft()
        try:
            project = self.project_with(draft.read(sharing=self._sharing))
        except InputError:
            return Trial(index, "invalid")
        ran, undecided = 0, ""
        for seed in range(plan.seed, plan.seed + (_ORDERS if mutant.mutation.operator in _RACING else 1)):
            for batch in batches:
                cases = list(self._cases(project, batch, seed))
                ran += len(cases)
                if cases[-1].verdict == "pass":
                    continue
                if cases[-1].verdict != "fail" or cases[-1].hole:
                    undecided = undecided or f"{cases[-1].name} cannot judge it: {cases[-1].reason}"
                    continue
                # Only with the plan's own seed are the cases known to pass on the original.
                control = [] if seed == plan.seed else list(self._cases(self._project, batch, seed))
                ran += len(control)
                if all(each.verdict == "pass" for each in control):
                    return Trial(index, "killed", ran, cases[-1].name)
        return Trial(
            index, "survived" if batches else "unreached", ran, diff=mutant.diff(draft.root), undecided=undecided
        )

    def project_with(self, mutant: Process) -> ProjectModel:
        return _MutatedProject.of(self._project, mutant)

    def _cases(self, project: ProjectModel, batch: Batch, seed: int) -> Iterator[CaseResult]:
        """The results of a batch, up to the first case that does not pass."""
        with Runner(project, self._engine, self._transport, seed) as runner:
            for case in runner.run(batch):
                yield case
                if case.verdict != "pass":
                    return


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class _MutatedProject(ProjectModel):
    """A project with one mutant. Templates apply to it as they would to the user's own edit, and no partner is live."""

    original: ProjectModel
    mutant: Process

    @classmethod
    def of(cls, original: ProjectModel, mutant: Process) -> "_MutatedProject":
        fields = {each.name: getattr(original, each.name) for each in dataclasses.fields(original) if each.init}
        fields |= {"composition": original.composition.with_process(mutant), "partners": {}}
        return cls(**fields, original=original, mutant=mutant)

    def template_steps(self, template: str) -> tuple[TemplateStep, ...]:
        return tuple(filter(self._applies, self.templates[template].steps))

    def _transformed(self, template: str, seed: int, watched: frozenset[Channel]) -> Composition:
        known, name = self.original.variant(template, seed, watched), self.mutant.name
        if known.processes[name] is self.original.composition.processes[name]:
            return known.with_process(self.mutant)
        return super()._transformed(template, seed, watched)

    def _applies(self, step: TemplateStep) -> bool:
        """Whether a template's step still finds its activity, which the mutant may have removed."""
        try:
            sites_of(step, self.composition)
        except InputError:
            return False
        return True
