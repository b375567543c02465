import pytest

from tassa.adapters.direct import DirectTransport


@pytest.fixture
def transport():
    transport = DirectTransport()
    yield transport
    transport.close()
