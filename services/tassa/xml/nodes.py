"""Names and elements. A qualified name is a string in Clark notation: `{namespace}local`."""

import re

from lxml import etree

from tassa.xml.parser import Element

XML = "http://www.w3.org/XML/1998/namespace"
XSD = "http://www.w3.org/2001/XMLSchema"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
XSI_TYPE = f"{{{XSI}}}type"

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def qname(namespace: str | None, local: str) -> str:
    return f"{{{namespace}}}{local}" if namespace else local


def local_name(name: str) -> str:
    return name[name.rfind("}") + 1 :]


def namespace_of(name: str) -> str:
    return name[1 : name.rfind("}")] if name.startswith("{") else ""


def tag_of(element: Element) -> str:
    """The qualified name of an element that is known not to be a comment or an instruction."""
    return element.tag  # type: ignore[return-value]


def first_child(parent: Element, tag: str) -> Element | None:
    """The first child with a tag. `find` takes several times as long, since it reads its argument as a path."""
    return next(parent.iterchildren(tag), None)


def resolve(prefixed: str, element: Element) -> str | None:
    """The qualified name that `prefix:local` means at an element, or None if the prefix is not declared there."""
    prefix, _, local = prefixed.strip().rpartition(":")
    namespace = XML if prefix == "xml" else element.nsmap.get(prefix or None)
    return None if prefix and namespace is None else qname(namespace, local)


def name_as_value(name: str, element: Element) -> str | etree.QName:
    """A qualified name, to be set as the text or an attribute of an element. It gets a prefix if it needs one.

    Never set an `etree.QName` directly: lxml 6 crashes the process if its namespace is the element's default.
    """
    value, in_scope = etree.QName(name), element.nsmap
    if not value.namespace or in_scope.get(None) != value.namespace:
        return value
    prefix = next((f"{key}:" for key, namespace in in_scope.items() if key and namespace == value.namespace), "")
    return prefix + value.localname


def prefixes_at(element: Element) -> dict[str, str]:
    """The prefixes in scope, as XPath wants them: without the default namespace."""
    return {prefix: namespace for prefix, namespace in element.nsmap.items() if prefix}


def text_of(element: Element) -> str:
    """The string value, as XPath defines it."""
    return "".join(element.itertext()) if len(element) else element.text or ""


def xml_text(text: str) -> str:
    """A text with U+FFFD in place of each character that XML cannot carry."""
    return _NOT_XML.sub("\ufffd", text)


def serialize(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)
