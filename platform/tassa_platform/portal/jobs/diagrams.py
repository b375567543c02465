"""The outlines of a project's processes."""

from tassa.files import Files
from tassa.project.loading import composition_of, read_sections
from tassa.reports.diagram.outline import Outline
from tassa.reports.diagram.reading import outlines


def diagrams(files: Files, dialect: str | None = None) -> tuple[Outline, ...]:
    return outlines(composition_of(files, read_sections(files), dialect))
