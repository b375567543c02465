"""The messages of a composite test, which stand in it or in its suite's folder `messages`."""

import posixpath

from tassa.errors import InputError
from tassa.files import Files
from tassa.importers.gaps import ImportGap
from tassa.xml.copies import detached
from tassa.xml.nodes import XSI, qname, serialize, text_of
from tassa.xml.parser import Element, parse_source


class TestFiles:
    """The files of the suite that has the test at `path`."""

    __test__ = False  # not one of pytest's

    def __init__(self, files: Files, path: str) -> None:
        self._files = files
        self._suite = posixpath.dirname(posixpath.dirname(path))

    def path_of(self, folder: str, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._suite, folder, name.strip().replace("\\", "/")))

    def document(self, folder: str, name: str, named_by: Element) -> Element:
        if (path := self.path_of(folder, name)) not in self._files:
            raise ImportGap(f"the file {path} is missing", named_by)
        try:
            return parse_source(self._files[path], path)
        except InputError as error:
            raise ImportGap(f"the file {path} cannot be read: {error.problem}", named_by) from None

    def content(self, holder: Element) -> Element:
        """The XML of a <part> or an <element>."""
        named = next(iter(holder.findall("{*}filePath") + holder.findall("{*}content/{*}filePath")), None)
        found = holder.find("{*}content/*") if named is None else self.document("messages", text_of(named), named)
        if found is None:
            raise ImportGap("a part with no XML is not carried over", holder)
        content = detached(found)
        # JDeveloper's samples tell an editor where their schema is. That is no part of the message.
        content.attrib.pop(qname(XSI, "schemaLocation"), "")
        return content

    def message(self, holder: Element) -> str:
        """The parts of the <message> in an element, as XML text."""
        if (message := holder.find("{*}message")) is None:
            raise ImportGap("there is no <message> here", holder)
        return "".join(serialize(self.content(each)) for each in message.iterchildren("{*}part"))
