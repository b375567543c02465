"""From a process with no tests to an explained failure, through each API alone."""

import pytest
from zeep.wsse.username import UsernameToken

from tassa.files import read_files, unzip, zipped
from tests.platform.served import GRAPES
from tests.platform.soap_clients import served_service
from tests.servers import eventually

WITHOUT_YAML = zipped({path: content for path, content in read_files(GRAPES).items() if not path.endswith(".yaml")})
TEMPLATE = """\
steps:
  - isolate: checkAvailabilityNorth   # always cheap
    reply: {isAvailable: true, Available_Quantity: 2.0, Price: 1.50, Delivery_Time: 48}
  - inject: checkAvailabilitySouth
    interrupt: true
"""
TEST = """\
template: south-down
steps:
  - call: GrapesOrder.process
    with: {variety: white, quantity: 1, delivery: fast}
    expect: {producer: north}
"""


def test_with_a_plain_http_client(served):
    with served.client() as api:
        project = api.post("projects/", files={"files": ("by-http.zip", WITHOUT_YAML)}).json()["id"]
        assert "checkAvailabilitySouth" in api.get(f"projects/{project}/processes/").text
        api.put(f"projects/{project}/templates/south-down/", json={"yaml": TEMPLATE}).raise_for_status()
        api.put(f"projects/{project}/tests/survives/", json={"yaml": TEST}).raise_for_status()
        run = api.post("runs/", json={"project": project}).json()["id"]
        eventually(lambda: api.get(f"runs/{run}/").json()["status"] == "finished")
        case = api.get(f"runs/{run}/cases/0/").json()
        assert (case["verdict"], case["activity"]["name"]) == ("fail", "checkAvailabilitySouth")
        assert "checkAvailabilityNorth" in case["activities"]
        assert api.get("usage/").json()["totals"]["cases"] >= 1


@pytest.mark.parametrize("version", ["", "12"])
def test_with_zeep(served, version):
    runs = served_service(served, "runs", version, wsse=UsernameToken("anyone", served.key))
    project = runs.uploadProject(f"by-zeep{version}", WITHOUT_YAML).id
    runs.saveTemplate(project, "south-down", TEMPLATE)
    assert runs.saveTest(project, "survives", TEST).revision == 3
    run = runs.startRun(project).id
    eventually(lambda: runs.getRun(run).status == "finished")
    results = runs.getResults(run)
    (case,) = results.cases
    assert (results.complete, results.run.summary.fail, results.run.exitStatus) == (True, 1, 1)
    assert (case.verdict, case.activity) == ("fail", "checkAvailabilitySouth")
    assert case.activityPlace.startswith("GrapesOrder.bpel:")
    assert "checkAvailabilityNorth" in case.activities
    assert b"# always cheap" in unzip(runs.downloadProject(project), "download")["tassa.yaml"]
