"""`mutate` as a kind of run. A piece is one mutant."""

from typing import Annotated

from msgspec import Meta

from tassa.analysis.mutate.planning import plan_mutation
from tassa.analysis.mutate.results import MutationPlan, MutationResult, Trial, conclude_mutation
from tassa.analysis.mutate.trials import Trials
from tassa.shards.analyses.protocol import Analysis, Options


class MutateOptions(Options, frozen=True):
    min_score: Annotated[float, Meta(ge=0, le=100)] | None = None


MUTATE = Analysis(
    unit="mutants",
    shard_size=50,
    options=MutateOptions,
    plan=MutationPlan,
    piece=Trial,
    report=MutationResult,
    begin=lambda given: plan_mutation(given.project, given.transport, given.selection, given.seed),
    worker=lambda given, plan: Trials(given.project, given.transport, plan).run,
    conclude=lambda given, plan, trials: conclude_mutation(plan, trials, given.options.min_score),
    pieces_in=lambda plan: len(plan.mutants),
    cases_of_plan=lambda plan: plan.baseline_cases,
    cases_of_piece=lambda trial: trial.cases,
)
