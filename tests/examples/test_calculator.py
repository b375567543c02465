import pytest

from tests.examples.systems import copied, not_passed, run, serving
from tests.servers import free_port


@pytest.fixture
def project(tmp_path):
    return copied("calculator", tmp_path, {"9210": free_port()})


def test_it_passes_and_a_change_runs_only_the_tests_that_it_can_affect(project):
    with serving(project):
        status, cases, _ = run(project)
        assert (status, len(cases), not_passed(cases)) == (0, 13, {})
        assert ">30<" in cases["AddOverSoap"]["response"]
    with serving(project, "rest-rounds"):
        status, cases, _ = run(project, "--changed-service", "rest")
        assert {case["test"] for case in cases.values()} == {"AddOverRest", "RestAgreesWithMajority"}
        assert (status, not_passed(cases)) == (1, {"RestAgreesWithMajority[5]": "fail"})
    with serving(project):
        assert run(project)[0] == 0
        contract = project / "reference.wsdl"
        contract.write_text(contract.read_text().replace("xs:long", "xs:integer"))
        assert {case["test"] for case in run(project, "--changed")[1].values()} == {
            "SoapAgreesWithReference",
            "RestAgreesWithMajority",
        }


@pytest.mark.parametrize(
    ("defect", "failing"),
    [("soap-overflows", ["SoapAgreesWithReference[4]", "SoapAgreesWithReference[5]"]), ("zero-divides", ["Divide"])],
)
def test_a_planted_defect_fails_its_cases_and_is_outvoted_elsewhere(project, defect, failing):
    with serving(project, defect):
        status, cases, _ = run(project)
    assert (status, not_passed(cases)) == (1, dict.fromkeys(failing, "fail"))


def test_with_the_servers_down_every_case_says_so(project):
    status, cases, _ = run(project)
    assert (status != 0, {"connection refused" in case["reason"] for case in cases.values()}) == (True, {True})
