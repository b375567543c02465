import os

import pytest

from tassa.engines.ode.installation import find_installation
from tassa.engines.ode.server import temporary_server


@pytest.fixture(scope="session")
def installation():
    """ODE is the one service that CI may lack, since nothing there can download it."""
    if not os.environ.get("TASSA_ODE_WAR"):
        pytest.skip("needs Apache ODE: set TASSA_ODE_WAR, as docs/ode.md says")
    return find_installation()


@pytest.fixture(scope="session")
def ode_url(request):
    if url := os.environ.get("TASSA_ODE_URL"):
        yield url
        return
    with temporary_server(request.getfixturevalue("installation")) as server:
        yield server.url


@pytest.fixture
def own_state(tmp_path, monkeypatch):
    """Keeps a test away from the server that the developer has started."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("TASSA_ODE_URL", raising=False)
