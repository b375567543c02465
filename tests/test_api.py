import json
import subprocess
import sys

import pytest

import tassa
from tests.runner.stories import saved

YAML = """
tests:
  base: {abstract: true, steps: [{call: P.run, with: a}]}
  good: {from: base}
  bad: {steps: [{call: P.run, with: a, expect: b}]}
sets: {fine: [good]}
"""


@pytest.fixture
def project(tmp_path):
    return tassa.load_project(str(saved(tmp_path, YAML)))


def test_a_run_is_true_only_if_all_is_well(project, tmp_path, capsys):
    assert (project.tests, project.sets) == (("good", "bad"), ("fine",))
    run = project.run()
    assert (bool(run), run.exit_status) == (False, 1)
    assert [(each.name, each.verdict) for each in run.cases] == [("good", "pass"), ("bad", "fail")]
    assert "expected 'b', got 'a'" in repr(run)
    assert project.run(sets="fine")
    assert project.run(tests=["good"], jobs=2, min_coverage=100)
    assert (capsys.readouterr().out, (tmp_path / ".tassa").exists()) == ("", False)


def test_a_run_gives_its_reports(project):
    run = project.run()
    assert json.loads(run.json())["summary"]["fail"] == 1
    assert 'failures="1"' in run.junit()
    assert "<html" in run.html()


@pytest.mark.parametrize(
    "options", [{"tests": "god"}, {"tests": []}, {"sets": ""}, {"engine": "odd"}, {"min_coverage": 0.9}]
)
def test_a_mistyped_choice_is_an_error(project, options):
    with pytest.raises(tassa.InputError):
        project.run(**options)


def test_importing_the_package_loads_nothing_else():
    script = "import sys, tassa; print(*(name for name in sys.modules if name.startswith(('tassa', 'lxml'))))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["tassa"]
    assert all(getattr(tassa, name) for name in tassa.__all__)
