"""ODE's deployment and instance services: SOAP 1.1 in rpc style, read into plain values."""

import base64
import re
import ssl
import time
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import urlsplit

from lxml import etree
from msgspec import Struct

from tassa.errors import InputError, ToolError
from tassa.files import Files, zipped
from tassa.xml.nodes import qname, resolve, text_of
from tassa.xml.parser import Element, parse_message

_SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
_API = "http://www.apache.org/ode/pmapi"
_ZIP = qname("http://www.apache.org/ode/deployapi", "zip")
_DEPLOYMENT = "DeploymentService"
_INSTANCES = "InstanceManagement"
# ODE declares this on its faults, and the space makes it no URI.
_JAVA_NAMESPACE = re.compile(rb' xmlns:java="java:package [^"]*"')
_WRITING_SECONDS = 0.5
_AT_ONCE = 10
_ALL = str(2**31 - 1)


class NoAnswer(ToolError):
    """The server is stopped, or stuck."""


class Wedged(NoAnswer):
    """The server took the request and sent nothing back."""


class OdeRefusal(ToolError):
    """The server answered with a fault, whose text is `reason`."""

    def __init__(self, operation: str, reason: str) -> None:
        super().__init__(f"ODE refused '{operation}': {reason}")
        self.reason = reason


class FaultInfo(Struct, frozen=True):
    """The fault that ended an instance."""

    name: str
    explanation: str
    line: int


class InstanceInfo(Struct, frozen=True):
    """An instance's state.

    Any step that the instance takes changes `last_active`. `parked` counts the activities that wait for recovery.
    """

    id: int
    namespace: str
    status: str
    root_scope: int | None
    started: float
    last_active: float
    parked: int
    fault: FaultInfo | None


class ActivityInfo(Struct, frozen=True):
    """One execution of an activity. `id` grows within an instance. A fault makes it `ended` too."""

    id: int
    name: str
    kind: str
    started: float | None
    ended: bool
    failure: str | None

    @property
    def compensates(self) -> bool:
        return self.kind in ("OCompensate", "OCompensateScope")


class ScopeInfo(Struct, frozen=True):
    """One execution of a scope. One that was cut short stays `active`."""

    id: int
    name: str
    active: bool
    children: tuple[int, ...]
    activities: tuple[ActivityInfo, ...]
    variables: tuple[str, ...]


class Management:
    """A client of ODE's deployment and instance services.

    `url` is that of the web application, such as http://127.0.0.1:8080/ode. Each call blocks for up to `timeout`.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self.url = url.strip().partition("/processes/")[0].rstrip("/").removesuffix("/processes")
        self.timeout = timeout
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError(f"'{url}' is not the URL of an ODE; write it like http://127.0.0.1:8080/ode")

    def impatient(self) -> "Management":
        """A client with a short timeout, for what a healthy server does at once."""
        return Management(self.url, min(self.timeout, _AT_ONCE))

    def check(self) -> None:
        """Raises unless an ODE answers."""
        self.packages()

    def packages(self) -> list[str]:
        return [text_of(name) for name in self._call(_DEPLOYMENT, "listDeployedPackages").iter("{*}name")]

    def deploy(self, name: str, files: Files) -> str:
        """Deploys a package. Returns the name with the version that ODE adds, which `undeploy` wants."""
        archive = etree.Element(_ZIP)
        archive.text = base64.b64encode(zipped(files)).decode()
        return _text(self._call(_DEPLOYMENT, "deploy", name=name, package=archive), ".//{*}name")

    def undeploy(self, package: str) -> None:
        self._call(_DEPLOYMENT, "undeploy", packageName=package)

    def instances(self, namespace: str) -> list[InstanceInfo]:
        """The instances of the processes whose namespace starts with this one, oldest first."""
        answer = self._call(_INSTANCES, "listInstances", filter=f"namespace={namespace}", order="", limit=_ALL)
        found = [_instance(each) for each in answer.iter("{*}instance-info")]
        return sorted((each for each in found if each.namespace.startswith(namespace)), key=lambda each: each.id)

    def scope(self, scope: int) -> ScopeInfo:
        answer = self._call(_INSTANCES, "getScopeInfoWithActivity", sid=str(scope), activityInfo="true")
        return ScopeInfo(
            scope,
            _text(answer, "*/{*}name"),
            _text(answer, "*/{*}status") == "ACTIVE",
            tuple(int(each.attrib["siid"]) for each in answer.iter("{*}child-ref")),
            tuple(map(_activity, answer.iter("{*}activity-info"))),
            tuple(each.get("name", "") for each in answer.iter("{*}variable-ref")),
        )

    def variable(self, scope: int, name: str) -> Element | None:
        """The element that holds the value, or None for a variable that was never written."""
        return self._call(_INSTANCES, "getVariableInfo", sid=str(scope), varName=name).find("*/{*}value")

    def delete(self, instance: int) -> None:
        """Deletes an instance. Unlike `terminate`, this also frees the instance's correlations for the next case."""
        try:
            self._call(_INSTANCES, "delete", filter=f"iid={instance}")
        except OdeRefusal:  # ODE refuses while it is writing to the instance, as when a timer has just fired
            time.sleep(_WRITING_SECONDS)
            self._call(_INSTANCES, "delete", filter=f"iid={instance}")

    def post(self, service: str, body: bytes) -> tuple[int, bytes]:
        """The status and the body of ODE's answer. Each call has its own connection, so no stale one is reused."""
        import httpx

        url, headers = (
            f"{self.url}/processes/{service}",
            {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": '""'},
        )
        # Loading the machine's certificates takes longer than the call, and plain HTTP needs none.
        trust = ssl.create_default_context() if url.lower().startswith("https:") else False
        try:
            response = httpx.post(
                url, content=body, headers=headers, timeout=self.timeout, verify=trust, trust_env=False
            )
        except httpx.TimeoutException:
            raise Wedged(f"the ODE at {self.url} gave no answer in {self.timeout:g}s; restart it") from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            is_garbled = isinstance(error, httpx.ProtocolError)
            cause = "what came back is not HTTP" if is_garbled else re.sub(r"^\[Errno -?\d+\] ", "", str(error))
            raise NoAnswer(f"no ODE answers at {self.url} ({cause}); start it, or correct the URL") from None
        return response.status_code, response.content

    def _call(self, service: str, operation: str, /, **parts: str | Element) -> Element:
        status, data = self.post(service, _request(operation, parts))
        try:
            answer = parse_message(_JAVA_NAMESPACE.sub(b"", data)).find(f"{{{_SOAP}}}Body/*")
        except InputError as error:
            if _SOAP.encode() in data[:1000]:
                raise ToolError(f"cannot read ODE's answer to '{operation}': {error}") from None
            answer = None
        if answer is not None and answer.tag == qname(_SOAP, "Fault"):
            raise OdeRefusal(operation, _text(answer, "faultstring"))
        if answer is None or answer.tag != qname(_API, f"{operation}Response"):
            hint = "see its log" if status == 503 else "give the URL of its web application, which usually ends in /ode"
            raise ToolError(f"{self.url} is not a working Apache ODE: {service} answered with HTTP {status}; {hint}")
        return answer


def _request(operation: str, parts: Mapping[str, str | Element]) -> bytes:
    envelope = etree.Element(qname(_SOAP, "Envelope"), nsmap={"soap": _SOAP, "api": _API})
    wrapper = etree.SubElement(etree.SubElement(envelope, qname(_SOAP, "Body")), qname(_API, operation))
    for name, value in parts.items():
        part = etree.SubElement(wrapper, name)
        if isinstance(value, str):
            part.text = value
        else:
            part.append(value)
    return etree.tostring(envelope)


def _instance(element: Element) -> InstanceInfo:
    root, fault = element.find("{*}root-scope"), element.find("{*}fault-info")
    return InstanceInfo(
        int(_text(element, "{*}iid")),
        _text(element, "{*}pid").removeprefix("{").partition("}")[0],
        _text(element, "{*}status"),
        None if root is None else int(root.attrib["siid"]),
        _moment(element, "{*}dt-started") or 0.0,
        _moment(element, "{*}dt-last-active") or 0.0,
        int(_text(element, "{*}failures/{*}count") or 0),
        None if fault is None else _fault(fault),
    )


def _fault(element: Element) -> FaultInfo:
    name = next(element.iterchildren("{*}name"), element)
    line = int(_text(element, "{*}line-number") or 0)
    return FaultInfo(resolve(text_of(name), name) or text_of(name), _text(element, "{*}explanation"), line)


def _activity(element: Element) -> ActivityInfo:
    return ActivityInfo(
        int(_text(element, "{*}aiid")),
        _text(element, "{*}name"),
        _text(element, "{*}type"),
        _moment(element, "{*}dt-started"),
        element.find("{*}dt-completed") is not None,
        None if element.find("{*}failure") is None else _text(element, "{*}failure/{*}reason") or "ODE gives no reason",
    )


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _moment(element: Element, path: str) -> float | None:
    text = _text(element, path)
    return datetime.fromisoformat(text).timestamp() if text else None
