"""Loads a project, to refuse a broken one and to learn what a good one holds. It runs in the capped child."""

from msgspec import Struct

from tassa.project.loading import load_project


class Contents(Struct, frozen=True):
    dialect: str
    processes: list[str]
    templates: list[str]
    tests: list[str]
    sets: list[str]


def inspect(files: dict[str, bytes]) -> Contents:
    project = load_project(files)
    for template in project.templates:
        project.variant(template)
    composition = project.composition
    return Contents(
        composition.dialect.name,
        list(composition.processes),
        ["original", *project.sections["templates"].mapping()],
        list(project.tests),
        list(project.sets),
    )
