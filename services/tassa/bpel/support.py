"""What an expression needs in order to run, and whether we have it.

An activity that we do not run says so in `Activity.unsupported`.
"""

from collections.abc import Iterator, Mapping

from tassa.bpel.namespaces import XPATH_1, XPATH_2
from tassa.xml.nodes import XSD
from tassa.xml.tokens import tokenize

XPATH_2_FUNCTIONS = "http://www.w3.org/2005/xpath-functions"

_LANGUAGES = (XPATH_1, XPATH_2, "http://www.w3.org/TR/1999/REC-xpath-19991116", "http://www.w3.org/TR/xpath")
_IMPLICIT_PREFIXES = {"xs": XSD, "fn": XPATH_2_FUNCTIONS}


def unsupported_in(text: str, prefixes: Mapping[str, str], language: str = XPATH_1) -> str | None:
    """The language, or the first function, of an expression that we do not run."""
    if not language.startswith(_LANGUAGES):
        return f"the expression language {language}"
    for prefixed, namespace, name in prefixed_calls(text, prefixes):
        if namespace not in (None, XSD, XPATH_2_FUNCTIONS):
            from tassa.bpel.functions.table import FUNCTIONS

            if (namespace, name) not in FUNCTIONS:
                return f"the function {prefixed}() of {namespace}"
    return None


def prefixed_calls(text: str, prefixes: Mapping[str, str]) -> Iterator[tuple[str, str | None, str]]:
    """Each call's name as written, its namespace (None if the prefix is not declared) and its local name."""
    for token in tokenize(text):
        if token.kind == "function" and ":" in token.text:
            prefix, _, name = token.text.partition(":")
            yield token.text, prefixes.get(prefix) or _IMPLICIT_PREFIXES.get(prefix), name
