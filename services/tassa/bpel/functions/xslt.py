"""doXslTransform (WS-BPEL 2.0 §8.3): XSLT 1.0 on libxslt, and XSLT 2.0 on Saxon.

A stylesheet can reach the project's files and nothing else.
"""

import copy
import functools
import re
from contextvars import ContextVar
from posixpath import dirname, join, normpath
from typing import Any
from urllib.parse import quote, unquote

from lxml import etree

from tassa.bpel.dialect import Dialect
from tassa.bpel.extensions import Extensions
from tassa.bpel.functions.caller import Caller, elements_of, one_element
from tassa.bpel.functions.saxon.items import as_items
from tassa.bpel.functions.saxon.processor import SaxonError
from tassa.bpel.functions.saxon.stylesheets import StylesheetStopped, run_stylesheet
from tassa.bpel.functions.stylesheet_gaps import (
    expressions_in,
    missing_stylesheet,
    output_method,
    stylesheet_gaps,
    stylesheet_paths,
)
from tassa.bpel.functions.stylesheet_versions import XSL, needs_saxon
from tassa.bpel.functions.table import bound_functions
from tassa.bpel.gaps import Gap
from tassa.bpel.model.process import Process
from tassa.bpel.model.thrown import standard_fault
from tassa.contracts.catalog import Catalog
from tassa.errors import InputError, Place, ToolError
from tassa.xml.copies import detached
from tassa.xml.parser import Element
from tassa.xml.tokens import tokenize
from tassa.xml.values import Value, as_string

_PROJECT = "project:///"
_OURS = "urn:tassa:xslt"
_parameters: ContextVar[list[Value]] = ContextVar("parameters")


class _ProjectFiles(etree.Resolver):
    """Serves each stylesheet with its includes and imports pointing at the project's files that they mean."""

    def __init__(self, catalog: Catalog, extensions: Extensions, documents: frozenset[str]) -> None:
        self.catalog = catalog
        self.functions = bound_functions(extensions)
        #: How a root node may be written as an argument. `documents` name the parameters that hold one.
        self.roots = {".", "/", *(f"${name}" for name in documents)}

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        path = unquote((url or "").removeprefix(_PROJECT))
        if not (url or "").startswith(_PROJECT) or path not in self.catalog.files:
            raise ToolError(f"a stylesheet includes '{path}', which is not in the project; add it")
        root = copy.copy(self.catalog.document(path))
        for include in root.iterchildren(f"{{{XSL}}}include", f"{{{XSL}}}import"):
            include.set("href", _PROJECT + quote(self.catalog.locate(include.get("href"), None, path) or ""))
        for element in root.iter("*"):
            for text in [each for each in expressions_in(element) if "(" in each]:
                if (changed := self._without_root_arguments(text, element)) != text:
                    element.attrib.update({name: value.replace(text, changed) for name, value in element.items()})
        return self.resolve_string(etree.tostring(root), context, base_url=url)

    def _without_root_arguments(self, text: str, element: Element) -> str:
        """lxml passes a root node to our functions as nothing at all, so they get its element in its place."""
        pieces = [token.text for token in tokenize(text)]
        places = [index for index, each in enumerate(pieces) if each.strip()]
        is_ours: list[bool] = []
        for before, index, after in zip([0, *places], places, [*places[1:], 0], strict=False):
            piece = pieces[index]
            if piece in "([":
                prefix, _, name = pieces[before].partition(":")
                is_ours.append(piece == "(" and (element.nsmap.get(prefix), name) in self.functions)
            elif piece in ")]":
                del is_ours[-1:]
            elif piece in self.roots and is_ours[-1:] == [True] and pieces[before] in "(," and pieces[after] in ",)":
                pieces[index] = f"(({piece})[..] | ({piece})[not(..)]/*)"
        return "".join(pieces)


def transform(
    caller: Caller,
    location: Value,
    source: Value,
    *parameters: Value,
    as_documents: bool = False,
    by_method: bool = False,
) -> Value:
    """`parameters` are pairs of a name and a value. With `as_documents`, an element is passed as a document.

    With `by_method`, a stylesheet whose output method is `text` or `html` gives text, even if it makes elements.
    """
    document = detached(one_element(source, "doXslTransform", "xsltInvalidSource"))
    process, named = caller.process, as_string(location)
    path = process.catalog.locate(named, None, process.path)
    if path is None:
        # A URL, or a path out of the project, may well lead to a file on the server.
        is_inside = ":" not in named and not normpath(join(dirname(process.path), named)).startswith(("..", "/"))
        if process.dialect.behaviour.stylesheet_faults and is_inside and not _would_hide_a_missing_stylesheet(process):
            raise standard_fault("xsltStylesheetNotFound", f"the stylesheet '{named}' is not in the project")
        raise missing_stylesheet(named, caller.place).error()
    values = {as_string(name): value for name, value in zip(parameters[::2], parameters[1::2], strict=True)}
    documents = frozenset(name for name, value in values.items() if as_documents and elements_of(value))
    try:
        run = _on_saxon if _is_version_2(process.catalog, path) else _on_libxslt
        as_text = by_method and _output_method(process.catalog, path) not in (None, "xml")
        return run(caller, path, document, values, documents, as_text)
    except InputError as error:
        raise ToolError(error.problem, error.place or Place(path)) from None


def _would_hide_a_missing_stylesheet(process: Process) -> bool:
    """Whether a catchAll may take the standard's fault, so that nobody learns that the project lacks a file."""
    catches = [catch for each in process.scope.walk() for catch in getattr(each, "catches", ())]
    return "xsltStylesheetNotFound" not in process.caught and any(not (each.fault or each.variable) for each in catches)


@functools.lru_cache(maxsize=256)
def _is_version_2(catalog: Catalog, path: str) -> bool:
    return needs_saxon(map(catalog.document, stylesheet_paths(catalog, path)))


_output_method = functools.lru_cache(maxsize=256)(output_method)


def _on_saxon(
    caller: Caller, path: str, source: Element, values: dict[str, Value], documents: frozenset[str], as_text: bool
) -> Value:
    parameters = {name: as_items(value, as_documents=name in documents) for name, value in values.items()}
    try:
        return run_stylesheet(caller, path, source, parameters, as_text=as_text)
    except SaxonError as error:
        # Saxon checks types more strictly than a vendor's own processor may.
        is_to_blame = caller.process.dialect.behaviour.stylesheet_faults and not error.is_our_doing
        if is_to_blame or isinstance(error, StylesheetStopped):
            raise standard_fault("subLanguageExecutionFault", f"the stylesheet '{path}' failed: {error}") from None
        raise Gap(f"this stylesheet, on which its XSLT 2.0 processor stops ({error})", Place(path)).error() from None


def _on_libxslt(
    caller: Caller, path: str, source: Element, values: dict[str, Value], documents: frozenset[str], as_text: bool
) -> Value:
    process = caller.process
    given = [[*map(detached, elements_of(value))] if name in documents else value for name, value in values.items()]
    reset = _parameters.set(given)
    try:
        result = _stylesheet(process.catalog, path, tuple(values), documents, process.dialect.extensions)(source)
    except etree.XSLTError as error:
        raise _failure(error, path, process.dialect) from None
    finally:
        _parameters.reset(reset)
    if as_text:
        is_html = _output_method(process.catalog, path) == "html"
        return str(result).removesuffix("\n") if is_html else str(result)  # that line break is libxslt's own
    root = result.getroot()
    return [root] if root is not None else re.sub(r"\A<\?xml.*?\?>\s*|\n\Z", "", str(result))


def _failure(error: etree.XSLTError, path: str, dialect: Dialect) -> Exception:
    """A fault where the stylesheet is to blame on any processor, and otherwise an error."""
    log = " ".join([str(error), *(entry.message for entry in error.error_log)])
    is_ours = re.search(r"Unregistered function|denied|refused|recursion|[Mm]emory|Invalid expression", log)
    # <xsl:message terminate="yes"> leaves nothing in the log but its own text.
    is_deliberate = isinstance(error, etree.XSLTApplyError) and not re.search(r"(runtime|compilation) error", log)
    if not is_ours and (dialect.behaviour.stylesheet_faults or is_deliberate):
        return standard_fault("subLanguageExecutionFault", f"the stylesheet '{path}' failed: {error}")
    return Gap(f"this stylesheet, on which its XSLT 1.0 processor stops ({error})", Place(path)).error()


def _refuse(gap: Gap, *arguments: object) -> None:
    raise gap.error()


@functools.lru_cache(maxsize=64)
def _stylesheet(
    catalog: Catalog, path: str, parameters: tuple[str, ...], documents: frozenset[str], extensions: Extensions
) -> etree.XSLT:
    """The compiled stylesheet, imported by one of ours that sets its parameters, since libxslt takes only text."""
    unknown: dict[tuple[str, str], Any] = {}
    for gap, function in stylesheet_gaps(catalog, path, extensions):
        if function is None:
            raise gap.error()
        unknown.setdefault(function, functools.partial(_refuse, gap))
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    parser.resolvers.add(_ProjectFiles(catalog, extensions, documents))
    root = etree.fromstring(
        f'<stylesheet version="1.0" xmlns="{XSL}" xmlns:tassa="{_OURS}"/>', parser, base_url=_PROJECT
    )
    etree.SubElement(root, f"{{{XSL}}}import", href=_PROJECT + quote(path))
    # lxml decodes a text result by this stylesheet's encoding, and libxslt would write it in the imported one's.
    etree.SubElement(root, f"{{{XSL}}}output", encoding="UTF-8")
    for index, name in enumerate(parameters):
        etree.SubElement(
            root, f"{{{XSL}}}param", name=name, select=f"tassa:value({index}){'/..' * (name in documents)}"
        )
    functions: dict[Any, Any] = {
        **bound_functions(extensions),
        **unknown,
        (_OURS, "value"): lambda context, index: _parameters.get()[int(index)],
    }
    return etree.XSLT(root, extensions=functions, access_control=etree.XSLTAccessControl.DENY_ALL)
