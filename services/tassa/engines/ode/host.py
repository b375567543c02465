"""The server that a run uses: the user's own, one that `tassa ode start` left, or one that lasts as long as the run."""

import contextlib
import os
import threading
from pathlib import Path

from tassa import limits
from tassa.engines.ode.installation import find_installation
from tassa.engines.ode.management import Management, NoAnswer, Wedged
from tassa.engines.ode.server import remember_server, remembered_server, start_server, temporary_server
from tassa.errors import ToolError

URL_SETTING = "TASSA_ODE_URL"


class Host:
    """Nothing is started or called until a deployment needs it. A `war` that is given outweighs the URL's setting."""

    def __init__(self, url: str | None, war: Path | None) -> None:
        url = url or (None if war else os.environ.get(URL_SETTING))
        self._url = Management(url, 0).url if url else None
        self._war = war
        self._lock = threading.Lock()
        self._private = contextlib.ExitStack()
        self._current: Management | None = None
        self._given_up: ToolError | None = None
        self._restart = False

    def management(self) -> Management:
        with self._lock:
            if self._given_up:
                raise self._given_up
            if self._current is None:
                try:
                    management = Management(self._started(), limits.ODE_SECONDS.value)
                    management.check()
                except ToolError as error:
                    self._given_up = error
                    raise
                self._current = management
            return self._current

    def is_current(self, management: Management) -> bool:
        return management is self._current

    def lost(self, management: Management, error: NoAnswer, processes: str) -> ToolError:
        """The error for the case that met it. The next gets a new server if this one is ours, or else the same error."""
        remembered = remembered_server()
        ours = self._url is None or (remembered is not None and remembered.url == self._url and remembered.running)
        what = f"wedged, and gave no answer in {management.timeout:g}s," if isinstance(error, Wedged) else "stopped"
        remedy = "TASSA restarts it for the next case" if ours else "restart it"
        problem = ToolError(f"the ODE at {management.url} {what} while it had the process {processes}; {remedy}")
        with self._lock:
            if self.is_current(management):
                self._current, self._restart, self._given_up = None, ours, None if ours else problem
                self._private.close()
        return problem

    def close(self) -> None:
        self._current = None
        self._private.close()

    def _started(self) -> str:
        if self._url is None:
            return self._private.enter_context(temporary_server(find_installation(self._war))).url
        if self._restart and (wedged := remembered_server()):
            wedged.stop()
            remember_server(start_server(wedged.installation, wedged.port))
        return self._url
