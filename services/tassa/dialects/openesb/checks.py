"""What `tassa check` says of a process for OpenESB: where that engine does not do what the process asks."""

from collections.abc import Iterator

from tassa.bpel.check.problems import Breach, warning
from tassa.bpel.check.process_view import ProcessView, children, kind, label
from tassa.bpel.reading.context import is_yes

#: Settings that TASSA passes over as the engine does, each with what happens instead.
_IGNORED = {"exitOnStandardFault": "the fault goes to the handlers", "parallel": "the branches run one after the other"}
#: No class of the engine's `model/runtime` reads any of these. TASSA runs them as the standard says.
_LACKING_SETTINGS = ("isolated", "keepSrcElementName")
_LACKING_ELEMENTS = ("links", "fromParts", "toParts")
#: `RethrowUnitImpl` takes the fault of the nearest scope, and one within a handler has none.
_AROUND_RETHROW = ("{*}scope", "{*}catch", "{*}catchAll")


def ignored(view: ProcessView) -> Iterator[Breach]:
    if view.dialect.name != "openesb":
        return
    for element in view.elements:
        for setting in (each for each in _IGNORED if is_yes(element, each)):
            yield warning("openesb-ignores", element, f'OpenESB ignores {setting}="yes": {_IGNORED[setting]}')


def lacking(view: ProcessView) -> Iterator[Breach]:
    if view.dialect.name != "openesb":
        return
    for element in view.elements:
        found = [f'{each}="yes"' for each in _LACKING_SETTINGS if is_yes(element, each)]
        if kind(element) in _LACKING_ELEMENTS:
            found.append(f"<{kind(element)}>")
        if kind(element) == "variable" and children(element, "from"):
            found.append(f"the initial value of {label(element)}")
        if kind(element) in ("from", "to") and children(element, "query"):  # FromXmlParser, ToXmlParser
            found.append(f"a <query> in a <{kind(element)}>")
        if kind(element) == "rethrow" and kind(next(element.iterancestors(*_AROUND_RETHROW), element)) == "scope":
            found.append("a <rethrow> in a scope within a fault handler")
        for what in found:
            problem = f"OpenESB does not implement {what}, though TASSA runs it; write the process without it"
            yield warning("openesb-lacks", element, problem)


RULES = (ignored, lacking)
