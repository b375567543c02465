"""ODE's `deploy.xml`: which service and port each partner link is wired to. Of Oracle's, the preferences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tassa.bpel.activities import Recovery
from tassa.bpel.reading.extensions import recovery_in
from tassa.contracts.catalog import Catalog
from tassa.xml.nodes import local_name, resolve, text_of
from tassa.xml.parser import Element


@dataclass(frozen=True)
class Descriptor:
    """One process's entry. `provides` and `invokes` map a partner link to a qualified service name and a port."""

    path: str | None = None
    provides: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    invokes: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    recovery: Mapping[str, Recovery] = field(default_factory=dict)
    properties: Mapping[str, str] = field(default_factory=dict)


def read_descriptors(catalog: Catalog) -> dict[str, list[Descriptor]]:
    """The entries of every descriptor, by the local name of their process."""
    entries: dict[str, list[Descriptor]] = {}
    for path in catalog.files:
        if path.rpartition("/")[2] == "deploy.xml":
            for entry in catalog.document(path).iterchildren("{*}process"):
                entries.setdefault(local_name(_name(entry)), []).append(_descriptor(entry, path))
    for path in catalog.files:
        if path.rpartition("/")[2] in ("composite.xml", "bpel.xml"):
            for entry in catalog.document(path).iterchildren("{*}component", "{*}BPELProcess"):
                name = entry.get("name") or entry.get("id", "")
                entries.setdefault(name, []).append(Descriptor(path, properties=dict(_preferences(entry))))
    return entries


def _preferences(entry: Element) -> Iterator[tuple[str, str]]:
    for each in entry.iterfind("{*}preferences/{*}property"):
        yield each.get("name", ""), text_of(each)
    for each in entry.iterchildren("{*}property"):
        if name := each.get("name", "").partition("preference.")[2]:
            yield name, text_of(each)


def _descriptor(entry: Element, path: str) -> Descriptor:
    invokes = entry.iterchildren("{*}invoke")
    return Descriptor(
        path,
        _wiring(entry, "provide"),
        _wiring(entry, "invoke"),
        {invoke.get("partnerLink", ""): recovery for invoke in invokes if (recovery := recovery_in(invoke))},
        {_name(each): text_of(each) for each in entry.iterchildren("{*}property")},
    )


def _wiring(entry: Element, direction: str) -> dict[str, tuple[str, str]]:
    return {
        wire.get("partnerLink", ""): (_name(service), service.get("port", ""))
        for wire in entry.iterchildren(f"{{*}}{direction}")
        for service in wire.iterchildren("{*}service")
    }


def _name(element: Element) -> str:
    name = element.get("name", "")
    return resolve(name, element) or name.rpartition(":")[2]
