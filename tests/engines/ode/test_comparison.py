"""`compare` with a real ODE as the deployment."""

import pytest

from tassa.engines.ode.management import Management
from tassa.engines.ode.server import temporary_server
from tests.analysis.compare.comparing import compared, kinds, said
from tests.bpel.check.bench import when
from tests.deployments.on_a_server import deployment_yaml
from tests.engines.ode.test_as_deployment import deploy
from tests.engines.workbench import ODE_WSDL, note, replying
from tests.servers import free_port


@pytest.fixture
def own_url(installation):
    """A server of its own, since ODE fails to undeploy a process that has many stored instances."""
    with temporary_server(installation) as server:
        yield server.url


def test_a_boundary_that_differs_from_the_deployed_one_is_found(own_url):
    port, process = free_port(), replying(when("$in.p >= 10", note("big")))
    # With no binding in the WSDL, ODE's would be rpc for every operation if one had several parts.
    wsdl = "\n".join(line for line in ODE_WSDL.splitlines() if 'name="swap"' not in line)
    yaml = "dialect: ode\n" + deployment_yaml({"P": f"{own_url}/processes/ServiceService1"}, port, "20ms")
    files = {"p.bpel": process, "t.wsdl": wsdl, "tassa.yaml": yaml}
    deploy(Management(own_url, 60), files, port)
    same = compared(files, on="server")
    other = compared(files | {"p.bpel": process.replace(">=", ">")}, on="server", until_found=True)

    assert same.verdict == "pass", said(same)
    assert kinds(other) == {"reply"}, said(other)
