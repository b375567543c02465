"""A vehicle, a call centre and the telephony connector between them, on one loopback port.

They share no code with TASSA. The connector reports to the backend that has subscribed, which the tests play.
"""

import argparse
import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

ENVELOPE = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>{}</s:Body></s:Envelope>'
NUMBERS = ("SIP:transfer", "SIP:police")
DEFECTS = {
    "routes-anywhere": "a call to a number that does not exist is reported as routed",
    "slow-hangup": "the hang-up signal takes 700 ms",
    "keeps-first-route": "a call that is rerouted still rings at its first target",
}

Fields = dict[str, str]


class Refused(Exception):
    pass


class Exchange:
    """The telephone system. `lines` has the number at which each open call rings, if it has been routed."""

    def __init__(self, defect: str | None) -> None:
        self.backend, self.defect = urlsplit(""), defect
        self.lines: dict[str, str | None] = {}
        self.vehicle_line = self.answered_line = ""
        self.identifiers = (f"call-{number}" for number in itertools.count(1))
        self.outbox = ThreadPoolExecutor(1)

    def vehicle_initiateCall(self, request: Fields) -> None:
        self.vehicle_line = next(self.identifiers)
        self.lines = {self.vehicle_line: None}
        numbers = {"callerNumber": "SIP:vehicle", "calledNumber": request["numberToCall"]}
        self.signal("incomingCall", **numbers, callId=self.vehicle_line, encodedMessage="YWlyYmFncz0y")

    def vehicle_hangupCall(self, request: Fields) -> None:
        self.terminate(self.vehicle_line)

    def callcenter_callReceived(self, request: Fields) -> None:
        ringing = [line for line, number in self.lines.items() if number == request["numberOfReceivedCall"]]
        if not ringing:
            raise Refused(f"no call rings at {request['numberOfReceivedCall']}")
        self.answered_line = ringing[0]

    def callcenter_hangupCall(self, request: Fields) -> None:
        self.terminate(self.answered_line)

    def connector_subscribe(self, request: Fields) -> None:
        self.backend = urlsplit(request["backend"])

    def connector_createCall(self, request: Fields) -> None:
        line = next(self.identifiers)
        outcome = self.ring(line, request["targetNumber"])
        self.signal("createCallResult", requestId=request["requestId"], callId=line, **outcome)

    def connector_routeCall(self, request: Fields, result: str = "routeCallResult") -> None:
        line = request["callId"]
        outcome = self.ring(line, request["targetNumber"]) if line in self.lines else self.outcome(line)
        self.signal(result, requestId=request["requestId"], **outcome, callId=line)

    def connector_reRouteCall(self, request: Fields) -> None:
        if self.defect == "keeps-first-route":
            request["targetNumber"] = self.lines.get(request["callId"]) or ""
        self.connector_routeCall(request, "reRouteCallResult")

    def connector_hangupCall(self, request: Fields) -> None:
        if self.defect == "slow-hangup":
            self.outbox.submit(time.sleep, 0.7)
        self.signal("hangupCallResult", requestId=request["requestId"], **self.outcome(request["callId"]))
        self.lines.pop(request["callId"], None)

    def connector_connectCalls(self, request: Fields) -> None:
        outcome = self.outcome(request["primaryCallId"], request["secondaryCallId"])
        self.signal("connectCallsResult", requestId=request["requestId"], **outcome)

    def connector_startTransfer(self, request: Fields) -> None:
        self.signal("startTransferResult", requestId=request["requestId"], **self.outcome(request["callId"]))

    def connector_sendData(self, request: Fields) -> None:
        self.signal("sendDataResult", requestId=request["requestId"], **self.outcome(request["callId"]))

    def ring(self, line: str, number: str) -> Fields:
        if number not in NUMBERS and self.defect != "routes-anywhere":
            return {"success": "false", "errorCode": "WRONGNUMBER"}
        self.lines[line] = number
        return {"success": "true"}

    def outcome(self, *lines: str) -> Fields:
        return {"success": "true"} if self.lines.keys() >= set(lines) else {"success": "false", "errorCode": "NOLINE"}

    def terminate(self, line: str) -> None:
        if line not in self.lines:
            raise Refused("there is no call to hang up")
        del self.lines[line]
        self.signal("terminatedCall", callId=line, terminationCode="NORMALCALLCLEARING")

    def signal(self, operation: str, **fields: str) -> None:
        content = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items())
        self.outbox.submit(self.post, f'<{operation} xmlns="urn:example:telephony:backend">{content}</{operation}>')

    def post(self, body: str) -> None:
        connect = HTTPSConnection if self.backend.scheme == "https" else HTTPConnection
        try:
            with closing(connect(self.backend.netloc, timeout=5)) as connection:
                connection.request(
                    "POST", self.backend.path, ENVELOPE.format(body).encode(), {"Content-Type": "text/xml"}
                )
                connection.getresponse().read()
        except OSError as error:
            print(f"The backend did not take a signal: {error}", file=sys.stderr)


class Handler(BaseHTTPRequestHandler):
    exchange: Exchange

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = 202, ""
        try:
            request = ElementTree.fromstring(body).findall("{*}Body/*")[0]
            operation = getattr(self.exchange, f"{self.path.strip('/')}_{request.tag.rpartition('}')[2]}")
            operation({field.tag.rpartition("}")[2]: field.text or "" for field in request})
        except (Refused, LookupError, AttributeError, ElementTree.ParseError) as error:
            fault = f"<faultcode>s:Client</faultcode><faultstring>{escape(str(error))}</faultstring>"
            status, answer = 500, ENVELOPE.format(f"<s:Fault>{fault}</s:Fault>")
        self.send_response(status)
        self.send_header("Content-Type", "text/xml")
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *details: object) -> None:
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9220)
    parser.add_argument("--defect", choices=DEFECTS, help="; ".join(map(": ".join, DEFECTS.items())))
    options = parser.parse_args()
    Handler.exchange = Exchange(options.defect)
    with HTTPServer(("127.0.0.1", options.port), Handler) as server:
        print(f"The telephone system is at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
