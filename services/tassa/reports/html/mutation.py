"""The result of `tassa mutate` as HTML, for the report file and the portal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from tassa.analysis.mutate.mutants import OPERATORS
from tassa.analysis.mutate.results import MutationResult, Survivor
from tassa.reports.diagram.marks import Mark, Marks
from tassa.reports.diagram.outline import PROCESS, Outline
from tassa.reports.html.shell import document, figures, panel, pill, table, viewport
from tassa.reports.html.text import diff


def render_mutation(result: MutationResult, outlines: Iterable[Outline]) -> str:
    return document("Mutation score", *mutation_blocks(result, outlines), subtitle=f"seed {result.seed}")


def mutation_blocks(result: MutationResult, outlines: Iterable[Outline]) -> list[Markup]:
    unreached = sum(not each.reached for each in result.survivors)
    headline = {
        "Score": f"{result.score:g}%",
        "Killed": f"{result.killed} of {result.total}",
        "Survived": len(result.survivors) - unreached,
        "Not reached": unreached,
        "Cases run": result.executions,
    }
    remarks = (*result.problems, *result.notes)
    survivors = [
        (
            f"{each.path}:{each.line}",
            _status(each),
            f"{each.operator}: {each.description}",
            diff(each.diff.splitlines()[3:]),
        )
        for each in result.survivors
    ]
    operators = [(name, OPERATORS[name], each.killed, each.total) for name, each in result.operators.items()]
    kills = sorted(result.kills.items(), key=lambda each: -each[1])
    return [
        figures(headline),
        *([panel("Remarks", *remarks)] if remarks else []),
        *(
            panel(each.process, viewport(each, _marks(each.process, result.survivors)), padded=False)
            for each in outlines
        ),
        *(
            [panel("Survivors", table(("Place", "Status", "Change", "Diff"), survivors), padded=False)]
            if survivors
            else []
        ),
        panel("Operators", table(("Operator", "Plants", "Killed", "Mutants"), operators), padded=False),
        panel("Cases", table(("Case", "Mutants that it was the first to kill"), kills), padded=False),
    ]


def _status(survivor: Survivor) -> Markup:
    return pill("survived", "fail") if survivor.reached else pill("not reached", "inconclusive")


def _marks(process: str, survivors: Sequence[Survivor]) -> Marks:
    by_activity = defaultdict(list)
    for each in (each for each in survivors if each.process == process):
        by_activity[each.activity.id if each.activity else PROCESS].append(each)
    return Marks(
        {
            activity: Mark(
                "failed" if any(each.reached for each in found) else "missed",
                f"No test notices when {'; or '.join(each.description for each in found[:5])}",
                str(len(found)),
            )
            for activity, found in by_activity.items()
        },
        legend={"failed": "a mutant survived", "missed": "no test reaches its mutants"},
    )
