import json
from html import escape
from urllib.parse import urlsplit

import pytest

from tassa.adapters.transport import HttpResponse
from tests.importers.sources import assertion, passes, results, serving, soapui, step, transfer, verdicts

JSON = {"content-type": "application/json"}
ITEM = '{"id": 7, "code": "007", "price": 13.40, "ok": true, "none": null, "tags": ["a", "b"], "parts": [{"n": 1}, {"n": 2}]}'


def _parameter(name, style, value=""):
    return f"<c:parameter><c:name>{name}</c:name><c:value>{value}</c:value><c:style>{style}</c:style></c:parameter>"


INTERFACE = f"""<c:interface name="Stock" type="rest" basePath="/api"><c:resource name="items" path="/items">
  <c:method name="add" method="POST"><c:parameters>{_parameter("dry", "QUERY")}</c:parameters></c:method>
  <c:resource name="item" path="{{id}}"><c:parameters>{_parameter("id", "TEMPLATE", "1")}{_parameter("X-Shop", "HEADER", "north")}</c:parameters>
    <c:method name="get" method="GET"><c:parameters>{_parameter("view", "QUERY")}</c:parameters></c:method>
  </c:resource></c:resource></c:interface>"""


def rest(url, assertions="", method="get", body="", name="Ask", attributes="", **values):
    entries = "".join(f'<c:entry key="{key}" value="{escape(value)}"/>' for key, value in values.items())
    inner = f"<c:endpoint>{url}</c:endpoint><c:request>{escape(body)}</c:request>{assertions}<c:parameters>{entries}</c:parameters>"
    path = "/api/items/{id}" if method == "get" else "/api/items"
    config = f'<c:restRequest mediaType="application/json" {attributes}>{inner}</c:restRequest>'
    return step("restrequest", name, config, f'service="Stock" resourcePath="{path}" methodName="{method}"')


def action(path, *responses, method="GET"):
    listed = "".join(
        f'<c:response name="r{status}" httpResponseStatus="{status}" mediaType="application/json"><c:responseContent>{escape(body)}</c:responseContent></c:response>'
        for status, body in responses
    )
    return f'<c:restMockAction name="{path}" resourcePath="{path}" method="{method}"><c:dispatchStyle>SEQUENCE</c:dispatchStyle>{listed}</c:restMockAction>'


def json_match(path, content, kind="Match", **options):
    return assertion(f"JsonPath {kind}", path=path, content=content, **options)


def status(codes):
    return assertion("Valid HTTP Status Codes", codes=codes)


@pytest.mark.parametrize(
    ("path", "kind", "right", "wrong"),
    [
        ("$.id", "Match", "7", "8"),
        ("code", "Match", "007", "7x"),
        ("$.price", "Match", "13.4", "13"),
        ("$.ok", "Match", "true", "1"),
        ("$.none", "Match", "null", ""),
        ("$.missing", "Existence Match", "false", "true"),
        ("$.tags[1]", "Existence Match", "true", "false"),
        ("$.tags", "Match", '["a","b"]', '["b","a"]'),
        ("$.tags", "Match", "[a, b]", "[a]"),
        ("$.parts[0]", "Match", '{"n": 1}', '{"n": 2}'),
        ("$..n", "Match", "[1,2]", "[1]"),
        ("$.parts[?(@.n > 1)].n", "Match", "[2]", "[]"),
        ("$.tags.length()", "Match", "2", "1"),
        ("$.parts", "Count", "2", "1"),
        ("$.parts[*].n", "Count", "2", "3"),
        ("$.code", "RegEx Match", "true", "false"),
    ],
)
def test_json_path(path, kind, right, wrong):
    with serving(lambda request: HttpResponse(200, JSON, ITEM.encode())) as (url, _):
        found = [
            verdicts(soapui(rest(url, json_match(path, each, kind, regEx=r"0+\d")), INTERFACE))
            for each in (right, wrong)
        ]
    assert found == [["pass"], ["fail"]]


def test_parameters_go_where_their_style_says():
    with serving(lambda request: HttpResponse(200, JSON, ITEM.encode())) as (url, seen):
        steps = rest(url, id="a/b", view="x y") + rest(url, method="add", body='{"n": "007"}', name="Add", dry="1")
        steps += rest(url, method="add", name="Bare", dry="2") + rest(
            url, method="add", name="Form", attributes='postQueryString="true"', dry="a&b"
        )
        steps += step(
            "httprequest",
            "Page",
            f"<c:endpoint>{url}/page?a=1</c:endpoint><c:parameters>{_parameter('b', 'QUERY', '2')}</c:parameters>",
            'method="GET"',
        )
        assert passes(soapui(steps, INTERFACE))
    assert [(each.method, each.url.removeprefix(url), each.body) for each in seen] == [
        ("GET", "/api/items/a%2Fb?view=x%20y", b""),
        ("POST", "/api/items?dry=1", b'{"n": "007"}'),
        ("POST", "/api/items?dry=2", b""),
        ("POST", "/api/items", b"dry=a%26b"),
        ("GET", "/page?a=1&b=2", b""),
    ]
    assert seen[0].headers["x-shop"] == "north"


def test_transfers_between_json_a_parameter_and_a_body():
    with serving(lambda request: HttpResponse(200, JSON, ITEM.encode())) as (url, seen):
        steps = rest(url) + transfer(("Ask", "Response", "$.id"), ("Again", "id")) + rest(url, name="Again")
        steps += transfer(("Ask", "Response", "$.id"), ("Add", "Request", "$.n")) + transfer(
            ("Ask", "Response", "$.code"), ("Add", "Request", "$.s")
        )
        steps += rest(
            url,
            method="add",
            name="Add",
            body='{"n": 0, "s": "", "t": "${Ask#Response#$.tags[0]}", "password": "hunter-two"}',
        )
        assert passes(soapui(steps, INTERFACE), secrets={"PASSWORD": 'a"b'})
    assert urlsplit(seen[1].url).path.endswith("/items/7")
    assert json.loads(seen[2].body) == {"n": 7, "s": "007", "t": "a", "password": 'a"b'}


def test_an_error_page_is_searched_too():
    page = HttpResponse(500, {"content-type": "text/html"}, b"<html><p>Stack trace</html>")
    with serving(lambda request: page) as (url, _):
        assert passes(soapui(rest(url, status("500") + assertion("Simple Contains", token="Stack")), INTERFACE))
        assert verdicts(
            soapui(rest(url, status("500") + assertion("Simple NotContains", token="Stack")), INTERFACE)
        ) == ["fail"]
        assert verdicts(soapui(rest(url), INTERFACE)) == ["fail"]


def test_a_project_passes_against_its_own_rest_mock():
    actions = action("/api/items/7", (200, ITEM), (404, '{"gone": true}')) + action("/api/items", (410, ""))
    service = f'<c:restMockService name="Stock mock" port="8089" path="/">{actions}{action("/api/items", (201, ""), method="POST")}</c:restMockService>'
    url = "http://localhost:8089"
    steps = rest(url, status("200") + json_match("$.code", "007"), id="7")
    steps += rest(url, status("404") + json_match("$.gone", "true"), name="Gone", id="${Ask#Response#$.id}")
    steps += rest(url, status("410"), name="Other", id="8") + rest(url, status("201"), "add", "{}", "Add")
    assert passes(soapui(steps, INTERFACE + service))
    [wrong] = results(soapui(steps, INTERFACE + service.replace('"201"', '"200"')))
    assert wrong.verdict == "fail" and "status(Add) is 200" in wrong.reason


def test_xpath_reads_xml_but_not_soapui_s_view_of_json():
    with serving(lambda request: HttpResponse(200, {"content-type": "text/xml"}, b"<item><id>7</id></item>")) as (
        url,
        _,
    ):
        assert passes(soapui(rest(url, assertion("XPath Match", path="/item/id", content="7")), INTERFACE))
        viewed = assertion("XPath Match", path="count(//ns1:Response/ns1:e)", content="0")
        assert verdicts(soapui(rest(url, viewed), INTERFACE)) == ["inconclusive"]
