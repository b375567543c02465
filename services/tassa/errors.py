"""What can go wrong other than the system under test, which gets a verdict and never an exception."""

import difflib
from collections.abc import Iterable

from msgspec import Struct


class Place(Struct, frozen=True, order=True, gc=False):
    """A line of a project's file. Line 0 stands for the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class TassaError(Exception):
    """A problem that is shown to the user as one message: the place, what is wrong, and what to do."""

    def __init__(self, problem: str, place: Place | None = None) -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if self.place else self.problem


class InputError(TassaError):
    """The command or the project is wrong: exit status 2, HTTP 400."""


class ToolError(TassaError):
    """TASSA could not do its job: the verdict `error`, exit status 3."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest valid one, or else the choices."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"did you mean '{choices[nearest[0]]}'?"
    if not choices:
        return "there is none to choose from"
    listed = list(choices.values())
    return f"choose from {', '.join(listed[:12])}{', …' if len(listed) > 12 else ''}"
