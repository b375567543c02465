import pytest

from tassa.xml.compare import compare
from tassa.xml.nodes import XSI
from tassa.xml.parser import parse_message

INSTANCE = f'xmlns:i="{XSI}"'


def told(expected, actual):
    return [str(difference) for difference in compare(parse_message(expected), parse_message(actual))]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ('<a xmlns="urn:a"><b>1</b></a>', '<p:a xmlns:p="urn:a">\n  <q:b xmlns:q="urn:a">1</q:b>\n</p:a>'),
        ('<a x="1" y="2">ab</a>', '<a y="2" x="1">a<!-- note --><![CDATA[b]]></a>'),
        ('<a x="*"><b>*</b></a>', '<a x="1"><b/></a>'),
        (f'<a {INSTANCE} xmlns:p="urn:t" i:type="p:T"/>', f'<a {INSTANCE} xmlns:q="urn:t" i:type="q:T"/>'),
        ("<a/>", f'<a {INSTANCE} i:schemaLocation="urn:a a.xsd" i:nil="false"/>'),
    ],
)
def test_spelling_does_not_count(expected, actual):
    assert told(expected, actual) == []


@pytest.mark.parametrize(
    ("expected", "actual", "difference"),
    [
        ("<a/>", '<a xmlns="urn:a"/>', "the message: expected <a> of no namespace, got <a> of namespace 'urn:a'"),
        ("<a><b/></a>", '<a><b xmlns="urn:b"/></a>', "b: expected <b> of no namespace, got <b> of namespace 'urn:b'"),
        ("<a><b>1</b></a>", "<a><b>1 </b></a>", "b: expected '1', got '1 '"),
        ("<a><b>*</b></a>", "<a/>", "b: expected '*', got nothing"),
        ("<a><b>1*</b></a>", "<a><b>12</b></a>", "b: expected '1*', got '12'"),
        ("<a><b>1</b></a>", "<a><b>*</b></a>", "b: expected '1', got '*'"),
        ("<a>*</a>", "<a><b/></a>", "b: expected nothing, got ''"),
        ('<a x="*"/>', "<a/>", "@x: expected '*', got nothing"),
        ("<a/>", '<a x="1"/>', "@x: expected nothing, got '1'"),
        ("<a/>", f'<a {INSTANCE} i:nil="1"/>', "@nil: expected nothing, got '1'"),
        ("<a><b>1</b></a>", "<a><b>1</b><b>2</b></a>", "b[2]: expected nothing, got '2'"),
        ("<a><b/><c/></a>", "<a><c/><b/></a>", "the message: expected the order 'b c', got the order 'c b'"),
        ("<a>x<b/>y</a>", "<a>x<b/>z</a>", "#text: expected 'y', got 'z'"),
    ],
)
def test_each_difference_is_told_once(expected, actual, difference):
    assert told(expected, actual) == [difference]


def test_a_prefix_that_is_bound_to_something_else_is_a_difference():
    assert told(f'<a {INSTANCE} xmlns:p="urn:t" i:type="p:T"/>', f'<a {INSTANCE} xmlns:p="urn:u" i:type="p:T"/>')


def test_documents_as_deep_as_the_limit_are_compared():
    assert len(told("<a>" * 200 + "1" + "</a>" * 200, "<a>" * 200 + "2" + "</a>" * 200)) == 1
