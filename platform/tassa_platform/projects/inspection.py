"""Loads a project, to refuse a broken one and to learn what a good one holds. It runs in the capped child."""

from msgspec import Struct


class Contents(Struct, frozen=True):
    dialect: str
    processes: list[str]
    templates: list[str]
    tests: list[str]
    sets: list[str]


def inspect(files: dict[str, bytes]) -> Contents:
    from tassa.project.loading import load_project

    project = load_project(files)
    processes = [process.name for process in project.composition.processes]
    return Contents(project.dialect.name, processes, list(project.templates), list(project.tests), list(project.sets))
