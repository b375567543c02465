"""What `tassa check` says of a process for OpenESB: the settings that this engine passes over."""

from collections.abc import Iterator

from tassa.bpel.check.problems import Breach, warning
from tassa.bpel.check.process_view import ProcessView, children, kind, label
from tassa.bpel.reading.context import is_yes

#: Settings that TASSA passes over as the engine does, each with what happens instead.
_IGNORED = {
    "exitOnStandardFault": "the fault goes to the handlers",
    "parallel": "the branches run one after the other",
    "isolated": "parallel branches see each other's writes",
    "keepSrcElementName": "the target keeps its name",
}


def ignored(view: ProcessView) -> Iterator[Breach]:
    if view.dialect.name != "openesb":
        return
    for element in view.elements:
        for setting in (each for each in _IGNORED if is_yes(element, each)):
            yield warning("openesb-ignores", element, f'OpenESB ignores {setting}="yes": {_IGNORED[setting]}')
        if kind(element) == "variable" and children(element, "from"):
            problem = f"OpenESB ignores the initial value of {label(element)}; give it in an assign"
            yield warning("openesb-ignores", element, problem)


RULES = (ignored,)
