"""A process that cannot be executed: `run` refuses it with the place and a remedy, and `check` finds an error there."""

import json

import pytest

from tests.engines.workbench import ASK, WSDL, assign, literal, replying
from tests.runner.stories import ECHO, saved, tassa

TEST = "tests: {T: {steps: [{call: P.run, with: x, expect: x}]}}"
MISTAKES = {
    "<asign/>": "did you mean 'assign'?",
    '<empty xmlns=""/>': "put it in BPEL's namespace",
    "<scope><empty/><empty/></scope>": "wrap them in a <sequence>",
    "<while><condition>1</condition></while>": "has no activity",
    "<if><empty/></if>": "has no <condition>",
    "<wait/>": "has no <for> or <until>",
    "<throw/>": "has no 'faultName'",
    '<throw faultName="x:y"/>': "the prefix of 'x:y' is not declared",
    '<validate variables="oder"/>': "did you mean 'order'?",
    '<empty><targets><target linkName="l"/></targets></empty>': "unknown link 'l'",
    ASK.format("").replace("supplier", "suplier"): "did you mean 'supplier'?",
    ASK.format("").replace("supplier", "client"): "'client' has no partnerRole",
    ASK.format("").replace('operation="ask"', 'operation="aks"'): "did you mean 'ask'?",
    ASK.format("").replace('operation="ask"', 'operation="swap"'): "'in' cannot hold the message 'Pair'",
    ASK.format('<correlations><correlation set="c"/></correlations>'): "unknown correlation set 'c'",
    '<reply partnerLink="client" operation="notify"/>': "'notify' is one-way",
    assign('<from variable="in" part="q"/>', "$log"): "has no part 'q'",
    assign(literal("<t:in/><t:in/>"), "$log"): "one element or only text",
    '<scope><variables><variable name="v"/></variables><empty/></scope>': "'v' has no type",
    '<scope><variables><variable name="v" messageType="t:Ot"/></variables><empty/></scope>': "did you mean 'Out'?",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_one_message_at_its_line(mistake, tmp_path):
    bpel = replying(f"\n{mistake}\n")
    line = bpel.splitlines().index(mistake) + 1
    result = tassa("run", saved(tmp_path, TEST, bpel))
    [message] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert message.startswith(f"error: p.bpel:{line}: ")
    assert MISTAKES[mistake] in message
    report = json.loads(tassa("check", tmp_path, "--format", "json").stdout)["files"][0]
    assert line in [each["line"] for each in report["problems"] if each["severity"] == "error"]


SCHEMA_ELSEWHERE = '<types><xsd:schema><xsd:import namespace="urn:t" schemaLocation="gone.xsd"/></xsd:schema></types>'


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.wsdl": WSDL.replace("urn:t", "urn:u"), "p.bpel": ECHO.replace("t.wsdl", "gone.wsdl")}, "p.bpel:4: the import 'gone.wsdl'"),
        ({"t.wsdl": WSDL[: WSDL.index("<types>")] + SCHEMA_ELSEWHERE + WSDL[WSDL.index("</types>") + 8 :]}, "t.wsdl:4: the import 'gone.xsd'"),
        ({"t.wsdl": WSDL.replace("</types>", "")}, "the file is not well-formed XML"),
        ({"t.wsdl": "<html/>"}, "t.wsdl:1: its root is <html>"),
        ({"p.bpel": f'<!DOCTYPE process [<!ENTITY e "x">]>{ECHO}'}, "p.bpel:1: the file has a DOCTYPE with entities"),
        ({"p.bpel": ECHO.replace("executable", "abstract")}, "p.bpel:1: expected an executable <process>"),
        ({"deploy.xml": "<deploy>"}, "deploy.xml:1: the file is not well-formed XML"),
    ],
)  # fmt: skip
def test_a_file_that_cannot_be_used_is_named(files, message, tmp_path):
    result = tassa("run", saved(tmp_path, TEST, files=files))
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
    assert tassa("check", tmp_path).exit_code == 1
    (tmp_path / "tassa.yaml").unlink()
    assert tassa("check", tmp_path).exit_code == 1


@pytest.mark.parametrize(
    "files",
    [
        {"build/p.bpel": "<half"},
        {"backup/p.bpel": ECHO},
        {"view.bpel": ECHO.replace("executable", "abstract")},
        {"unused.wsdl": "<half"},
        {"p.bpel": ECHO.replace("<partnerLinks>", '<import namespace="urn:unused" location="gone.xsd"/><partnerLinks>')},
        {"p.bpel": ECHO.replace("</sequence>\n", "<if><condition>false()</condition><wait><for>((</for></wait></if></sequence>\n")},
    ],
    ids=["build output", "copy", "abstract view", "unused file", "unused import", "unreached expression"],
)  # fmt: skip
def test_what_does_not_keep_the_process_from_running_is_no_reason_to_refuse_it(files, tmp_path):
    assert tassa("run", saved(tmp_path, TEST, files=files)).exit_code == 0
