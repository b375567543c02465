"""Validation by libxml2, on schema documents that we put together from the definitions already found.

Those documents refer only to each other, so libxml2 is never given a location that a user wrote.
"""

import re
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from lxml import etree

from tassa.contracts.definitions import SCHEMA, Definition, DefinitionKey, Definitions, Source, target_namespace
from tassa.contracts.xsd.builtins import BUILTINS
from tassa.errors import InputError
from tassa.xml.copies import detached
from tassa.xml.nodes import XML, XSD, local_name, namespace_of, qname, serialize, tag_of
from tassa.xml.parser import Element

_HOLDERS = "urn:tassa:holders"
_DEFAULTS = ("elementFormDefault", "attributeFormDefault", "blockDefault", "finalDefault")
_NAMESPACE_IN_MESSAGE = re.compile(r"\{[^{}' ]*\}(?=[^\W\d])")
_ONE_AT_A_TIME = threading.Lock()


class Validator:
    """Validates elements, and keeps each schema that it has compiled."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._named = {key: each for key, each in definitions.named.items() if each.source.root.tag == SCHEMA}
        self._compiled: dict[DefinitionKey, etree.XMLSchema | InputError] = {}
        self._whole: etree.XMLSchema | etree.XMLSchemaParseError | None = None
        types = [*BUILTINS, *(key.name for key in self._named if key.kind == "type")]
        self._holders = {name: f"holder{index}" for index, name in enumerate(types) if name != qname(XSD, "NOTATION")}

    def validate(self, element: Element, type_name: str | None) -> list[str]:
        name = tag_of(element)
        schema = self._schema_for(DefinitionKey("type", type_name) if type_name else DefinitionKey("element", name))
        if type_name:
            # libxml2 validates only against an element, so each type has one that holds it.
            element = detached(element)
            element.tag = qname(_HOLDERS, self._holders[type_name])
        # A schema has one log, which a validation on another thread would empty.
        with _ONE_AT_A_TIME:
            if schema.validate(element):
                return []
            errors = list(schema.error_log)
        messages = (error.message.replace(f"'{tag_of(element)}'", f"'{name}'") for error in errors)
        return [_readable(message) for message in messages]

    def _schema_for(self, key: DefinitionKey) -> etree.XMLSchema:
        if key not in self._compiled:
            self._compiled[key] = self._compile_for(key)
        if isinstance(schema := self._compiled[key], InputError):
            raise InputError(schema.problem, schema.place)
        return schema

    def _compile_for(self, key: DefinitionKey) -> etree.XMLSchema | InputError:
        what = f"the {key.kind} '{local_name(key.name)}' of namespace '{namespace_of(key.name)}'"
        if key not in self._named and not (key.kind == "type" and key.name in self._holders):
            return InputError(f"nothing can be validated against {what}, which is not defined; add its schema")
        self._whole = self._whole or self._compile(self._named)
        # A flaw in one definition must not stop the validation of those that do not use it.
        schema = self._whole if isinstance(self._whole, etree.XMLSchema) else self._compile(self._reachable(key))
        if isinstance(schema, etree.XMLSchema):
            return schema
        node, source = self._named[key]
        cause = re.sub(r", line \d+$", "", str(schema))
        return InputError(f"the schema of {what} is not valid ({cause}); correct it", source.place(node))

    def _reachable(self, start: DefinitionKey) -> dict[DefinitionKey, Definition]:
        """What a definition uses, and what an instance may put in its place: substitutes and derived types."""
        edges: dict[DefinitionKey, list[DefinitionKey]] = {key: [] for key in self._named}
        for key, definition in self._named.items():
            for target, node in definition.references():
                if target in edges:
                    edges[key].append(target)
                    if target.kind == key.kind and (node.get("base") or node.get("substitutionGroup")):
                        edges[target].append(key)
        found: dict[DefinitionKey, Definition] = {}
        waiting = [start] if start in edges else []
        while waiting:
            if (key := waiting.pop()) not in found:
                found[key] = self._named[key]
                waiting += edges[key]
        return found

    def _compile(self, chosen: Mapping[DefinitionKey, Definition]) -> etree.XMLSchema | etree.XMLSchemaParseError:
        by_source: dict[Source, list[Element]] = {}
        for node, source in chosen.values():
            by_source.setdefault(source, []).append(node)
        namespaces = {source.namespace: f"tassa:namespace{index}" for index, source in enumerate(by_source)}
        documents: dict[str, str] = {}
        for namespace, address in namespaces.items():
            own = {f"{address}-{i}": each for i, each in enumerate(by_source) if each.namespace == namespace}
            documents[address] = _schema(namespace, (_node("include", schemaLocation=each) for each in own))
            documents |= {at: _excerpt(source, by_source[source], namespaces) for at, source in own.items()}
        imports = [_node("import", namespace=name, schemaLocation=address) for name, address in namespaces.items()]
        types = [*(name for name in BUILTINS if name in self._holders), *(k.name for k in chosen if k.kind == "type")]
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        parser.resolvers.add(_Documents(documents))
        try:
            holders = [_holder(self._holders[name], name) for name in types]
            return etree.XMLSchema(etree.fromstring(_schema(_HOLDERS, [*imports, *holders]), parser))
        except etree.XMLSchemaParseError as error:
            return error
        except (etree.XMLSyntaxError, ValueError) as error:
            return etree.XMLSchemaParseError(str(error))


class _Documents(etree.Resolver):
    """Serves libxml2 the schema documents that were put together, and nothing else."""

    def __init__(self, documents: Mapping[str, str]) -> None:
        self._documents = documents

    def resolve(self, system_url: str | None, public_id: str | None, context: Any) -> Any:
        return self.resolve_string(self._documents.get(system_url or "", "<refused/>"), context)


def _node(kind: str, **attributes: str) -> str:
    given = {name: value for name, value in attributes.items() if value}
    return serialize(etree.Element(qname(XSD, kind), given, nsmap={"xs": XSD}))


def _schema(namespace: str, children: Iterable[str], **defaults: str) -> str:
    return f"{_node('schema', targetNamespace=namespace, **defaults)[:-2]}>{''.join(children)}</xs:schema>"


def _excerpt(source: Source, nodes: list[Element], namespaces: Iterable[str]) -> str:
    """A schema with these definitions, which may refer to any namespace: real files often forget an import."""
    own = target_namespace(source.root)
    imports = [_node("import", namespace=each) for each in namespaces if each not in (own, source.namespace)]
    defaults = {name: source.root.get(name, "") for name in _DEFAULTS}
    return _schema(own, [*imports, *map(serialize, nodes)], **defaults)


def _holder(name: str, type_name: str) -> str:
    namespace, local = namespace_of(type_name), local_name(type_name)
    prefixes = {"xs": XSD, "t": namespace} if namespace not in ("", XSD, XML) else {"xs": XSD}
    prefix = {"": "", XSD: "xs:", XML: "xml:"}.get(namespace, "t:")
    return serialize(etree.Element(qname(XSD, "element"), name=name, type=prefix + local, nsmap=prefixes))


def _readable(message: str) -> str:
    """One of libxml2's messages without its namespaces, unless they are what is wrong."""
    short = _NAMESPACE_IN_MESSAGE.sub("", message)
    clash = re.match(r"Element '([^']*)': This element is not expected\..*[(,] \1[, ]", short)
    return message if clash else short
