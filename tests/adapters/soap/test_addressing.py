import pytest
from lxml import etree

from tassa.adapters.protocol import Destination
from tassa.adapters.soap.addressing import ADDRESSING, WSA
from tassa.adapters.transport import HttpRequest, HttpResponse
from tests.adapters.wires import FILES, ORDER, call, canned, envelope, played, service_of, shop

ODE = "http://www.apache.org/ode/type/session"


def taken(header, body="<t:note/>", namespace=WSA):
    declarations = f'xmlns:t="urn:t" xmlns:a="{namespace}" xmlns:o="{ODE}"'
    return shop().read(HttpRequest("POST", "/", {}, envelope(body, header, declarations=declarations)))


def headers_of(message):
    return {each.tag: each for each in etree.fromstring(message.body).iterfind("{*}Header/*")}


def sent(transport, service=None, operation="tell", value="hi", headers=None, **to):
    url, seen = canned(transport, HttpResponse(202))
    call(transport, service or shop(), url, operation, value, headers, **to)
    return headers_of(seen[0])


@pytest.mark.parametrize("namespace", ADDRESSING.values())
def test_a_callback_is_in_the_peers_version_and_relates_to_its_message(transport, namespace):
    reply_to = "<a:ReplyTo><a:Address>http://me/</a:Address><a:ReferenceParameters><t:key>7</t:key></a:ReferenceParameters></a:ReplyTo>"
    incoming = taken(f"<a:MessageID>urn:m1</a:MessageID>{reply_to}", namespace=namespace)
    headers = sent(transport, answers=incoming)
    assert incoming.reply_to == "http://me/"
    assert (headers[f"{{{namespace}}}RelatesTo"].text, headers["{urn:t}key"].text) == ("urn:m1", "7")


@pytest.mark.parametrize("namespace", ADDRESSING.values())
def test_a_reply_relates_to_its_request(namespace):
    incoming = taken("<a:MessageID>urn:m1</a:MessageID><a:Action>urn:quote</a:Action>", "<t:order/>", namespace)
    headers = headers_of(shop().response(incoming, shop().operations["quote"].reply.build("r")))
    assert headers[f"{{{namespace}}}RelatesTo"].text == "urn:m1"
    assert headers[f"{{{namespace}}}Action"].text == "urn:w:Shop:quoteResponse"


def test_a_session_comes_back_by_relates_to_or_by_odes_header(transport):
    headers = sent(transport, reply_to="http://me/", session="urn:s:1")
    identifier = headers[f"{{{WSA}}}MessageID"].text
    assert taken(f"<a:RelatesTo>{identifier}</a:RelatesTo>").session == "urn:s:1"
    assert taken(f"<o:session>{headers[f'{{{ODE}}}callback'].findtext('{*}session')}</o:session>").session == "urn:s:1"
    assert taken("<a:RelatesTo>urn:of:another</a:RelatesTo>").session is None


def test_a_callback_to_ode_carries_its_session(transport):
    anonymous = f"<a:ReplyTo><a:Address>{WSA}/anonymous</a:Address></a:ReplyTo>"
    incoming = taken(
        f"<a:Action/>{anonymous}<o:callback><a:Address>http://ode/</a:Address><o:session>hq1</o:session></o:callback>"
    )
    assert (incoming.reply_to, sent(transport, answers=incoming)[f"{{{ODE}}}session"].text) == ("http://ode/", "hq1")


def test_a_request_with_a_reply_keeps_reply_to_anonymous(transport):
    headers = sent(transport, operation="buy", value=ORDER, reply_to="http://me/", session="s")
    assert headers[f"{{{WSA}}}ReplyTo"][0].text == f"{WSA}/anonymous"


def test_addressing_is_sent_where_the_entry_or_the_binding_asks(transport):
    policy = '<binding name="Shop11" type="w:Shop"><o:UsingAddressing/>'
    files = {**FILES, "shop.wsdl": FILES["shop.wsdl"].replace('<binding name="Shop11" type="w:Shop">', policy)}
    assert sent(transport) == {}
    assert sent(transport, service_of(files, "shop.wsdl", port="p11"))[f"{{{WSA}}}Action"].text == "urn:tell"
    assert f"{{{ADDRESSING['2004/08']}}}To" in sent(transport, shop(addressing="2004/08"))


def test_a_header_of_the_test_takes_the_place_of_ours(transport):
    url, seen = played(transport, shop(), lambda incoming: incoming.message)
    call(transport, shop(addressing="true"), url, "tell", "hi", {f"{{{WSA}}}MessageID": "urn:mine"})
    assert [each.text for each in seen[0].message.headers if each.tag.endswith("MessageID")] == ["urn:mine"]


def test_a_message_that_is_sent_on_leaves_its_callers_addresses_behind(transport):
    message = taken("<a:MessageID>urn:m1</a:MessageID><o:session>s</o:session><t:tenant>kept</t:tenant>").message
    request = []
    recorder = type("Recorder", (), {"send": lambda self, sent, respond: request.append(sent)})()
    shop().call(recorder, Destination(address="http://shop.example/"), "tell", message, None)
    assert list(headers_of(request[0])) == ["{urn:t}tenant"]
