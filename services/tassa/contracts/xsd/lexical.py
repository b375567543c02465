"""What a text means as a value of a simple type, so that `1.0` equals `1` and `12:00:00Z` equals `13:00:00+01:00`."""

import re
import struct
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal

from tassa.contracts.xsd.builtins import INTEGERS
from tassa.contracts.xsd.facets import is_valid
from tassa.contracts.xsd.shapes import SimpleType

DAY = 86_400

_SPACE = re.compile(r"[ \t\r\n]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)")
_DOUBLE = re.compile(rf"{_DECIMAL.pattern}([eE][+-]?[0-9]+)?|[+-]?INF")
_ZONE = r"(?P<zone>Z|[+-]\d\d:\d\d)?"
_DATE = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_TIME = r"(?P<hour>[01]\d|2[0-4]):(?P<minute>[0-5]\d):(?P<second>[0-5]\d(\.\d+)?)"
_MOMENTS = {
    "dateTime": f"{_DATE}T{_TIME}",
    "date": _DATE,
    "time": _TIME,
    "gYearMonth": r"(?P<year>\d{4})-(?P<month>\d\d)",
    "gYear": r"(?P<year>\d{4})",
    "gMonthDay": r"--(?P<month>\d\d)-(?P<day>\d\d)",
    "gMonth": r"--(?P<month>\d\d)",
    "gDay": r"---(?P<day>\d\d)",
}
MOMENTS = frozenset(_MOMENTS)
_DURATION = r"(-?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_SHORT_INTEGER = 100


def same_value(simple: SimpleType | None, left: str, right: str) -> bool:
    """Whether two texts are the same value. A text that is no value of the type equals only the same text."""
    return left == right or (simple is not None and _meaning(simple, left) == _meaning(simple, right))


def python_value(simple: SimpleType, text: str) -> str | bool | int | float | Decimal:
    """Booleans and numbers as Python's own, for expressions; anything else as text."""
    member = _member(simple, text)
    if member.primitive in ("boolean", "decimal", "float", "double"):
        value = _READERS["double" if member.primitive == "float" else member.primitive](text.strip())
        if isinstance(value, Decimal) and member.builtin in INTEGERS and len(text) < _SHORT_INTEGER:
            return int(value) if value == int(value) else value
        if isinstance(value, bool | float | Decimal):
            return value
    return normalized(member, text)


def moment(primitive: str, text: str) -> tuple[Decimal, bool] | None:
    """Seconds since the year 1 began, in UTC, and whether a time zone was given."""
    if not (match := re.fullmatch(_MOMENTS[primitive] + _ZONE, text, re.ASCII)):
        return None
    found = {"year": "2000", "month": "1", "day": "1", "hour": "0", "minute": "0", "second": "0", **match.groupdict()}
    try:
        days = date(int(found["year"]), int(found["month"]), int(found["day"])).toordinal() - 1
    except ValueError:
        return None
    zone = (found["zone"] or "Z").replace("Z", "+00:00")
    minutes = int(found["hour"]) * 60 + int(found["minute"]) - int(zone[:3]) * 60 - int(zone[0] + zone[4:])
    return days * DAY + minutes * 60 + Decimal(found["second"]), bool(found["zone"])


def duration(text: str) -> tuple[Decimal, Decimal] | None:
    """A duration as months and seconds."""
    if not (match := re.fullmatch(_DURATION, text, re.ASCII)):
        return None
    years, months, days, hours, minutes, seconds = (Decimal(match[1] + (each or "0")) for each in match.groups()[1:])
    return years * 12 + months, days * DAY + hours * 3600 + minutes * 60 + seconds


def _meaning(simple: SimpleType, text: str) -> object:
    member = _member(simple, text)
    text = normalized(member, text)
    if member.item:
        return [_meaning(member.item, item) for item in text.split(" ") if item]
    if member.primitive in MOMENTS:
        value: object = moment(member.primitive, text)
    else:
        value = _READERS.get(member.primitive, str)(text)
    return text if value is None else (member.primitive, value)


def _member(simple: SimpleType, text: str) -> SimpleType:
    return next((_member(member, text) for member in simple.members if is_valid(member, text)), simple)


def normalized(simple: SimpleType, text: str) -> str:
    if simple.facets.white_space == "collapse":
        return _SPACE.sub(" ", text).strip(" ")
    return re.sub(r"[\t\r\n]", " ", text) if simple.facets.white_space == "replace" else text


def _double(text: str) -> float | None:
    return float(text) if _DOUBLE.fullmatch(text) else None


def _float(text: str) -> float | None:
    value = _double(text)
    try:
        return value and float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return value


_READERS: Mapping[str, Callable[[str], object]] = {
    "boolean": _BOOLEANS.get,
    "decimal": lambda text: Decimal(text) if _DECIMAL.fullmatch(text) else None,
    "double": _double,
    "float": _float,
    "duration": duration,
    "hexBinary": str.upper,
    "base64Binary": lambda text: text.replace(" ", ""),
}
