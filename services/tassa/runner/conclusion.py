"""From the results of the cases to that of the run: summary, coverage, gates, requirements and exit status."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from tassa.events.results import (
    VERDICTS,
    CaseResult,
    Cover,
    Coverage,
    Gate,
    GateResult,
    Outline,
    RequirementResult,
    RunResult,
    Summary,
    Verdict,
)
from tassa.events.trace import ActivityRef, ActivityStarted, BranchRef, BranchTaken

OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_RANKS = {"min_ms": 0, "median_ms": 50, "max_ms": 100}


def conclude(outline: Outline, results: Iterable[CaseResult]) -> RunResult:
    """A run that lacks some of its cases, as a cancelled one does, never has the exit status 0."""
    cases = tuple(sorted(results, key=lambda case: case.position))
    counts = Counter("known_defects" if case.known_defect else case.verdict for case in cases)
    summary = Summary(counts["pass"], counts["fail"], counts["inconclusive"], counts["error"], counts["known_defects"])
    coverage = _coverage(outline, cases)
    gates = tuple(_gate(gate, cases) for gate in outline.gates)
    problems = [_missed(each) for each in gates if not each.met]
    if outline.min_coverage is not None:
        problems += _thin(coverage, outline.min_coverage)
    problems += [
        f"{case.name}: the engines differ in {case.disagreement.what}"
        for case in cases
        if case.disagreement and not case.disagreement.deviation
    ]
    if missing := max(len(outline.cases) - len(cases), 0):
        problems.append(f"{missing} of {len(outline.cases)} cases did not run")
    gated = {gate.set for gate in outline.gates}
    failures = (case for case in cases if case.verdict == "fail" and not case.known_defect)
    failed = any(case.set not in gated or case.defect_gone for case in failures)
    return RunResult(
        outline=outline,
        cases=cases,
        summary=summary,
        coverage=coverage,
        exit_status=3 if summary.error or missing else int(bool(failed or summary.inconclusive or problems)),
        gates=gates,
        requirements=_requirements(outline, cases),
        problems=tuple(problems),
    )


def not_run(outline: Outline, position: int, reason: str) -> CaseResult:
    """The result of a case that TASSA could not run at all."""
    case = outline.cases[position]
    return CaseResult(
        name=case.name,
        test=case.test,
        set=case.set,
        position=position,
        verdict="error",
        reason=reason,
        engine=outline.engine,
    )


def percentile(ordered: Sequence[float], rank: float) -> float:
    """By nearest rank, so it is always a time that was measured."""
    return ordered[max(math.ceil(len(ordered) * rank / 100) - 1, 0)]


def rank_of(measure: str) -> int:
    """The percentile that a measure such as `p95_ms` or `max_ms` stands for."""
    return _RANKS[measure] if measure in _RANKS else int(measure[1:].removesuffix("_ms"))


def _coverage(outline: Outline, cases: Sequence[CaseResult]) -> Coverage:
    activities = [each for process in outline.processes for each in process.activities]
    branches = [each for process in outline.processes for each in process.branches]
    left: set[ActivityRef | BranchRef] = {*activities, *branches}
    for case in cases:
        for event in case.trace if left else ():
            if type(event) is ActivityStarted:
                left.discard(event.activity)
            elif type(event) is BranchTaken:
                left.discard(event.branch)
    missed = tuple(each for each in activities if each in left), tuple(each for each in branches if each in left)
    return Coverage(len(activities), len(branches), *missed)


def _thin(coverage: Coverage, least: float) -> list[str]:
    if not coverage.activities:
        return ["--min-coverage needs a process, and the project has none"]
    measured = (
        ("activity", coverage.covered_activities, coverage.activities),
        ("branch", coverage.covered_branches, coverage.branches),
    )
    return [
        f"{kind} coverage is {covered} of {total} ({math.floor(1000 * covered / total) / 10:g}%), below {least:g}%"
        for kind, covered, total in measured
        if 100 * covered < least * total
    ]


def _gate(gate: Gate, cases: Sequence[CaseResult]) -> GateResult:
    """Times are those of the cases that passed, since a case that fails at once would flatter them."""
    own = [case for case in cases if case.set == gate.set and gate.test in (None, case.test) and not case.known_defect]
    times = sorted(case.elapsed_ms for case in own if case.verdict == "pass")
    measured: float | None
    if gate.measure in ("cases", "failed"):
        measured = len(own) - (len(times) if gate.measure == "failed" else 0)
    elif gate.measure == "pass_rate":
        measured = 100 * len(times) / len(own) if own else None
    elif not times:
        measured = None
    elif gate.measure == "mean_ms":
        measured = sum(times) / len(times)
    else:
        measured = percentile(times, rank_of(gate.measure))
    return GateResult(gate, measured, measured is not None and OPERATORS[gate.operator](measured, gate.bound))


def _missed(result: GateResult) -> str:
    found = "no case could be measured" if result.measured is None else f"it is {round(result.measured, 2):g}"
    return f"{result.gate.place}: the set {result.gate.set} requires {result.gate.text}, but {found}"


def _requirements(outline: Outline, cases: Sequence[CaseResult]) -> tuple[RequirementResult, ...]:
    by_test: dict[str, list[CaseResult]] = {}
    for case in cases if outline.requirements else ():
        by_test.setdefault(case.test, []).append(case)
    parents = {each.id: each.parent for each in outline.requirements}
    verdicts: dict[str, list[Verdict | None]] = {name: [] for name in parents}
    covers = {}
    for each in outline.requirements:
        covers[each.id] = tuple(
            (cover, _worst(_of_cover(cover, case) for case in by_test.get(cover.test, ()))) for cover in each.covers
        )
        name: str | None = each.id
        while name:
            verdicts[name] += [verdict for _, verdict in covers[each.id]]
            name = parents[name]
    return tuple(RequirementResult(each, _worst(verdicts[each.id]), covers[each.id]) for each in outline.requirements)


def _of_cover(cover: Cover, case: CaseResult) -> Verdict | None:
    """A step answers for itself, unless the case went wrong as a whole."""
    if cover.step is None or (case.verdict != "pass" and all(step.verdict == "pass" for step in case.steps)):
        return case.verdict
    own = _worst(step.verdict for step in case.steps if step.place == cover.step)
    return own or (None if case.verdict == "pass" else "inconclusive")


def _worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    return max(filter(None, verdicts), key=VERDICTS.index, default=None)
