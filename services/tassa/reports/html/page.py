"""`tassa run --html`: the result view as one file."""

from typing import TYPE_CHECKING

from tassa.events.results import RunResult
from tassa.reports.diagram.reading import outlines
from tassa.reports.html import views
from tassa.reports.html.shell import document
from tassa.reports.html.templating import render

if TYPE_CHECKING:
    from tassa.project.model import Project

#: A case in full takes some tens of kilobytes. Past this many, those that passed are the first to get only a line.
DETAILED_CASES = 300


def render_html(run: RunResult, project: "Project | None") -> str:
    """Without the project there are no diagrams."""
    diagrams = outlines(project.composition) if project else ()
    cases = run.cases
    order = sorted(range(len(cases)), key=lambda at: (cases[at].verdict == "pass", bool(cases[at].known_defect)))
    details = {position: views.case_view(cases[position], diagrams) for position in order[:DETAILED_CASES]}

    def link(position: int) -> str:
        return f"#case-{position}" if position in details else ""

    outline = run.outline
    dialect = f"{outline.dialect} dialect{' (inferred)' * outline.dialect_inferred}"
    started = min((case.started for case in cases if case.started), default="")
    first_failure = next((at for at in order if cases[at].verdict != "pass" and not cases[at].known_defect), None)
    return document(
        "Run passed" if run.exit_status == 0 else "Run failed",
        views.summary_view(run),
        render("cases.html", cases=cases, details=details, opened=first_failure),
        views.sets_view(run),
        views.requirements_view(run, link),
        views.data_view(run, link),
        views.coverage_view(run, diagrams),
        subtitle=" · ".join(filter(None, [started, f"{outline.engine} engine", dialect, f"seed {outline.seed}"])),
    )
