"""A private ODE on loopback, in a scratch folder. It can outlive the command that started it."""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from tassa.engines.ode.installation import Installation
from tassa.engines.ode.management import Management, NoAnswer
from tassa.engines.ode.warm_up import warm_up
from tassa.errors import ToolError
from tassa.files import write_file

_HOST = "127.0.0.1"
_START_SECONDS = 120
# The store is thrown away, so it need not reach the disk; and a short life gains nothing from the optimising compiler.
_JAVA_OPTIONS = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dderby.system.durability=test")
# jetty-runner has SLF4J with nothing behind it, and would keep silent on why the war failed to start.
_JETTY_LOG = "-Dorg.eclipse.jetty.util.log.class=org.eclipse.jetty.util.log.StdErrLog"
_LOCK = "running.lock"
_LOG = "server.log"


class StartedOde(Struct, frozen=True):
    """An ODE that TASSA started."""

    installation: Installation
    folder: str
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.port}/ode"

    @property
    def running(self) -> bool:
        """Whether the server is alive.

        Java holds a lock for as long as it lives, so a reused process id does not count.
        """
        try:
            with Path(self.folder, _LOCK).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def stop(self) -> None:
        # A wedged ODE never finishes an orderly shutdown, and there is nothing to save.
        if self.running:
            os.kill(self.pid, signal.SIGKILL)
        while self.running:
            time.sleep(0.02)
        if child := _children.pop(self.pid, None):
            child.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


_children: dict[int, subprocess.Popen[bytes]] = {}


def start_server(installation: Installation, port: int = 0) -> StartedOde:
    """Starts a private ODE that outlives this process. Returns once ODE answers. Port 0 stands for any free one."""
    server = _launched(installation, port)
    with contextlib.ExitStack() as on_failure, _ended_with_us(server):
        on_failure.callback(server.stop)
        _await_ready(server)
        on_failure.pop_all()
    return server


@contextlib.contextmanager
def temporary_server(installation: Installation, port: int = 0) -> Iterator[StartedOde]:
    """A server that ends with this process, even if this process is killed."""
    server = _launched(installation, port)
    with contextlib.ExitStack() as closing, _ended_with_us(server):
        closing.callback(server.stop)
        _await_ready(server)
        yield server


@contextlib.contextmanager
def _ended_with_us(server: StartedOde) -> Iterator[None]:
    """If this process is killed within the block, a shell ends the server and removes its folder."""
    watch = ["sh", "-c", 'read -r _; kill -9 "$0"; rm -rf "$1"', str(server.pid), server.folder]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _launched(installation: Installation, port: int) -> StartedOde:
    port = _free_port(port)
    folder = Path(tempfile.mkdtemp(prefix="tassa-ode-"))
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        installation.unpack(folder / "ode")
        server = StartedOde(installation, str(folder), port, _launch(installation, folder, port))
        on_failure.pop_all()
    return server


def remembered_server() -> StartedOde | None:
    """The server that `tassa ode start` left, whether or not it still runs."""
    try:
        return msgspec.json.decode(_record().read_bytes(), type=StartedOde)
    except (OSError, msgspec.DecodeError):  # a lab's child may read no file
        return None


def remember_server(server: StartedOde | None) -> None:
    if server:
        write_file(_record(), msgspec.json.encode(server))
    else:
        _record().unlink(missing_ok=True)


def _record() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "tassa", "ode.json")


def _free_port(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise ToolError(f"ODE cannot listen on port {port} ({os.strerror(error.errno or 0)}); choose another") from None


def _launch(installation: Installation, folder: Path, port: int) -> int:
    java = [installation.java, *_JAVA_OPTIONS, _JETTY_LOG, f"-Djava.io.tmpdir={folder}", "-jar", installation.jetty]
    with (folder / _LOCK).open("w") as lock, (folder / _LOG).open("w") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        child = subprocess.Popen(
            [*java, "--host", _HOST, "--port", str(port), "--path", "/ode", "ode"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    _children[child.pid] = child
    return child.pid


def _await_ready(server: StartedOde) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.running and time.monotonic() < deadline:
        try:
            Management(server.url, _START_SECONDS).check()
        except NoAnswer:
            time.sleep(0.1)
        except ToolError:
            break  # Jetty listens even when the war has failed to start
        else:
            warm_up(Management(server.url, _START_SECONDS))
            return
    lines = Path(server.folder, _LOG).read_text(errors="replace").strip().splitlines()
    causes = [line for line in lines if not line[:1].isspace() and ("Exception" in line or "Error" in line)] or lines
    raise ToolError(
        f"Apache ODE did not start ({causes[-1].strip() if causes else 'Java printed nothing'}); it needs Java 8, or "
        "up to 17 with the jar of xalan:serializer:2.7.1 beside the war, and jetty-runner 9"
    )
