"""Gaps: the things in a project that TASSA does not run.

`tassa check` names each one. Reaching one raises a `ToolError`, which no BPEL handler can catch.
"""

from typing import Literal

from msgspec import Struct

from tassa.errors import Place, ToolError

REPLACE_ACTIVITY = "replace this activity with a template step"
REMOVE_FROM_COPY = "test a copy of the project without it"
#: An attribute by which a dialect's rewrite makes an activity a gap. Its value completes "TASSA does not run …".
NOT_RUN = "{urn:tassa:gaps}notRun"
#: An attribute of an activity that a dialect's rewrite made, to which the standard's rules on names do not apply.
REWRITTEN = "{urn:tassa:gaps}rewritten"
#: The name of a gap that the standard has, and that the dialect's engine does not implement.
UNIMPLEMENTED = "{urn:tassa:gaps}unimplemented"


class Gap(Struct, frozen=True):
    """One thing that is not run. `what` completes "TASSA does not run …", and `name` is its XML name, if it has one."""

    what: str
    place: Place
    remedy: str = REPLACE_ACTIVITY
    name: str = ""
    #: The activity needs what the project lacks. Then `what` is the whole message, and `name` the partner link.
    is_missing: bool = False

    @property
    def message(self) -> str:
        if self.is_missing:
            return self.what
        return f"TASSA does not run {self.what}; {self.remedy}"

    def error(self) -> ToolError:
        return ToolError(self.message, self.place)


class DescriptorGap(Struct, frozen=True):
    """A gap in a deployment descriptor, and the moment at which a process reaches it.

    | `when`          | It is reached when                                                      |
    | start           | an instance starts                                                      |
    | one-way start   | an instance starts, in a process that a one-way message can start       |
    | call            | an invoke on `link` is answered by no template, mock or live partner    |
    | fault           | an invoke on `link` throws `fault`                                      |
    | rule            | the descriptor's `fault_rules` lead to it                               |

    A `link` or `fault` of None stands for any.
    """

    gap: Gap
    when: Literal["start", "one-way start", "call", "fault", "rule"] = "start"
    link: str | None = None
    fault: str | None = None
