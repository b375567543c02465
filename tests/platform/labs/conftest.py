import pytest

from tassa.engines.ode.installation import find_installation
from tassa.errors import ToolError
from tassa_platform.labs.providers.choice import provider_named
from tests.platform.labs.cloud import Cloud, simulated_ec2, turn_ec2_on
from tests.servers import free_port


@pytest.fixture(autouse=True)
def fresh_providers():
    provider_named.cache_clear()
    yield
    provider_named.cache_clear()


@pytest.fixture
def local(settings, tmp_path):
    settings.LAB_PROVIDER, settings.DATA_DIR = "local", tmp_path
    provider = provider_named("local")
    yield provider
    for machine in provider.machines():
        provider.terminate(machine.name)


@pytest.fixture
def ode_installation():
    try:
        return find_installation()
    except ToolError as missing:
        pytest.skip(str(missing))


@pytest.fixture
def ec2(settings, monkeypatch, tmp_path):
    with simulated_ec2(settings, monkeypatch, tmp_path) as cloud:
        yield cloud


@pytest.fixture
def stubbed(settings, monkeypatch, tmp_path):
    """For a Stubber, which needs no moto behind it."""
    turn_ec2_on(settings, monkeypatch, f"http://127.0.0.1:{free_port()}")
    return Cloud(tmp_path)
