"""A run's results, in the form that every report reads."""

from msgspec.structs import replace

from tassa.events.results import RunResult
from tassa.runner.conclusion import conclude
from tassa_platform.runs.models import Record, Run
from tassa_platform.runs.packing import unpack


def run_result(run: Run) -> RunResult:
    """Of a run in any state. One that lacks results, being cancelled or under way, is never a pass."""
    record = Record.objects.get(run=run)
    cases = tuple(case.result for case in run.cases.only("run", "data"))
    if record.conclusion:
        return replace(unpack(record.conclusion, RunResult), cases=cases)
    return conclude(run.outline, cases)
