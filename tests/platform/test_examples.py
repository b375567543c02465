from tests.examples.systems import copied, not_passed, run, serving
from tests.examples.test_telephony import PATIENT
from tests.servers import free_port


def test_telephony_takes_its_triggers_at_the_runs_own_address(served, tmp_path, monkeypatch):
    monkeypatch.setenv("TASSA_API_KEY", served.key)
    project = copied("telephony", tmp_path, {"9220": free_port(), "within: 500ms": "within: 20s", **PATIENT})
    with serving(project):
        status, cases, _ = run(project, "--set", "TestSuite", "--remote", served.url)
    assert (status, len(cases), not_passed(cases)) == (0, 6, {})
