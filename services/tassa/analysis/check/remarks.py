"""A problem of a project's tests or model, before it is filed under its file."""

from typing import Literal, NamedTuple

from tassa.errors import Place


class Remark(NamedTuple):
    rule: str
    place: Place
    message: str
    severity: Literal["error", "warning"] = "error"
