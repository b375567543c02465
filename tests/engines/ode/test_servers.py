"""Servers that are missing, wrong or wedged, and those that TASSA starts."""

import json
import os
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tassa.engines.ode.management import Management
from tassa.engines.ode.server import remembered_server, temporary_server
from tassa.engines.ode.warm_up import warm_up
from tests.engines.workbench import ODE_WSDL, caught, replying, throw
from tests.runner.stories import saved, tassa

pytestmark = pytest.mark.usefixtures("own_state")

ONE = "tests: {T: {steps: [{call: P.run, with: a}]}}"
WEDGING = replying(
    """<if><condition>$in.p = 'wedge'</condition><forEach parallel="no" counterName="i">
    <startCounterValue>1</startCounterValue><finalCounterValue>5</finalCounterValue>
    <completionCondition><branches successfulBranchesOnly="yes">2</branches></completionCondition>"""
    + caught(f"<if><condition>$i mod 2 = 0</condition>{throw()}</if>", "<empty/>")
    + "</forEach></if>"
)
SLOW_JAVA = """#!{python}
import socket, sys, time
with open({report!r}, "w", buffering=1) as report:
    with socket.create_server(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1]))) as server, server.accept()[0]:
        print("asked", file=report)
        time.sleep(20)
        print("still running", file=report)
"""
AROUND_A_WEDGE = """
tests:
  wedges: {steps: [{call: P.run, with: wedge}]}
  after: {steps: [{call: P.run, with: a}]}
"""


@pytest.fixture
def project(tmp_path):
    return saved(tmp_path / "project", ONE, files={"t.wsdl": ODE_WSDL})


def cases(*arguments, engine="ode", **env):
    result = tassa("run", *arguments, "--engine", engine, "--format", "json", env=env)
    return result.exit_code, json.loads(result.stdout)["cases"]


@pytest.mark.parametrize("engine", ["ode", "both"])
def test_a_stopped_server_is_an_error(project, engine):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/ode"
        status, [case] = cases(project, "--ode-url", url, engine=engine)
    assert (status, case["verdict"]) == (3, "error")
    assert f"no ODE answers at {url} (Connection refused)" in case["reason"]


def test_a_server_that_never_answers_is_waited_for_once(tmp_path):
    project = saved(tmp_path, AROUND_A_WEDGE)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/ode"
        status, found = cases(project, "--ode-url", url, TASSA_MAX_ODE_SECONDS="1")
        silent.accept()[0].close()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert status == 3
    assert all("gave no answer in 1s" in case["reason"] for case in found)


@pytest.mark.parametrize(
    ("code", "page", "words"),
    [(200, b"<html>Hello</html>", "ends in /ode"), (404, b"", "HTTP 404"), (503, b"down", "see its log")],
)
def test_another_kind_of_server_is_an_error(project, code, page, words):
    class Pages(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(code)
            self.end_headers()
            self.wfile.write(page)

    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        status, [case] = cases(project, "--ode-url", f"http://127.0.0.1:{server.server_port}")
    assert status == 3
    assert "is not a working Apache ODE" in case["reason"]
    assert words in case["reason"]


@pytest.mark.parametrize("url", ["localhost:8080/ode", "ftp://127.0.0.1/ode", "http://127.0.0.1:port/ode"])
def test_what_is_no_url_is_a_wrong_command(project, url):
    result = tassa("run", project, "--engine", "ode", "--ode-url", url)
    assert result.exit_code == 2
    assert "write it like http://127.0.0.1:8080/ode" in result.stderr


@pytest.mark.parametrize("tail", ["", "/", "/processes", "/processes/DeploymentService?wsdl"])
def test_any_address_within_the_web_application_will_do(tail):
    assert Management(f" http://127.0.0.1:8080/ode{tail}\n", 1).url == "http://127.0.0.1:8080/ode"


def test_all_that_is_missing_is_named_at_once(tmp_path):
    unset = dict.fromkeys(("TASSA_ODE_WAR", "TASSA_ODE_JAVA", "TASSA_ODE_JETTY", "JAVA_HOME"))
    result = tassa("ode", "start", env=unset | {"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert result.exit_code == 3
    assert all(words in result.stderr for words in ("apache-ode-war-1.3.8.zip", "Java: install", "jetty-runner"))


@pytest.fixture
def parts(tmp_path):
    """Stand-ins that are only ever found, and a Java that fails."""
    java = tmp_path / "java"
    java.write_text("#!/bin/sh\necho 'Error: the jar is corrupt'\n")
    java.chmod(0o755)
    (tmp_path / "jetty-runner-9.4.jar").touch()
    return {"TASSA_ODE_JAVA": str(java), "TASSA_ODE_JETTY": None}


def test_a_file_that_is_not_the_war_is_named(tmp_path, parts):
    (tmp_path / "ode.war").write_text("<html>404</html>")
    result = tassa("ode", "start", "--war", tmp_path / "ode.war", env=parts)
    assert result.exit_code == 3
    assert "ode.war: is neither ODE's war nor the zip" in result.stderr


def test_a_failed_start_gives_java_s_words(tmp_path, parts):
    with zipfile.ZipFile(tmp_path / "ode.war", "w") as war:
        war.writestr("WEB-INF/conf/ode-axis2.properties", "")
    result = tassa("ode", "start", "--war", tmp_path / "ode.war", env=parts)
    assert result.exit_code == 3
    assert "did not start (Error: the jar is corrupt)" in result.stderr
    assert remembered_server() is None


def test_a_war_that_fails_within_jetty_gives_the_cause(installation, tmp_path):
    listener = "<web-app><listener><listener-class>no.such.Listener</listener-class></listener></web-app>"
    with zipfile.ZipFile(tmp_path / "ode.war", "w") as war:
        war.writestr("WEB-INF/conf/ode-axis2.properties", "")
        war.writestr("WEB-INF/web.xml", listener)
    result = tassa("ode", "start", "--war", tmp_path / "ode.war", env={"TASSA_ODE_JETTY": installation.jetty})
    assert result.exit_code == 3
    assert "Class loading error for holder no.such.Listener" in result.stderr


@pytest.mark.parametrize("command", [("run", "project", "--engine", "ode"), ("ode", "start")])
def test_a_server_that_is_still_starting_ends_with_a_command_that_is_killed(project, tmp_path, parts, command):
    with zipfile.ZipFile(tmp_path / "ode.war", "w") as war:
        war.writestr("WEB-INF/conf/ode-axis2.properties", "")
    # It holds its port open, so TASSA's first question shows that TASSA is waiting for it.
    Path(parts["TASSA_ODE_JAVA"]).write_text(SLOW_JAVA.format(python=sys.executable, report=str(tmp_path / "report")))
    os.mkfifo(tmp_path / "report")
    env = os.environ | {"TASSA_ODE_JAVA": parts["TASSA_ODE_JAVA"], "TASSA_ODE_WAR": str(tmp_path / "ode.war")}
    env.pop("TASSA_ODE_URL", None)
    with (
        subprocess.Popen([Path(sys.executable).with_name("tassa"), *command], cwd=tmp_path, env=env) as started,
        (tmp_path / "report").open() as report,
    ):
        assert report.readline() == "asked\n"
        started.kill()
        assert report.read() == ""


def test_a_new_server_has_run_a_process_and_keeps_nothing_of_it(installation):
    with temporary_server(installation) as server:
        management = Management(server.url, 30)
        assert management.packages() == []
        assert b">012<" in warm_up(management)


def test_stopping_what_was_never_started_is_no_error():
    assert tassa("ode", "stop").output == "No ODE of ours is running.\n"


def test_a_server_starts_from_the_download_on_loopback_alone_and_leaves_nothing(installation, project, tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as download:
        download.write(installation.war, "apache-ode-war-1.3.8/ode.war")
    try:
        started = tassa("ode", "start", "--war", tmp_path / "download.zip", env={"TASSA_ODE_JETTY": installation.jetty})
        server = remembered_server()
        assert started.stdout == tassa("ode", "start").stdout == f"{server.url}\n"
        sockets = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout.splitlines()
        [listening] = (line.split()[3] for line in sockets if f"pid={server.pid}," in line)
        assert listening.replace("]", "").endswith(f"127.0.0.1:{server.port}")
        assert cases(project, TASSA_ODE_URL=server.url)[0] == 0
    finally:
        tassa("ode", "stop")
    assert not server.running
    assert not Path(server.folder).exists()


def test_our_own_server_is_restarted_when_it_wedges(installation, tmp_path):
    status, [wedges, after] = cases(saved(tmp_path, AROUND_A_WEDGE, WEDGING, {"t.wsdl": ODE_WSDL}))
    assert (status, wedges["verdict"], after["verdict"]) == (3, "error", "pass")
    assert "wedged after it was given the process P; TASSA restarts it" in wedges["reason"]


def test_a_wedge_of_the_user_s_server_names_the_process(installation, tmp_path):
    with temporary_server(installation) as server:
        status, found = cases(saved(tmp_path, AROUND_A_WEDGE, WEDGING, {"t.wsdl": ODE_WSDL}), "--ode-url", server.url)
        assert server.running
    assert status == 3
    assert all("wedged after it was given the process P; restart it" in case["reason"] for case in found)
