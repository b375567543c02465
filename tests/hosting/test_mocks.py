import json

from tassa.adapters.transport import HttpRequest
from tests.adapters.wires import FILES, ORDER, call, shop
from tests.contracts.openapi.descriptions import STOCK
from tests.fetching import fetch
from tests.hosting.hosted import bpel_files, hosting, waiting_for_callback
from tests.hosting.test_processes import run

PROJECT = {
    **FILES,
    "stock.yaml": STOCK,
    "tassa.yaml": """
services:
  shop: {wsdl: shop.wsdl, port: p11}
  stock: {openapi: stock.yaml, url: "http://stock.example/v1"}
mocks:
  shop.buy:
    - {when: {count: 0}, fault: {name: soldOut, detail: {sku: none}}}
    - {when: {count: 1}, reply: first, times: 1}
tests:
  Many:
    data: [{count: 2}, {count: 3}]
    mocks:
      shop.buy: {when: {count: "${row.count}"}, reply: "${request.count} of ${request.item.sku}"}
      stock.getItem:
        - {when: {id: 7}, reply: {id: 7, name: seven, price: 1}}
        - {fault: {name: 404, detail: {title: gone}}}
    steps: [{call: stock.getItem, with: {id: 7}}]
""",
}


def buy(transport, base, count):
    return call(transport, shop(), f"{base}/shop", "buy", {**ORDER, "count": count})


def test_the_projects_mocks_and_every_tests_answer_with_their_faults(transport):
    with hosting(PROJECT, mocks=True) as (base, told):
        assert [buy(transport, base, count).parts["receipt"].text for count in (1, 2, 3)] == [
            "first",
            "2 of a",
            "3 of a",
        ]
        assert buy(transport, base, 0).name == "{urn:w}soldOut"
        assert told == []
        spent = buy(transport, base, 1)
        assert (spent.uncaught, "no rule of the mock fits" in spent.reason, len(told)) == (True, True, 1)
        assert "no mock has a rule for 'quote'" in call(transport, shop(), f"{base}/shop", "quote", ORDER).reason


def test_a_rest_mock_lies_at_its_path_and_at_its_name(transport):
    with hosting(PROJECT, mocks=True) as (base, _):
        found, missing = (
            fetch(transport, HttpRequest("GET", base + path)) for path in ("/v1/items/7", "/stock/items/8")
        )
    assert (found.status, json.loads(found.body)["name"]) == (200, "seven")
    assert (missing.status, json.loads(missing.body)) == (404, {"title": "gone"})


def test_a_mock_calls_back_over_the_wire_and_within_a_host(transport):
    mocks = """tests: {T: {steps: [{call: P.run, with: x}],
      mocks: {supplier.tell: {callback: {operation: notify, with: "back to ${request.p}"}}}}}"""
    files = bpel_files(waiting_for_callback(), mocks)
    with (
        hosting(files, mocks=True) as (partner, _),
        hosting({**files, "tassa.yaml": f"partners: {{supplier: '{partner}/supplier'}}"}) as (base, _),
    ):
        assert run(transport, base, "me").parts["p"].text == "back to me"
    with hosting(files, test="T") as (base, _):
        assert run(transport, base, "you").parts["p"].text == "back to you"
