import json
import subprocess
import sys

import pytest
from lxml import etree

from tassa.files import zipped
from tests.engines.workbench import note, replying
from tests.runner.stories import files_of, saved, tassa

BRANCHING = replying(
    f'<if name="big"><condition>$in.p &gt; 9</condition>{note("big")}<else>{note("small")}</else></if>'
)
YAML = """
tests:
  good: {steps: [{call: P.run, with: '1', expect: small}]}
  bad: {steps: [{call: P.run, with: '1', expect: "big\\e[2J"}]}
  known: {known_defect: ten is big, steps: [{call: P.run, with: '10', expect: small}]}
  unsure: {steps: [{inconclusive: not yet}]}
  broken: {steps: [{assert: env.NOWHERE == 1}]}
sets: {both: [known, good]}
"""


@pytest.fixture
def project(tmp_path):
    return saved(tmp_path / "a folder é", YAML, BRANCHING)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--test good --test known", 0),
        ("--test good --test bad", 1),
        ("--test unsure", 1),
        ("--test bad --test broken", 3),
        ("--test god", 2),
        ("--test good[1]", 2),
        ("--set bot", 2),
        ("--set both --test bad", 2),
        ("--set both --min-coverage 100", 0),
        ("--test good --min-coverage 100", 1),
        ("--test good --min-coverage nan", 2),
        ("--test good --min-coverage 0.9", 2),
    ],
)
def test_the_exit_status_says_how_the_run_went(project, options, status):
    assert tassa("run", project, *options.split()).exit_code == status


def test_the_json_report_is_all_that_is_written(project):
    report = json.loads(tassa("run", project, "--format", "json").stdout)
    assert report["summary"] == {"pass": 1, "fail": 1, "inconclusive": 1, "error": 1, "known_defects": 1}
    assert (report["coverage"]["branches"]["covered"], report["coverage"]["branches"]["total"]) == (2, 2)
    fields = {"name", "verdict", "reason", "request", "response", "execution_ms", "activities", "asserts", "started"}
    assert fields <= report["cases"][0].keys()
    assert report["cases"][0]["activities"][0] == "start"


def test_a_set_runs_in_its_order_and_names_itself(project):
    cases = json.loads(tassa("run", project, "--set", "both", "--format", "json").stdout)["cases"]
    assert [(each["set"], each["name"]) for each in cases] == [("both", "known"), ("both", "good")]


def test_junit_shows_everything_that_fails_the_run(project, tmp_path):
    tassa("run", project, "--junit", tmp_path / "out" / "junit.xml")
    root = etree.parse(tmp_path / "out" / "junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "2", "1", "1"]
    tassa("run", project, "--test", "good", "--min-coverage", "100", "--junit", tmp_path / "gate.xml")
    assert "branch coverage is 1 of 2" in etree.parse(tmp_path / "gate.xml").xpath(
        "string(//testsuite[2]/*[2]/failure)"
    )


def test_the_console_explains_a_failure_and_passes_on_no_escape_sequence(project):
    output = tassa("run", project, "--test", "bad").output
    assert "tassa.yaml:4: P.run: the message: expected 'big" in output
    assert "\x1b" not in output
    assert "dialect standard (inferred)" in output
    assert output.endswith("0 passed, 1 failed\n")


def test_a_zip_runs_like_its_folder(tmp_path):
    files = {f"top/{path}": content for path, content in files_of(YAML, BRANCHING).items()}
    (tmp_path / "p.zip").write_bytes(zipped({**files, "__MACOSX/top/._p.bpel": b"\0"}))
    assert tassa("run", tmp_path / "p.zip", "--set", "both").exit_code == 0


def test_bad_input_is_one_message_and_leaves_nothing_behind(project):
    (project / "p.bpel").write_text(BRANCHING.replace("<sequence>", "<sequense>", 1))
    result = tassa("run", project, "--format", "json")
    assert (result.exit_code, set(json.loads(result.stdout)), result.stderr.count("\n")) == (
        2,
        {"error", "exit_status"},
        1,
    )
    assert result.stderr.startswith("error: p.bpel:")
    assert not (project / ".tassa").exists()


def test_a_plain_run_imports_nothing_that_it_does_not_need(project):
    script = (
        "import sys; from tassa.cli.main import main; main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.run(
        [sys.executable, "-c", script, "run", project, "--set", "both"], capture_output=True, text=True, check=True
    ).stdout
    assert "1 passed" in output
    assert not {"django", "spyne", "zeep", "xmlschema", "elementpath", "httpx", "asyncio", "jinja2"} & set(
        output.split()
    )
