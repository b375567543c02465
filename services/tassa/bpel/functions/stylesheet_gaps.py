"""Finds what a stylesheet needs beyond its version of XSLT and our functions. libxslt passes over much of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tassa.bpel.extensions import Extensions
from tassa.bpel.functions.stylesheet_versions import (
    VERSION_1,
    XSL,
    needs_saxon,
    own_prefixes,
    version_2_gaps,
    version_at,
)
from tassa.bpel.functions.support import XPATH_1_FUNCTIONS, prefixed_calls
from tassa.bpel.functions.table import bound_functions
from tassa.bpel.gaps import Gap
from tassa.contracts.catalog import Catalog
from tassa.errors import Place
from tassa.xml.nodes import local_name, namespace_of, prefixes_at, qname, resolve, tag_of
from tassa.xml.parser import Element
from tassa.xml.tokens import tokenize

_EXSLT = "http://exslt.org/"

#: The elements of XSLT 1.0 with their attributes (Appendix B).
_ATTRIBUTES = {
    **dict.fromkeys(("stylesheet", "transform"), "id version extension-element-prefixes exclude-result-prefixes"),
    **dict.fromkeys(("import", "include"), "href"),
    **dict.fromkeys(("strip-space", "preserve-space"), "elements"),
    **dict.fromkeys(("variable", "param", "with-param"), "name select"),
    **dict.fromkeys(("copy-of", "for-each"), "select"),
    **dict.fromkeys(("if", "when"), "test"),
    **dict.fromkeys(("call-template", "processing-instruction"), "name"),
    **dict.fromkeys(("apply-imports", "choose", "otherwise", "comment", "fallback"), ""),
    "apply-templates": "select mode",
    "attribute": "name namespace",
    "attribute-set": "name use-attribute-sets",
    "copy": "use-attribute-sets",
    "decimal-format": "name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille zero-digit "
    "digit pattern-separator",
    "element": "name namespace use-attribute-sets",
    "key": "name match use",
    "message": "terminate",
    "namespace-alias": "stylesheet-prefix result-prefix",
    "number": "level count from value format lang letter-value grouping-separator grouping-size",
    "output": "method version encoding omit-xml-declaration standalone doctype-public doctype-system indent media-type "
    "cdata-section-elements",
    "sort": "select lang data-type order case-order",
    "template": "match name priority mode",
    "text": "disable-output-escaping",
    "value-of": "select disable-output-escaping",
}
_EXPRESSION_ATTRIBUTES = (
    *("select", "test", "match", "use", "value", "count", "from"),
    *("group-by", "group-adjacent", "group-starting-with", "group-ending-with"),
)
#: XSLT 1.0 §12 and §15. `document` is left out, since a stylesheet may read no file.
_FUNCTIONS = XPATH_1_FUNCTIONS | {
    *("key", "format-number", "current", "unparsed-entity-uri", "generate-id", "system-property"),
    *("element-available", "function-available"),
}


class StylesheetGap(NamedTuple):
    """A gap in a stylesheet. One with a `function` is reached by calling that; any other by using the stylesheet."""

    gap: Gap
    function: tuple[str, str] | None = None


def stylesheet_paths(catalog: Catalog, path: str) -> list[str]:
    """A stylesheet, and all that it includes or imports and the project has."""
    paths = [path]
    for each in paths:
        found = (catalog.locate(include.get("href", ""), None, each) for include in _includes(catalog, each))
        paths += [other for other in dict.fromkeys(found) if other and other not in paths]
    return paths


def output_method(catalog: Catalog, path: str, within: tuple[str, ...] = ()) -> str | None:
    """The method that `<xsl:output>` declares. The last declaration counts, and imports come first (XSLT 1.0 §16)."""
    tags = (qname(XSL, each) for each in ("output", "include", "import"))
    for each in catalog.document(path).iterchildren(*tags, reversed=True):
        method = each.get("method", "").strip()
        module = catalog.locate(each.attrib["href"], None, path) if "href" in each.attrib else None
        if found := method or (module and module not in within and output_method(catalog, module, (*within, path))):
            return found
    return None


def stylesheet_gaps(catalog: Catalog, path: str, extensions: Extensions) -> list[StylesheetGap]:
    """Those of a stylesheet and of all that it includes or imports."""
    documents = {each: catalog.document(each) for each in stylesheet_paths(catalog, path)}
    gaps = [
        StylesheetGap(missing_stylesheet(include.get("href", ""), Place(each, include.sourceline or 0)))
        for each in documents
        for include in _includes(catalog, each)
        if catalog.locate(include.get("href", ""), None, each) is None
    ]
    is_version_2, prefixes = needs_saxon(documents.values()), own_prefixes(documents.values())
    tags = (f"{{{_EXSLT}functions}}function", qname(XSL, "function"))
    defined = {resolve(each.get("name", ""), each) for root in documents.values() for each in root.iter(*tags)}
    defined |= {qname(*each) for each in bound_functions(extensions)}
    for each, root in documents.items():
        for element in root.iter("*"):
            place = Place(each, element.sourceline or 0)
            markup = version_2_gaps(element, prefixes) if is_version_2 else _markup_gaps(element)
            gaps += (StylesheetGap(Gap(what, place)) for what in markup)
            for text in expressions_in(element):
                gaps += _function_gaps(text, element, defined, place, is_version_2=is_version_2)
    return list(dict.fromkeys(gaps))


def _includes(catalog: Catalog, path: str) -> Iterator[Element]:
    return catalog.document(path).iterchildren(qname(XSL, "include"), qname(XSL, "import"))


def missing_stylesheet(location: str, place: Place) -> Gap:
    remedy = "add that file, or map its location to one under `imports:` in tassa.yaml"
    return Gap(f"the stylesheet '{location}', which is not in the project", place, remedy)


def _markup_gaps(element: Element) -> Iterator[str]:
    name, is_xslt = local_name(tag_of(element)), namespace_of(tag_of(element)) == XSL
    is_root = is_xslt and name in ("stylesheet", "transform")
    if (version := version_at(element)) not in (None, *VERSION_1):
        yield f"XSLT {version}"
    prefixes = "extension-element-prefixes"
    for prefix in element.get(prefixes if is_root else qname(XSL, prefixes), "").split():
        namespace = element.nsmap.get(None if prefix == "#default" else prefix, _EXSLT)
        if not namespace.startswith(_EXSLT) and next(element.iter(qname(namespace, "*")), None) is not None:
            yield f"the stylesheet's extension elements of {namespace}"
    if is_xslt and name not in _ATTRIBUTES:
        yield f"<xsl:{name}>, which XSLT 1.0 does not have"
    elif is_xslt:
        # The standard lets no attribute in a namespace change what an instruction does (§2.1).
        unknown = (each for each in element.attrib if not namespace_of(each) and each not in _ATTRIBUTES[name].split())
        yield from (f"the attribute '{each}' of <xsl:{name}>, which XSLT 1.0 does not have" for each in unknown)


def expressions_in(element: Element) -> Iterator[str]:
    for name, value in element.items():
        if name in _EXPRESSION_ATTRIBUTES and namespace_of(tag_of(element)).startswith((XSL, _EXSLT)):
            yield value
        else:
            yield from filter(None, re.findall(r"""\{\{|\{((?:'[^']*'|"[^"]*"|[^}])*)\}""", value))


def _function_gaps(
    text: str, element: Element, defined: set[str | None], place: Place, *, is_version_2: bool
) -> Iterator[StylesheetGap]:
    """Saxon knows the functions of the standards itself, and names one that it lacks."""
    for token in () if is_version_2 else tokenize(text):
        if token.kind == "function" and ":" not in token.text and token.text not in _FUNCTIONS:
            yield StylesheetGap(Gap(f"the function {token.text}() in a stylesheet", place))
    prefixes = prefixes_at(element)
    for prefixed, _, name in prefixed_calls(text, prefixes):
        namespace = prefixes.get(prefixed.partition(":")[0], "")
        if is_version_2 and namespace.startswith("http://www.w3.org/"):
            continue
        if not (namespace.startswith(_EXSLT) or qname(namespace, name) in defined):
            gap = Gap(f"the function {prefixed}() of {namespace or 'an undeclared prefix'}", place)
            yield StylesheetGap(gap, (namespace, name) if namespace else None)
