"""Runs projects' tests on both engines, and then each mutant with every test that reaches it.

    TASSA_ODE_WAR=ode.war python -m tests.engines.ode.deep_comparison PROJECT... > cases.jsonl

It prints one line of JSON for each case, and the totals on standard error. It exits with 1 if a difference has no name.
"""

import argparse
import contextlib
import json
import sys
from collections import Counter
from pathlib import Path

from tassa.adapters.direct import DirectTransport
from tassa.analysis.mutate.mutants import mutants_of
from tassa.analysis.mutate.planning import plan_mutation
from tassa.analysis.mutate.trials import Trials
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.errors import InputError
from tassa.files import read_files
from tassa.project.loading import load_project
from tassa.runner.compare.both_engines import run_on_both
from tassa.runner.plan.planning import plan
from tassa.runner.runner import Runner

ORIGINAL = -1


def outcome_of(case):
    """`agree`, `named` for a row of the table of differences, or `unexplained`. An error compares nothing."""
    if case.disagreement:
        return "named" if case.disagreement.deviation else "unexplained"
    return "agree" if case.verdict in ("pass", "fail") else "unexplained"


def on_both(project, batches, ode, transport, step_limit=None):
    with (
        contextlib.closing(EmbeddedEngine(step_limit)) as embedded,
        Runner(project, embedded, transport) as ours,
        Runner(project, ode, transport) as theirs,
    ):
        return [case for batch in batches for case in run_on_both(ours, theirs, batch)]


def compared(folder, only=()):
    """Pairs of a mutant's description, which is empty for the original, and one of its cases."""
    project = load_project(read_files(folder), dialect="ode")
    with contextlib.closing(DirectTransport()) as transport, contextlib.closing(OdeEngine()) as ode:
        if not only or ORIGINAL in only:
            originals = on_both(project, plan(project).batches, ode, transport)
            yield from (({}, case) for case in originals)
            if all("ODE does not deploy" in case.reason for case in originals):
                return
        planned = plan_mutation(project, transport)
        trials = Trials(project, transport, planned)
        # `mutate` has no use for a test with a known defect, but the engines must agree on it too.
        defective = [each for each in plan(project).batches if project.tests[each.cases[0].test].known_defect]
        for index, (mutant, about) in enumerate(zip(mutants_of(project.composition), planned.mutants, strict=True)):
            if only and index not in only:
                continue
            told = {"mutant": index, "change": f"{about.operator} at {about.place}: {about.description}"}
            # A change that nothing reaches may still be one that ODE does not compile.
            batches = [*(planned.batches[each] for each in planned.reaches[about.reach] or (0,)), *defective]
            try:
                mutated = trials.project_with(mutant.draft().read())
            except InputError:
                yield told, None
                continue
            yield from ((told, case) for case in on_both(mutated, batches, ode, transport, planned.step_limit))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument(
        "--mutant", type=int, action="append", default=[], help=f"only this one; {ORIGINAL} is the original"
    )
    arguments = parser.parse_args()
    totals = Counter()
    for folder in arguments.projects:
        for told, case in compared(folder, arguments.mutant):
            line = {"project": folder.name, **told, "outcome": outcome_of(case) if case else "invalid"}
            if case:
                line |= {"case": case.name, "verdict": case.verdict, "reason": case.reason, "notes": case.notes}
                if found := case.disagreement:
                    line |= {"what": found.what, "embedded": found.embedded, "ode": found.ode, "row": found.deviation}
            print(json.dumps(line), flush=True)
            totals["cases of mutants" if told else "cases", line["outcome"]] += 1
    for (what, outcome), count in sorted(totals.items()):
        print(f"{what}: {count} {outcome}", file=sys.stderr)
    return any(outcome == "unexplained" for _, outcome in totals)


if __name__ == "__main__":
    sys.exit(main())
