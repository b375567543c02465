"""Checks a project's files and gives plain data, so that the platform can do it in a child process."""

import contextlib
from collections.abc import Sequence

from tassa.bpel.check.checking import check_process
from tassa.bpel.check.problems import CheckResult, FileReport
from tassa.bpel.composition import process_paths
from tassa.bpel.dialects import dialect_named, infer_dialect
from tassa.contracts.catalog import Catalog
from tassa.errors import InputError
from tassa.files import Files


def check_project(files: Files, dialect: str | None = None) -> CheckResult:
    """Every process and every file of tests, each with its problems."""
    return CheckResult(tuple(check_processes(files, dialect)))


def check_processes(files: Files, dialect: str | None = None, paths: Sequence[str] | None = None) -> list[FileReport]:
    """Those at `paths`, or else all."""
    catalog = Catalog(files)
    paths = process_paths(catalog) if paths is None else paths
    roots = []
    for path in paths:
        with contextlib.suppress(InputError):  # reported with the file's other problems
            roots.append(catalog.document(path))
    used = dialect_named(dialect) if dialect else infer_dialect(roots, files)
    return [FileReport(path, check_process(catalog, path, used, chosen=bool(dialect)), used.name) for path in paths]
