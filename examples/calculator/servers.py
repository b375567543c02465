"""Three calculators on one loopback port: /soap, /rest and /reference. They share no code with TASSA."""

import argparse
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

SOAP_11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP_12 = "http://www.w3.org/2003/05/soap-envelope"
DEFECTS = {
    "soap-overflows": "the SOAP service adds in 32 bits",
    "rest-rounds": "the REST service adds in floating point",
    "zero-divides": "the SOAP service answers a division by zero with 0",
}

Answer = tuple[int, str, str]


def envelope(namespace: str, body: str) -> str:
    return f'<s:Envelope xmlns:s="{namespace}"><s:Body>{body}</s:Body></s:Envelope>'


def operands(body: bytes, namespace: str) -> tuple[str, int, int]:
    request = ElementTree.fromstring(body).findall(f"{{{namespace}}}Body/*")[0]
    return request.tag.rpartition("}")[2], int(request.findtext("{*}x", "")), int(request.findtext("{*}y", ""))


def soap(body: bytes, defect: str | None) -> Answer:
    operation, x, y = operands(body, SOAP_11)
    if operation == "add":
        result = (x + y + 2**31) % 2**32 - 2**31 if defect == "soap-overflows" else x + y
    elif y or defect == "zero-divides":
        result = y and x // y
    else:
        detail = f'<detail><divisionByZero xmlns="urn:example:calculator">{x}</divisionByZero></detail>'
        fault = f"<s:Fault><faultcode>s:Client</faultcode><faultstring>y is 0</faultstring>{detail}</s:Fault>"
        return 500, "text/xml", envelope(SOAP_11, fault)
    reply = f'<{operation}Response xmlns="urn:example:calculator"><result>{result}</result></{operation}Response>'
    return 200, "text/xml", envelope(SOAP_11, reply)


def rest(body: bytes, defect: str | None) -> Answer:
    request = json.loads(body)
    x, y = request["x"], request["y"]
    return 200, "application/json", json.dumps({"result": int(float(x) + y) if defect == "rest-rounds" else x + y})


def reference(body: bytes, defect: str | None) -> Answer:
    _, x, y = operands(body, SOAP_12)
    reply = f'<r:addResponse xmlns:r="urn:example:reference"><result>{x + y}</result></r:addResponse>'
    return 200, "application/soap+xml", envelope(SOAP_12, reply)


class Handler(BaseHTTPRequestHandler):
    services = {"/soap": soap, "/rest/sum": rest, "/reference": reference}
    defect: str | None = None

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, media_type, text = self.services[self.path](body, self.defect)
        except (LookupError, TypeError, ValueError, ElementTree.ParseError):
            status, media_type, text = 400, "text/plain", "This is no request of a calculator."
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *details: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9210)
    parser.add_argument("--defect", choices=DEFECTS, help="; ".join(map(": ".join, DEFECTS.items())))
    options = parser.parse_args()
    Handler.defect = options.defect
    with Server(("127.0.0.1", options.port), Handler) as server:
        print(f"The calculators are at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
