"""Saves the tests that a run of explore or generate wrote, as new files of its project."""

import itertools
from collections.abc import Collection

from django.utils.text import slugify

from tassa.errors import InputError, suggest
from tassa.files import Files
from tassa_platform.errors import Conflict
from tassa_platform.projects.models import Revision
from tassa_platform.projects.saving import commit
from tassa_platform.runs.analyses import report_of
from tassa_platform.runs.models import Kind, Run
from tassa_platform.tenants.access import Actor
from tassa_platform.tenants.models import Role


def save_tests(actor: Actor, run: Run, tests: Collection[str] = ()) -> Revision:
    """Of explore, the findings with these `tests`, or else all. No file is overwritten, and a repeat adds nothing."""
    actor.require(Role.MEMBER)
    written = _written(run, tests)
    if not written:
        raise Conflict(f"this run of {run.kind} wrote no test, so there is none to save")

    def change(head: Revision) -> Files:
        files = dict(head.files())
        for stem, text in written:
            if text.encode() not in files.values():
                paths = (f"{stem}{f'-{number}' if number > 1 else ''}.tassa.yaml" for number in itertools.count(1))
                files[next(path for path in paths if path not in files)] = text.encode()
        return files

    return commit(actor, run.project, change, f"Save tests from {run.kind} ({run})")


def _written(run: Run, tests: Collection[str]) -> list[tuple[str, str]]:
    """For each file, its path without the suffix, and its text."""
    if run.kind == Kind.GENERATE:
        if tests:
            raise InputError("the tests of generate are saved together; name none, and delete those you do not want")
        report = report_of(run)
        return [("generated", report.yaml)] if report.tests else []
    if run.kind != Kind.EXPLORE:
        return []
    found = {finding.test: finding.yaml for finding in report_of(run).findings}
    for name in set(tests) - set(found):
        raise InputError(f"no finding has the test '{name}'; {suggest(name, found)}")
    return [(f"explored/{slugify(name)[:100]}", found[name]) for name in tests or found]
