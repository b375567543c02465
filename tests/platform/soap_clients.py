"""zeep, on a served platform or on Django's test client."""

from urllib.parse import urlsplit

import requests
import zeep
from django.test import Client

NAMES = {"runs": "Runs", "simulate": "Simulate", "proxy-invoke": "ProxyInvoke"}


class InProcess(zeep.Transport):
    """`response` is the last one, as Django gave it."""

    def __init__(self, headers):
        super().__init__()
        self.client = Client(headers=headers)

    def load(self, url):
        return self.client.get(url).content

    def post(self, address, message, headers):
        self.response = self.client.post(urlsplit(address).path, message, headers["Content-Type"])
        answer = requests.Response()
        answer.status_code, answer._content = self.response.status_code, self.response.content
        answer.headers.update(self.response.headers)
        return answer


def service(path, key=None, version="", headers=None, wsse=None):
    transport = InProcess(({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {}))
    return _bound(f"http://localhost/soap/{path}?wsdl", transport, NAMES[path], version, wsse)


def served_service(served, path, version="", wsse=None):
    transport = zeep.Transport(timeout=120, operation_timeout=120)
    transport.session.trust_env = False
    if wsse is None:
        transport.session.headers["Authorization"] = f"Bearer {served.key}"
    return _bound(f"{served.url}/soap/{path}?wsdl", transport, NAMES[path], version, wsse)


def last_response(bound):
    return bound._client.transport.response


def _bound(url, transport, name, version, wsse):
    return zeep.Client(url, transport=transport, wsse=wsse).bind(name, name + version)
