"""Names in an XPath that the schemas show to be mistyped. Within not() or count(), such a name would always pass."""

import difflib
from functools import cached_property

from tassa.contracts.catalog import Catalog
from tassa.xml.nodes import local_name, namespace_of

_LIKENESS = 0.8


class ElementNames:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def meant_by(self, name: str) -> str | None:
        """The declared element that a qualified name stands for, if it is not declared itself.

        A name that is like no declared one is taken as it is: a test may well say that nothing of the kind comes.
        """
        own, local = self._declared.get(namespace_of(name), ()), local_name(name)
        if not own or local in own:
            return None
        for namespace in (each for each, names in self._declared.items() if local in names):
            return f"'{local}' of '{namespace}'" if namespace else f"'{local}' with no prefix"
        spellings = {each.lower(): each for each in sorted(own)}
        near = difflib.get_close_matches(local.lower(), spellings, 1, _LIKENESS)
        return f"'{spellings[near[0]]}'" if near else None

    @cached_property
    def _declared(self) -> dict[str, set[str]]:
        """Local names by namespace."""
        paths = [path for path in self._catalog.files if path.lower().endswith((".wsdl", ".xsd"))]
        found: dict[str, set[str]] = {}
        for name in self._catalog.contracts(paths).schemas.all_element_names():
            found.setdefault(namespace_of(name), set()).add(local_name(name))
        return found
