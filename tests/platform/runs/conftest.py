import pytest

from tests.platform.runs.stories import live_partner


@pytest.fixture
def partner(settings):
    settings.ALLOWED_NETWORKS = ["127.0.0.1"]
    with live_partner() as server:
        yield server
