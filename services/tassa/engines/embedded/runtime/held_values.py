"""The variables of a copy, and what they held, for the reason of a `selectionFailure`."""

import re
from collections.abc import Iterator

from lxml import etree

from tassa.bpel.model.declarations import BpelExpression, Copy, PropertySpec, Source, Variable, VariableSpec
from tassa.engines.embedded.runtime.frames import ScopeFrame, VariableCell
from tassa.engines.embedded.xpath.rewriting import significant
from tassa.xml.copies import detached
from tassa.xml.nodes import serialize
from tassa.xml.parser import Element

_SHOWN_CHARACTERS = 400


def variables_in(spec: Source | None) -> list[Variable]:
    """The variables that one side of a copy names, in their order."""
    match spec:
        case VariableSpec(variable) | PropertySpec(variable):
            return [variable]
        case BpelExpression(text=text, variables=known):
            # getVariableData names its variable in a string.
            tokens = significant(text)
            names = (
                token.text[1:] if token.kind == "variable" else token.text[1:-1]
                for index, token in enumerate(tokens)
                if token.kind == "variable" or (token.kind == "string" and "getVariable" in tokens[index - 2].text)
            )
            found = (known.get(name) or known.get(name.partition(".")[0]) for name in names)
            return list(dict.fromkeys(filter(None, found)))
    return []


def written_by(operation: Copy) -> Variable | None:
    return next(iter(variables_in(operation.target)), None)


def held_by(spec: Source | None, frame: ScopeFrame) -> str:
    """A clause for each variable of the spec, to end a reason with."""
    return "".join(f"; {clause}" for variable in variables_in(spec) for clause in _clauses(frame.slots[variable]))


def _clauses(cell: VariableCell) -> Iterator[str]:
    name = cell.variable.name
    if not cell.parts:
        yield f"${name} held nothing"
    for part, value in cell.parts.items():
        yield f"${name}{'.' * bool(part)}{part} held {shown(value)}"


def shown(value: Element) -> str:
    """The start of an element, on one line. It is cut only after a tag, so that a secret stays whole and is masked."""
    tidy = detached(value)
    etree.cleanup_namespaces(tidy)
    text = re.sub(r">\s+<", "><", serialize(tidy))
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    return f"{text[: text.rfind('>', 0, _SHOWN_CHARACTERS) + 1]}…"
