"""Takes the plain paths out of an XPath 2.0 expression, so that libxml2 can select their nodes beforehand.

elementpath walks a variable's whole tree in Python at each evaluation, which makes a loop over a long list slow.
"""

import re
from collections.abc import Container, Sequence

from msgspec import Struct

from tassa.xml.tokens import Token

# The patterns are over one letter for each token: see `_letter`.
_POSITION = r"(?:\[[i1f+=()]+\])?"
_PATH = rf"(?<!/)v(?=/)(?:/n{_POSITION})*(?:/@n|/t\(\))?(?![/\[])"
_PLAIN = re.compile(rf"c\({_PATH}\)|{_PATH}")
_IN_A_POSITION = ("position", "last", "number", "round")
#: With any of these, an expression may need to know where in its tree a node is.
_OUTWARD = {"..", "::", "|", "union", "intersect", "except", "is", "root", "lang", "name", "local-name", "node-name"}


class PlainPath(Struct, frozen=True):
    """A path from one variable, or the count of one. `numbers` are the variables in its predicates."""

    text: str
    variable: str
    numbers: tuple[str, ...]


def without_plain_paths(
    tokens: Sequence[Token], nodes: Container[str], numbers: Container[str]
) -> tuple[list[Token], dict[str, PlainPath]]:
    """The tokens with a new variable for each plain path, and those paths by their variables' names.

    `nodes` and `numbers` are the names of the variables that hold such a value.
    """
    kept = list(tokens)
    paths: dict[str, PlainPath] = {}
    letters = "".join(_letter(each, nodes, numbers) for each in tokens)
    is_outward = any(each.text in _OUTWARD and each.kind != "name" for each in tokens) or ")/" in letters
    for found in () if is_outward else reversed(list(_PLAIN.finditer(letters))):
        path, name = tokens[found.start() : found.end()], f"_path{len(paths)}"
        variable, *others = (each.text[1:] for each in path if each.kind == "variable")
        paths[name] = PlainPath(" ".join(each.text for each in path), variable, tuple(others))
        kept[found.start() : found.end()] = [Token("variable", f"${name}")]
    return kept, paths


def _letter(token: Token, nodes: Container[str], numbers: Container[str]) -> str:
    match token:
        case ("variable", text):
            return "v" if text[1:] in nodes else "i" if text[1:] in numbers else "?"
        case ("number", text) if text.isdecimal():
            return "1"
        case ("function", text):
            return "c" if text == "count" else "f" if text in _IN_A_POSITION else "?"
        case ("name", text) if not text.startswith("*:"):
            return "n"
        case ("node-type", "text"):
            return "t"
        case ("operator", "+" | "-"):
            return "+"
        case ("operator", "//"):
            return "/"
    return token.text if token.text in ("/", "@", "=", "(", ")", "[", "]") else "?"
