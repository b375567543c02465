"""The server that a run uses: the user's own, one that `tassa ode start` left, or one that lasts as long as the run."""

import contextlib
import os
import re
import threading
from pathlib import Path

from tassa import limits
from tassa.engines.ode.installation import find_installation
from tassa.engines.ode.management import Management, NoAnswer, Wedged
from tassa.engines.ode.server import remember_server, remembered_server, start_server, temporary_server
from tassa.errors import ToolError

URL_SETTING = "TASSA_ODE_URL"
_LOG_TAIL = 200_000


class ServerLost(ToolError):
    """The server stopped or wedged in the middle of a run."""


class ServerProvider:
    """Finds or starts the ODE server of a run.

    Nothing is started or called until a deployment needs it. A `war` that is given outweighs the URL's setting.
    """

    def __init__(self, url: str | None, war: Path | None) -> None:
        url = url or (None if war else os.environ.get(URL_SETTING))
        self._url = Management(url, 0).url if url else None
        self._war = war
        self._lock = threading.Lock()
        self._private = contextlib.ExitStack()
        self._current: Management | None = None
        self._given_up: ToolError | None = None
        self._restart = False
        self._log: Path | None = None
        self._last_run: str | None = None

    def management(self) -> Management:
        with self._lock:
            if self._given_up:
                raise self._given_up
            if self._current is None:
                try:
                    management = Management(self._started(), limits.ODE_SECONDS.value)
                    management.impatient().check()
                except ToolError as error:
                    self._given_up = error
                    raise
                self._current = management
            return self._current

    def is_current(self, management: Management) -> bool:
        return management is self._current

    def lost(self, management: Management, error: NoAnswer, processes: str) -> ToolError:
        """The error for the case that met a dead server.

        The next case gets a new one if we started it, or else this error.
        """
        remembered = remembered_server()
        ours = self._url is None or (remembered is not None and remembered.url == self._url and remembered.running)
        what = "wedged" if isinstance(error, Wedged) else "stopped"
        processes = self._last_run or processes
        remedy = "TASSA restarts it for the next case" if ours else "restart it"
        problem = ServerLost(f"the ODE at {management.url} {what} after it was given the process {processes}; {remedy}")
        with self._lock:
            if self.is_current(management):
                self._current, self._restart, self._given_up = None, ours, None if ours else problem
                self._private.close()
        return problem

    def ran(self, processes: str) -> None:
        """Notes which processes ran last.

        A stuck server may show only at the next deployment, and is then blamed on them.
        """
        self._last_run = processes

    @property
    def log_size(self) -> int:
        """It is 0 unless the server's log is ours to read."""
        return self._log.stat().st_size if self._log and self._log.exists() else 0

    def failed_jobs(self, about: str, since: int = 0) -> list[str]:
        """The exception of each job that has failed since that size of the log, and whose details have this text."""
        if not (self._log and (size := self.log_size)):
            return []
        with self._log.open("rb") as log:
            log.seek(max(size - _LOG_TAIL, since))
            pattern = rf"Scheduled job failed.*{re.escape(about)}.*\n(.{{1,200}}).*\n\s*(at [^(]*)"
            return [" ".join(each) for each in re.findall(pattern, log.read().decode(errors="replace"))]

    def close(self) -> None:
        self._current = None
        self._private.close()

    def _started(self) -> str:
        server = remembered_server()
        if self._url is None:
            server = self._private.enter_context(temporary_server(find_installation(self._war)))
        elif server is None or server.url != self._url:
            return self._url
        elif self._restart:
            server.stop()
            remember_server(server := start_server(server.installation, server.port))
        self._log, self._last_run = Path(server.folder, "ode.log"), None
        return server.url
