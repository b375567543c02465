"""`generate` as a kind of run. A piece is the tests of one process or service."""

from typing import Literal

from msgspec import field

from tassa.analysis.generate.pieces import Generator
from tassa.analysis.generate.planning import load_subject, plan_generation
from tassa.analysis.generate.results import Generation, GenerationPlan, GenerationResult, conclude_generation
from tassa.shards.analyses.protocol import Analysis, Budget, Options


class GenerateOptions(Options, frozen=True):
    source: Literal["process", "contract"] | None = field(default=None, name="from")
    budget: Budget | None = None


GENERATE = Analysis(
    unit="processes and services",
    shard_size=1,
    from_tests=False,
    options=GenerateOptions,
    plan=GenerationPlan,
    piece=Generation,
    report=GenerationResult,
    load=lambda setting: load_subject(setting.files, setting.dialect),
    begin=lambda given: plan_generation(given.project, given.options.source, given.seed, given.options.budget),
    worker=lambda given, plan: Generator(given.project, plan).run,
    conclude=lambda given, plan, generations: conclude_generation(plan, generations),
    pieces_in=lambda plan: len(plan.pieces),
    cases_of_plan=lambda plan: 0,
    cases_of_piece=lambda generation: generation.executions,
)
