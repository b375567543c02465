"""A run's documents, as the command of its kind writes them."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from tassa.reports.diagram.outline import Outline
from tassa.reports.html.mutation import render_mutation
from tassa.reports.html.page import run_document
from tassa.reports.json import json_report
from tassa.shards.confinement import confined
from tassa_platform.portal.jobs.diagrams import diagrams
from tassa_platform.runs.analyses import report_of
from tassa_platform.runs.models import Kind, Run
from tassa_platform.runs.results import run_result

_PAGES: dict[str, Callable[[Any, Iterable[Outline]], str]] = {
    Kind.TEST: run_document,
    Kind.MUTATE: render_mutation,
}


def json_document(run: Run) -> bytes:
    return b"".join(json_report(run_result(run))) if run.kind == Kind.TEST else msgspec.json.encode(report_of(run))


def html_document(run: Run) -> bytes:
    result = run_result(run) if run.kind == Kind.TEST else report_of(run)
    return _PAGES[run.kind](result, confined(diagrams, run.revision.files(), run.dialect or None)).encode()
