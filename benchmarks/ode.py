"""The same loan approval on a real Apache ODE, driven straight over SOAP."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.wire import Call, application_to, callers
from tassa.engines.ode.installation import WAR_SETTING, find_installation
from tassa.engines.ode.management import Management
from tassa.engines.ode.server import temporary_server


@contextlib.contextmanager
def named_ode() -> Iterator[str | None]:
    """The address of the one that the environment names, or None."""
    if os.environ.get("TASSA_ODE_URL") or not os.environ.get(WAR_SETTING):
        yield os.environ.get("TASSA_ODE_URL") or None
        return
    with temporary_server(find_installation()) as server:
        yield server.url


@contextlib.contextmanager
def deployed(url: str, project: Path) -> Iterator[Call]:
    management = Management(url, 120)
    files = {name: (project / name).read_bytes() for name in ("LoanApproval.bpel", "loan.wsdl", "deploy.xml")}
    package = management.deploy("LoanApproval", files)
    try:
        yield application_to(f"{management.url}/processes/Lender")
    finally:
        management.undeploy(package)


def cycle_seconds(url: str, project: Path) -> float:
    """To deploy, call once and undeploy."""
    started = time.perf_counter()
    with deployed(url, project) as call, callers(call, 1) as [caller]:
        caller.timed()
    return time.perf_counter() - started
