"""What a stylesheet gives for each output method (WS-BPEL 2.0 §8.3). ODE 1.3.8 gives the same."""

import pytest

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.ode.engine import OdeEngine
from tassa.xml.parser import parse_message
from tests.engines.embedded.test_expressions import stylesheet
from tests.engines.ode.stories import Story, project_of, runner_on
from tests.engines.workbench import XPATH_2, assign, replying

BODY = '<xsl:template match="/"><p>é &lt; <b><xsl:value-of select="."/></b><br/></p></xsl:template>'
OUTPUTS = {
    "": "é < 1",
    '<xsl:output method="text"/>': "é < 1",
    '<xsl:output method="text" encoding="ISO-8859-1"/>': "é < 1",
    '<xsl:output method="html" indent="no"/>': "<p>é &lt; <b>1</b><br></p>",
    '<xsl:import href="html.xsl"/>': "<p>é &lt; <b>1</b><br></p>",
    '<xsl:import href="html.xsl"/><xsl:output method="xml"/>': "é < 1",
}


def text_on(engine, output, version):
    files = {
        "s.xsl": stylesheet(output + BODY, version).replace(' xmlns:t="urn:t"', ""),
        "html.xsl": stylesheet('<xsl:output method="html" indent="no"/>', version),
    }
    bpel = replying(assign("concat('', bpel:doXslTransform('s.xsl', $in.p))", "$log"), attributes=XPATH_2)
    project = project_of(Story(bpel, dialect="ode", files=tuple(files.items())))
    with runner_on(project, engine) as runner:
        result = runner.run_test(project.tests["T"])
    assert result.verdict == "pass", result.reason
    return parse_message(result.response).text


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_the_embedded_engine_gives_this_text(output, version):
    assert text_on(EmbeddedEngine(), output, version) == OUTPUTS[output]


@pytest.mark.parametrize("output", OUTPUTS)
def test_ode_gives_this_text(output, ode_url):
    assert text_on(OdeEngine(ode_url), output, "1.0") == OUTPUTS[output]
