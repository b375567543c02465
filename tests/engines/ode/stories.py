"""A process with one test and its reply by the standard and on ODE, and the ways to run one."""

import contextlib
from typing import NamedTuple

from tassa.adapters.direct import DirectTransport
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.runner.compare.both_engines import run_on_both
from tassa.runner.plan.planning import Selection, plan
from tassa.runner.runner import Runner
from tassa.xml.parser import parse_message
from tests.engines.workbench import (
    ODE_WSDL,
    assign,
    literal,
    note,
)
from tests.runner.stories import loaded

CALL = "steps: [{call: P.run, with: '1'}]"
ORDER = assign(literal('<t:order state="new"><t:id>9</t:id><t:total>10</t:total></t:order>'), "$order")
MY_ENDPOINT = '<from partnerLink="client" endpointReference="myRole"/>'
FAULTED = note("fault")


class Story(NamedTuple):
    bpel: str
    standard: str = ""
    ode: str = ""
    keys: str = CALL
    dialect: str = "standard"
    files: tuple = ()


def typed(name, kind, initial=""):
    return f'<variable name="{name}" type="xsd:{kind}">{initial}</variable>'


def when(condition):
    return f"<if><condition>{condition}</condition>{note('yes')}<else>{note('no')}</else></if>"


def alarmed(time, handler, body):
    return f"<scope><eventHandlers><onAlarm>{time}<scope>{handler}</scope></onAlarm></eventHandlers>{body}</scope>"


def project_of(story):
    templates = "templates: {cut: {steps: [{inject: tell, interrupt: true}]}}\n" if "template" in story.keys else ""
    yaml = f"dialect: {story.dialect}\n{templates}tests: {{T: {{{story.keys}}}}}"
    return loaded(yaml, story.bpel, {"t.wsdl": ODE_WSDL, **dict(story.files)})


@contextlib.contextmanager
def runner_on(project, engine):
    with (
        contextlib.closing(DirectTransport()) as transport,
        contextlib.closing(engine),
        Runner(project, engine, transport) as runner,
    ):
        yield runner


def shows(story, engine, expected):
    project = project_of(story)
    with runner_on(project, engine) as runner:
        result = runner.run_test(project.tests["T"])
    if result.verdict == "pass":
        assert (parse_message(result.response).text or "") == expected
    else:
        assert expected and expected in result.reason


def compared(story, engine):
    project = project_of(story)
    with runner_on(project, EmbeddedEngine()) as first, runner_on(project, engine) as second:
        [result] = run_on_both(first, second, plan(project, Selection()).batches[0])
    return result
