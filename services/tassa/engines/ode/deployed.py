"""One package that is deployed on the server, and the HTTP traffic to and from it."""

import contextlib
import functools
import html
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from lxml import etree

from tassa.adapters.protocol import Destination, Incoming
from tassa.adapters.soap.addressing import SoapPeer
from tassa.adapters.soap.faults import SERVER
from tassa.adapters.transport import HttpRequest, HttpResponse, Respond, Transport, plain_response
from tassa.bpel.composition import Composition
from tassa.contracts.messages.model import Answer, Failure, Fault, Message, Outcome
from tassa.engines.ode.host import ServerProvider
from tassa.engines.ode.management import InstanceInfo, Management, NoAnswer, OdeRefusal
from tassa.engines.ode.packaging import namespace_for, pack
from tassa.engines.ode.pending_messages import ON_ITS_WAY, OdeCall
from tassa.engines.ode.wiring import REPLY_SECONDS, OdeEndpoint
from tassa.engines.protocol import Request
from tassa.errors import InputError, ToolError

NO_SERVICE = re.compile("The service cannot be found|^NoSuchService: ")

_HOPELESS_TRIES = 4
_SESSION = "{http://www.apache.org/ode/type/session}session"
_JAVA_PREAMBLE = re.compile(r"^Invocation of operation deploy failed: ([\w.]+: )*")
_COMPILE_ERROR = re.compile(r":(?P<line>\d+): error: (?P<text>[^\n]*)")
_JAVA_FAULT = re.compile(rb'xmlns:java="java:package .*?<faultstring>(.*?)</faultstring>', re.DOTALL)


class DeploymentRace(ToolError):
    """ODE's folder watcher took the package before the deployment service had finished with it."""


class DeployedPackage:
    """A variant on the server, with a listener for each of its partners.

    `take` is given each call to a partner, on the listener's thread; while it is None no case is running.
    """

    def __init__(self, host: ServerProvider, transport: Transport, variant: Composition) -> None:
        self.title = ", ".join(variant.processes)
        self.take: Callable[[OdeCall], None] | None = None
        self.management = host.management()
        self._host = host
        self._transport = transport
        self._open: set[Respond] = set()
        self._name: str | None = None
        self._log_size = 0
        self._listeners = contextlib.ExitStack()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._listeners.close)
            self.package = pack(variant, secrets.token_hex(6), self.management.url, self._listen)
            on_failure.callback(self._withdraw)
            self._deploy()
            on_failure.pop_all()

    @property
    def usable(self) -> bool:
        """False once the package has been abandoned, or the server has been given up or replaced."""
        return self._name is not None and self._host.is_current(self.management)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except NoAnswer as error:
            raise self._host.lost(self.management, error, self.title) from None

    def instances(self) -> list[InstanceInfo]:
        return self.management.instances(namespace_for(self.package.token))

    def note_progress(self) -> None:
        """Notes that an instance has moved on, so that the jobs which failed before are not what holds it up."""
        self._log_size = self._host.log_size

    def crash(self, instances: Iterable[int]) -> str | None:
        """The exception in ODE that holds up a request or one of these instances, if the log shows one."""
        for cause in self._host.failed_jobs(self.package.token):
            return cause
        # A job for a partner's answer or a timer names only its instance. ODE tries it again each second, and that
        # may succeed, since parallel branches then start in another order.
        tries = (self._host.failed_jobs(f"instanceId: {each} ", self._log_size) for each in instances)
        return next((each[-1] for each in tries if len(each) >= _HOPELESS_TRIES), None)

    def send(self, request: Request, link: str, session: str | None, answer: Answer) -> None:
        """Sends a request to a process. `session` is ODE's own, from a call that the instance made on that link."""
        self._host.ran(self.title)
        wanted = request.process, link, "myRole"
        endpoint = next(each for each in self.package.endpoints if (each.process, each.link, each.role) == wanted)
        message = request.message
        if session:
            header = etree.Element(_SESSION)
            header.text = session
            message = Message(message.parts, (*message.headers, header))
        heard: list[HttpResponse] = []
        to = Destination(address=endpoint.address, timeout=2 * REPLY_SECONDS, overhear=heard.append)
        take, deadline = self.take, time.monotonic() + ON_ITS_WAY

        def attempt() -> None:
            if self.take is take:  # the case has not ended
                endpoint.service.call(self._transport, to, request.operation.name, message, came)

        def came(outcome: Outcome) -> None:
            outcome = (heard and _java_fault(heard.pop())) or outcome
            # ODE's folder watcher may take a package that is being deployed for a new one, and deploy it once more.
            if isinstance(outcome, Fault) and NO_SERVICE.search(outcome.reason) and time.monotonic() < deadline:
                threading.Timer(0.1, attempt).start()
                return
            if isinstance(sent := outcome.data if isinstance(outcome, Fault) else outcome, Message):
                self.package.restore((*sent.parts.values(), *sent.headers))
            answer(outcome)

        attempt()

    def hang_up(self) -> None:
        """Fail the calls that nobody answered, so that ODE gets its threads back."""
        for respond in list(self._open):
            respond(Failure("interrupted", "the case has ended"))

    def abandon(self) -> None:
        """Undeploys with a short timeout, since a stuck ODE may answer queries and still block an undeployment."""
        self._remove(self.management.impatient())

    def close(self) -> None:
        self._remove(self.management)

    def _remove(self, management: Management) -> None:
        try:
            self.hang_up()
            if self._name and self.usable:
                with self.guarded():
                    management.undeploy(self._name)
        finally:
            self._name = None
            self._listeners.close()

    def _deploy(self) -> None:
        try:
            with self.guarded():
                self._name = self.management.deploy(f"tassa-{self.package.token}", self.package.files)
        except OdeRefusal as refusal:
            raise self._explained(self.package.unmarked(refusal.reason)) from None

    def _withdraw(self) -> None:
        """Undeploys what is left of a failed deployment.

        After a refusal or Ctrl-C, ODE may have kept the package all the same.
        """
        with contextlib.suppress(ToolError):
            for name in self.management.packages() if self._host.is_current(self.management) else ():
                if name.startswith(f"tassa-{self.package.token}-"):
                    self.management.undeploy(name)

    def _explained(self, reason: str) -> ToolError:
        if "already deployed" in reason:
            return DeploymentRace(f"ODE was busy with another deployment, and refused {self.title}; run again")
        for found in _COMPILE_ERROR.finditer(reason):
            for packed in self.package.processes.values():
                if int(found["line"]) in packed.lines:
                    return ToolError(f"ODE does not compile this: {found['text']}", packed.place(int(found["line"])))
        return ToolError(f"ODE does not deploy {self.title}: {' '.join(_JAVA_PREAMBLE.sub('', reason).split())}")

    def _listen(self, name: str) -> str:
        listening = self._transport.listen(functools.partial(self._handle, name))
        self._listeners.callback(listening.close)
        return listening.url

    def _handle(self, name: str, request: HttpRequest, respond: Respond) -> None:
        def respond_once(response: HttpResponse | Failure) -> None:
            self._open.discard(respond_once)
            # ODE sends a request four times if the connection is closed on it. A 503 is the same failure, at once.
            respond(plain_response(503, response.reason) if isinstance(response, Failure) else response)

        if (take := self.take) is None:
            respond(plain_response(503, "No case of TASSA's is waiting for this request."))
            return
        endpoint = next(each for each in self.package.endpoints if each.name == name)
        self._open.add(respond_once)
        try:
            take(self._call(endpoint, request.url, endpoint.service.read(request), respond_once))
        except InputError as error:
            respond_once(Failure("malformed", error.problem))

    def _call(self, endpoint: OdeEndpoint, url: str, incoming: Incoming, respond: Respond) -> OdeCall:
        def answer(outcome: Outcome) -> None:
            respond(outcome if isinstance(outcome, Failure) else endpoint.service.response(incoming, outcome))

        self.package.restore(incoming.message.parts.values())
        ours = {each.address: each.stands_for for each in self.package.endpoints}
        address = None if url == endpoint.address else ours.get(url, url)
        session = incoming.context.own_session if isinstance(incoming.context, SoapPeer) else None
        return OdeCall(endpoint.process, endpoint.link, incoming.operation, incoming.message, address, session, answer)


def _java_fault(response: HttpResponse) -> Fault | None:
    """The fault for an exception of ODE's own, if the response is one.

    Its namespace has a space in it, so our XML parser refuses it.
    """
    found = _JAVA_FAULT.search(response.body) if response.status == 500 else None
    return found and Fault(SERVER, None, html.unescape(found[1].decode(errors="replace")))
