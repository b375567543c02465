"""The one Saxon processor, set up so that what it runs reaches no file, address or environment variable.

Saxon works in C, where Python's audit hook sees nothing, so these settings and `barred.py` are the only guard.
"""

import base64
import contextlib
import functools
import os
import re
import threading
from collections.abc import Iterator
from typing import Any

from tassa import limits

_FEATURES = {
    # The project's own modules are passed as `data:` URIs. Every other URI is refused.
    "allowedProtocols": "data",
    # Hides the environment's variables and the system's properties, and refuses <xsl:result-document>.
    "allow-external-functions": "false",
    # With tail calls optimised, an endless recursion would never end. Without, it overflows the stack at once.
    "optimizationLevel": "0",
    # The parser fetches an external entity over HTTP whatever `allowedProtocols` says.
    "parserFeature?uri=http%3A//apache.org/xml/features/disallow-doctype-decl": "true",
}
_PLACE = re.compile(r"( on line \d+)?( column \d+)?( (of|in))? (file:|\S*;base64,)\S*")
#: What Saxon says when it is stopped by our settings or by its stack, and not by the stylesheet or query.
_OUR_DOING = re.compile(
    r"has been prohibited|disallowed|disabled|Too many nested|Internal error|java\.lang|[Mm]emory|heap"
)
_STANDARD_ERROR = 2
_lock = threading.RLock()


class SaxonError(Exception):
    """A stylesheet or query does not compile, or has stopped."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(_PLACE.sub("", message).split()))

    @property
    def is_our_doing(self) -> bool:
        """Whether another processor might have gone on."""
        return _OUR_DOING.search(str(self)) is not None


@contextlib.contextmanager
def saxon() -> Iterator[Any]:
    """The processor, for one thread at a time. Its errors come out as `SaxonError`."""
    from saxonche import PySaxonApiError

    with _lock, _without_standard_error():
        try:
            yield _processor()
        except PySaxonApiError as error:
            raise SaxonError(str(error)) from None


@contextlib.contextmanager
def _without_standard_error() -> Iterator[None]:
    """Saxon prints each error and each trace(), which may quote a secret, and no setting stops that.

    They go to a pipe that nobody reads, since a capped child may not open even the null device.
    """
    original, (unread, written) = os.dup(_STANDARD_ERROR), os.pipe()
    try:
        # Saxon must not wait for a full pipe. Before Python 3.12, Windows has only pipes that block.
        if hasattr(os, "set_blocking"):
            os.set_blocking(written, False)
        else:
            os.close(written)
            written = os.open(os.devnull, os.O_WRONLY)
        os.dup2(written, _STANDARD_ERROR)
        yield
    finally:
        os.dup2(original, _STANDARD_ERROR)
        for each in (original, unread, written):
            os.close(each)


def saxon_has_started() -> bool:
    """Whether this process has used Saxon. A fork of such a process crashes in Saxon after some dozens of runs."""
    return _processor.cache_info().currsize > 0


def data_uri(text: str, media_type: str) -> str:
    """The URI by which Saxon can read a module. Modules nest within each other's, so their size is limited."""
    limits.SOURCE_BYTES.enforce(len(text), "a stylesheet or query with all that it imports")
    return f"data:{media_type};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"


@functools.cache
def _processor() -> Any:
    from saxonche import PySaxonProcessor

    # Saxon takes a date that names no zone to be in the machine's, which it reads once. The case's clock is in UTC.
    zone = os.environ.get("TZ")
    os.environ["TZ"] = "UTC"
    try:
        processor = PySaxonProcessor(license=False)
        processor.new_xpath_processor().evaluate("implicit-timezone()")
    finally:
        del os.environ["TZ"]
        os.environ.update({} if zone is None else {"TZ": zone})
    for name, value in _FEATURES.items():
        processor.set_configuration_property(f"http://saxon.sf.net/feature/{name}", value)
    return processor
