"""doXslTransform (WS-BPEL 2.0 §8.3). A stylesheet can reach the project's files and nothing else."""

import functools
import re
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote, unquote

from lxml import etree

from tassa.bpel.functions.caller import Caller, one_element
from tassa.bpel.thrown import standard_fault
from tassa.contracts.catalog import Catalog
from tassa.errors import InputError, Place, ToolError
from tassa.xml.nodes import detached
from tassa.xml.values import Value, as_string

_XSL = "http://www.w3.org/1999/XSL/Transform"
# libxslt passes over these without a word in a stylesheet that says it is version 2.0.
_XSLT_2 = [
    f"{{{_XSL}}}{name}"
    for name in ("analyze-string", "for-each-group", "function", "namespace", "next-match", "perform-sort", "sequence")
]
_PROJECT = "project:///"
_OURS = "urn:tassa:xslt"
_parameters: ContextVar[list[Value]] = ContextVar("parameters")


class _ProjectFiles(etree.Resolver):
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        path = unquote((url or "").removeprefix(_PROJECT))
        if not (url or "").startswith(_PROJECT) or path not in self.catalog.files:
            raise ToolError(f"a stylesheet includes '{path}', which is not in the project; add it")
        return self.resolve_string(_source(self.catalog, path), context, base_url=url)


def transform(caller: Caller, location: Value, source: Value, *parameters: Value) -> Value:
    document = detached(one_element(source, "doXslTransform", "xsltInvalidSource"))
    process = caller.process
    path = process.catalog.locate(as_string(location), None, process.path)
    if path is None:
        raise standard_fault("xsltStylesheetNotFound", f"the stylesheet '{as_string(location)}' is not in the project")
    if len(parameters) % 2:
        raise standard_fault("subLanguageExecutionFault", "doXslTransform takes its parameters as name and value pairs")
    values = {as_string(name): value for name, value in zip(parameters[::2], parameters[1::2], strict=True)}
    try:
        _parameters.set(list(values.values()))
        result = _stylesheet(process.catalog, path, tuple(values))(document)
    except (etree.XSLTError, InputError) as error:
        log = " ".join(entry.message for entry in getattr(error, "error_log", ()))
        if re.search(r"Unregistered function|rights for .* denied|read for .* refused|DOCTYPE", f"{error} {log}"):
            raise ToolError(f"the stylesheet needs what TASSA does not run: {error}", Place(path)) from None
        raise standard_fault("subLanguageExecutionFault", f"the stylesheet '{path}' failed: {error}") from None
    root = result.getroot()
    return [root] if root is not None else re.sub(r"\A<\?xml.*?\?>\s*|\n\Z", "", str(result))


@functools.lru_cache(maxsize=64)
def _stylesheet(catalog: Catalog, path: str, parameters: tuple[str, ...]) -> etree.XSLT:
    """libxslt takes only text for a parameter, so a stylesheet around the user's sets each to a value of any type."""
    from tassa.bpel.functions.table import bound_functions  # the table holds this module's function too

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    parser.resolvers.add(_ProjectFiles(catalog))
    root = etree.fromstring(
        f'<stylesheet version="1.0" xmlns="{_XSL}" xmlns:tassa="{_OURS}"/>', parser, base_url=_PROJECT
    )
    etree.SubElement(root, f"{{{_XSL}}}import", href=_PROJECT + quote(path))
    for index, name in enumerate(parameters):
        etree.SubElement(root, f"{{{_XSL}}}param", name=name, select=f"tassa:value({index})")
    functions: dict[Any, Any] = {
        **bound_functions(),
        (_OURS, "value"): lambda context, index: _parameters.get()[int(index)],
    }
    return etree.XSLT(root, extensions=functions, access_control=etree.XSLTAccessControl.DENY_ALL)


def _source(catalog: Catalog, path: str) -> bytes:
    root = catalog.document(path)
    for newer in root.iter(*_XSLT_2):
        raise ToolError("TASSA runs XSLT 1.0, and this instruction is 2.0", Place(path, newer.sourceline or 0))
    return etree.tostring(root)
