"""Makes a number of a node that an XPath 2.0 function takes as one (XPath 2.0 §3.1.5), which elementpath 5.1 omits."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from elementpath import XPathNode, XPathToken
from elementpath.datatypes import UntypedAtomic

#: The positions of the arguments, by function. elementpath refuses a node there.
REFUSED = {
    "substring": (1, 2),
    "subsequence": (1, 2),
    "remove": (1,),
    "insert-before": (1,),
    "round-half-to-even": (0,),
}
#: Here it takes a node, but gives NaN for text that is no number, as XPath 1.0 does.
LENIENT = {"round": (0,), "floor": (0,), "ceiling": (0,)}


def cast_numeric_arguments(tree: XPathToken, functions: Mapping[str, tuple[int, ...]]) -> None:
    for call in tree.iter(*functions):
        vars(call)["get_argument"] = functools.partial(_argument, call, call.get_argument, functions[call.symbol])


def _argument(
    call: XPathToken, given: Callable[..., Any], numeric: tuple[int, ...], context: Any, index: int = 0, **options: Any
) -> Any:
    value = given(context, index, **options)
    if index not in numeric or value is None:
        return value
    if isinstance(value, bool):
        raise call.error("XPTY0004", "an argument is a boolean, and must be a number")
    if isinstance(value, XPathNode | UntypedAtomic):
        value = call.cast_to_double(call.string_value(value))
    # A position is rounded half upwards, and elementpath would round it to the even number.
    is_position = index > 0 and not isinstance(value, str) and math.isfinite(value)
    return math.floor((2 * value + 1) / 2) if is_position and not isinstance(value, int) else value
