"""Which paths of an XPath 2.0 expression are left to libxml2. Their values are in `ode/test_xpath_2.py`."""

import pytest

from tassa.engines.embedded.xpath.plain_paths import without_plain_paths
from tassa.engines.embedded.xpath.rewriting import significant


@pytest.mark.parametrize(
    ("expression", "rest"),
    [
        ("$i < count($order/item)", "$i<$_path0"),
        ("$order/item[$i]/price * $order/item[position() = $i + 1]/@count", "$_path1*$_path0"),
        ("concat($order/id/text(), '/')", "concat($_path0,'/')"),
        ("$order/item[id = $other/id]", "$order/item[id=$_path0]"),
        ("$order/item[$text]/price", "$order/item[$text]/price"),
        ("$order/item//price + 1", "$_path0+1"),
        ("$order/item/string(price)", "$order/item/string(price)"),
        ("($order/item)/price", "($order/item)/price"),
        ("count($order/item | $order/id)", "count($order/item|$order/id)"),
        ("for $x in $order/item return $x/..", "for$xin$order/itemreturn$x/.."),
    ],
)
def test_only_a_whole_path_that_means_the_same_in_xpath_1_is_taken_out(expression, rest):
    kept, _ = without_plain_paths(significant(expression), {"order", "other"}, {"i"})
    assert "".join(each.text for each in kept) == rest
