"""`format-number`, whose patterns are those of Java's `DecimalFormat` (`CoreFunction.functionFormatNumber`).

The server's locale decides the separators. They are the English ones here, as on the recorded server.
"""

import math
import re
from decimal import ROUND_HALF_EVEN, Context, Decimal

_AFFIX = r"[^#0-9,.;'¤‰E]*"
_DIGITS = r"(?=[#0])((?:,?#)*(?:,?0)*)(?:\.(?=[#0])(0*)(#*))?"
_PATTERN = re.compile(rf"({_AFFIX}){_DIGITS}({_AFFIX})")
_LONGEST_PATTERN = 100
#: Java writes the exact digits of a double only as far as a double tells them apart.
_MOST_DIGITS = 15


def formatted(number: float, pattern: str) -> str:
    """Raises ValueError for what is not run: an exponent, a quote, a currency sign, a `;` or too many digits."""
    match = _PATTERN.fullmatch(pattern) if len(pattern) <= _LONGEST_PATTERN else None
    if match is None or pattern.count("%") > 1:
        raise ValueError(f"the pattern '{pattern}' is not of a form such as #,##0.00")
    prefix, whole, needed, optional, suffix = match.groups("")
    size = abs(number) * (100 if "%" in prefix + suffix else 1)
    places = len(needed + optional)
    if not size * 10**places < 10**_MOST_DIGITS:
        raise ValueError(f"{number} with {places} places is no number of at most {_MOST_DIGITS} digits")
    # Java rounds the double's exact value, but takes a lone 5 for a tie where it would write an exponent.
    exact = Decimal(repr(size) if size < 0.001 and f"{size:.15e}".startswith("5.000000000000000") else size)
    rounded = exact.quantize(Decimal(10) ** -places, context=Context(rounding=ROUND_HALF_EVEN))
    before, _, after = f"{rounded:f}".partition(".")
    # A pattern with a point and no zero keeps a digit before the point.
    before = before.lstrip("0").zfill(whole.count("0") or bool(optional and not needed))
    after = after.rstrip("0").ljust(len(needed), "0")
    if "," in whole:
        before = re.sub(rf"(?<=\d)(?=(\d{{{len(whole.rpartition(',')[2])}}})+$)", ",", before)
    return "-" * (math.copysign(1, number) < 0) + prefix + (f"{before}.{after}" if after else before or "0") + suffix
