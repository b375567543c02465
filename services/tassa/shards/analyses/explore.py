"""`explore` as a kind of run. A piece is the faults at one call, or the inputs or the orders of one case."""

from tassa.analysis.explore.planning import plan_exploration
from tassa.analysis.explore.results import Exploration, ExplorationPlan, ExplorationResult, conclude_exploration
from tassa.analysis.explore.search import Explorer
from tassa.shards.analyses.protocol import Analysis, Budget, Options


class ExploreOptions(Options, frozen=True):
    budget: Budget | None = None


EXPLORE = Analysis(
    unit="parts of the search",
    shard_size=4,
    options=ExploreOptions,
    plan=ExplorationPlan,
    piece=Exploration,
    report=ExplorationResult,
    begin=lambda given: plan_exploration(given.project, given.selection, given.seed, given.options.budget),
    worker=lambda given, plan: Explorer(given.project, plan).run,
    conclude=lambda given, plan, explorations: conclude_exploration(plan, explorations),
    pieces_in=lambda plan: len(plan.pieces),
    cases_of_plan=lambda plan: plan.executions,
    cases_of_piece=lambda exploration: exploration.executions,
)
