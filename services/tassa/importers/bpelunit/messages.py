"""What a <send> sends, and which fault a <receive> expects."""

from collections.abc import Iterable, Mapping
from html import escape

from lxml import etree

from tassa.adapters.protocol import Shape
from tassa.adapters.soap.envelopes import SOAP_11
from tassa.adapters.soap.faults import CLIENT
from tassa.contracts.messages.fields import Data
from tassa.contracts.messages.mapping import parse_fragment
from tassa.importers.bpelunit.conditions import ActivityXPath
from tassa.importers.bpelunit.deployment import OperationAddress, SuiteDeployment
from tassa.importers.drafts import Keys, one_or_list
from tassa.importers.elements import first, name_of
from tassa.importers.gaps import ImportGap, as_gap
from tassa.importers.holes import HOLE, has_holes, has_markup
from tassa.importers.xpaths import literal
from tassa.project.yaml.encoding import message_text, saved_text
from tassa.project.yaml.message_literal import spelt
from tassa.xml.compare import value_of
from tassa.xml.copies import copy_as, detached
from tassa.xml.nodes import local_name, namespace_of, prefixes_at, resolve, serialize, tag_of, text_of
from tassa.xml.parser import Element


def literal_data(send: Element, evaluation: ActivityXPath, deployment: SuiteDeployment) -> Element:
    """An element around what the send's <data> holds, or around what its <template> gives."""
    data, template = first(send, "data"), first(send, "template")
    source = template if data is None else data
    if source is None:
        raise ImportGap("the send has neither <data> nor <template>", send)
    with as_gap(f"the send's <{name_of(source)}>"):
        if name := source.get("src", "").strip():
            path = deployment.file(name)
            text = (saved_text if data is None else message_text)(deployment.catalog.files[path], path)
        elif next(source.iterchildren("*"), None) is None:
            text = text_of(source)
        else:
            whole = serialize(source)
            text = whole[whole.index(">") + 1 : whole.rindex("<")]
        if data is None:
            plain = text.replace("&gt;", ">").replace("]]>", "]]&gt;") if len(source) else text
            text = evaluation.rendered(source, plain, is_xml=True)
        # Only elements that stand in the suite itself inherit its default namespace.
        in_scope = source.nsmap if len(source) and not name else prefixes_at(source)
        declarations = "".join(f' xmlns{":" + key if key else ""}="{escape(uri)}"' for key, uri in in_scope.items())
        if text.lstrip().startswith("<?xml"):
            text = text.partition("?>")[2]
        return parse_fragment(f"<literalData{declarations}>{text}</literalData>")[0]


def copy_into(holder: Element, copy: Element, text: str) -> None:
    """Applies a <copy> of a mapping, which sets the text of the first node that its `to` selects."""
    try:
        found = holder.xpath(copy.get("to", ""), namespaces=prefixes_at(copy))
    except etree.XPathError as error:
        raise ImportGap(f"the mapping's `to` is not valid XPath ({error})", copy) from None
    node = found[0] if isinstance(found, list) and found else None
    if isinstance(node, etree._Element):
        node.text = text
    elif isinstance(node, etree._ElementUnicodeResult) and (owner := node.getparent()) is not None and not node.is_tail:
        if node.attrname:
            owner.set(node.attrname, text)
        else:
            owner.text = text
    else:
        raise ImportGap("the mapping's `to` selects nothing in the data that is sent", copy)


def message(holder: Element, shape: Shape, wrappers: Iterable[str] = (), added: Mapping[str, str] = {}) -> Data:
    """The message to send, as a test writes it. It is a mapping where that says the same as the XML.

    `wrappers` are the names that rpc style may have put around the parts. `added` are parts beside the data.
    """
    if has_holes(value_of(holder)):  # which elements there are depends on a message
        return _envelope(_inner(holder), holder)
    parts = list(holder.iterchildren("*"))
    if wrappers := list(wrappers):
        if len(parts) == 1 and name_of(parts[0]) in wrappers and name_of(parts[0]) not in getattr(shape, "parts", ()):
            parts = list(parts[0].iterchildren("*"))
        declared = getattr(shape, "parts", {})
        parts = [part for each in parts for part in _as_part(each, declared.get(name_of(each)))]
    given = {each.tag for each in parts}
    text = "\n".join([_written(parts), *(each for name, each in added.items() if name not in given)]).strip()
    if has_holes(text):
        return text
    with as_gap("the message"):
        return spelt(shape, shape.build(text or {}))


def fault(holder: Element, send: Element, address: OperationAddress) -> Data:
    """The fault to send: its name if the operation declares it, and otherwise the envelope that BPELUnit would send."""
    code = resolve(send.get("faultcode", ""), send) or CLIENT
    operation, parts = address.service.operations[address.operation.name], list(holder.iterchildren("*"))
    named = [
        name
        for name, kind in address.operation.faults.items()
        if any((part.element or part.name) == each.tag for part in kind.parts for each in parts[:1])
    ]
    if named and not send.get("faultstring") and (not send.get("faultcode") or code in named):
        name = code if code in named else named[0]
        return {"name": local_name(name), "detail": message(holder, operation.faults[name])}
    binding = f' xmlns:code="{escape(namespace_of(code))}"' if namespace_of(code) else ""
    detail = _inner(holder) if has_holes(value_of(holder)) else _written(parts)
    lines = [
        f"<faultcode{binding}>{'code:' * bool(binding)}{escape(local_name(code))}</faultcode>",
        f"<faultstring>{escape(send.get('faultstring', 'A fault from the test'), quote=False)}</faultstring>",
        *([f"<detail>{detail}</detail>"] if detail else []),
    ]
    content = "\n".join(f"  {line}" for line in lines)
    return _envelope(f"\n<soap:Fault>\n{content}\n</soap:Fault>\n", holder if has_holes(value_of(holder)) else None)


def fault_expectation(receive: Element, xpaths: list[str]) -> Keys:
    """The keys of a step that expects a fault.

    BPELUnit takes any SOAP fault. Engines differ in the code and the reason that they give one.
    """
    checks = list(xpaths)
    if (reason := receive.get("faultstring")) is not None:
        wanted = literal(reason)
        checks.append(f"*/faultstring[. = {wanted} or substring-after(., ':') = {wanted}]")
    code = resolve(receive.get("faultcode", ""), receive) if receive.get("faultcode") else ""
    if code is None:
        raise ImportGap("the prefix of the fault code is not declared", receive)
    if namespace_of(code) == SOAP_11.namespace:
        is_ours = f"substring-after(*/faultcode, ':') = {literal(local_name(code))}"
        # TASSA gives an uncaught fault its name as the code, where engines blame the server.
        checks.append(f"{is_ours} or */faultactor = 'urn:tassa:uncaught'" if local_name(code) == "Server" else is_ours)
    rest: Keys = {"xpath": one_or_list(checks)} if checks else {}
    if code and (namespace_of(code) != SOAP_11.namespace or local_name(code) in ("MustUnderstand", "VersionMismatch")):
        return {"expect_fault": code, **rest}
    return {"one_of": [{"expect_fault": kind, **rest} for kind in ("any", "uncaught")]}


def _as_part(element: Element, part: Data) -> list[Element]:
    """An element as the content of a part.

    An rpc accessor has no namespace, and holds the element of a part that is declared by one.
    """
    if part is None:
        return [element]
    inner = list(element.iterchildren("*"))
    if part.element:
        return inner if [each.tag for each in inner] == [part.element] else [copy_as(element, part.element)]
    return [copy_as(element, name_of(element))] if namespace_of(tag_of(element)) else [element]


def _written(parts: list[Element]) -> str:
    """The parts as text.

    A hole that gives markup may use any prefix in scope, so around one each declaration is kept.
    """
    texts = []
    for part in parts:
        own = parse_fragment(serialize(part))[0] if has_markup(serialize(part)) else detached(part)
        etree.indent(own)
        texts.append(serialize(own))
    return "\n".join(texts)


def _inner(holder: Element) -> str:
    pieces = [*HOLE.finditer(holder.text or "")]
    texts = [each[0] for each in pieces]
    for child in holder:
        texts += [serialize(child)] if isinstance(child.tag, str) else []
        texts += [each[0] for each in HOLE.finditer(child.tail or "")]
    return "".join(texts)


def _envelope(body: str, holder: Element | None) -> str:
    in_scope = {**(prefixes_at(holder) if holder is not None else {}), "soap": SOAP_11.namespace}
    declarations = "".join(f' xmlns:{prefix}="{escape(uri)}"' for prefix, uri in in_scope.items())
    return f"<soap:Envelope{declarations}><soap:Body>{body}</soap:Body></soap:Envelope>"
