"""Keeps the secrets that a run has used out of its results."""

import html
import json
import re
from typing import TypeVar
from urllib.parse import quote, quote_plus

from msgspec import Struct, structs

from tassa.adapters.transport import KEPT_IN_URLS

MASK = "***"

_T = TypeVar("_T")
#: The fields of a result that can hold what was sent or received.
_FREE_TEXT = {
    "reason",
    "request",
    "response",
    "notes",
    "problem",
    "expected",
    "actual",
    "body",
    "value",
    "row",
    "text",
    "fault",
}
_RECOGNISABLE = 16


class Secrets:
    def __init__(self) -> None:
        self._known: frozenset[str] = frozenset()
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._known)

    def add(self, secret: str) -> None:
        if secret.strip() and secret not in self._known:
            self._known |= {secret}
            self._pattern = None

    def masked(self, result: _T) -> _T:
        if not self._known:
            return result
        if self._pattern is None:
            spellings = sorted({each for secret in self._known for each in _spellings(secret)}, key=len, reverse=True)
            # A message may show only the start of a long value.
            starts = [
                rf"{re.escape(each[:_RECOGNISABLE])}[^\s'\"<]*" for each in spellings if len(each) > 2 * _RECOGNISABLE
            ]
            self._pattern = re.compile("|".join([*map(re.escape, spellings), *starts]))
        masked: _T = _mask(result, self._pattern, free=isinstance(result, str))  # type: ignore[assignment]
        return masked


def _spellings(secret: str) -> set[str]:
    escaped = html.escape(secret, quote=False)
    in_xml = (escaped, escaped.replace('"', "&quot;"), html.escape(secret).replace("&#x27;", "&apos;"))
    in_json = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
    in_url = (quote(secret, safe, errors="replace") for safe in ("", "/", KEPT_IN_URLS))
    return {secret, secret.strip(), *in_xml, *in_json, *in_url, quote_plus(secret, errors="replace")}


def _mask(value: object, pattern: re.Pattern[str], free: bool) -> object:
    if isinstance(value, str):
        return pattern.sub(MASK, value) if free else value
    if isinstance(value, tuple):
        return tuple(_mask(each, pattern, free) for each in value)
    if isinstance(value, dict):
        return {key: _mask(each, pattern, free) for key, each in value.items()}
    if isinstance(value, Struct):
        fields = {name: _mask(getattr(value, name), pattern, name in _FREE_TEXT) for name in value.__struct_fields__}
        return structs.replace(value, **fields)
    return value
