"""An address that a process picks while it runs meets the same guard as one that its files name."""

import pytest

from tassa_platform.runs.execution import drain
from tassa_platform.runs.lifecycle import start_run
from tests.platform.greeter import BPEL
from tests.platform.runs.stories import live_partner, revision_of

DIALLING = BPEL.replace(
    b"</partnerLinks>", b'<partnerLink name="other" partnerLinkType="g:Link" partnerRole="greeter"/></partnerLinks>'
).replace(
    b'<assign name="think">',
    b"""<assign><copy><from><literal><service-ref xmlns="http://docs.oasis-open.org/wsbpel/2.0/serviceref">
      <EndpointReference xmlns="http://www.w3.org/2005/08/addressing"><Address>ADDRESS</Address></EndpointReference>
    </service-ref></literal></from><to partnerLink="other"/></copy></assign>
    <invoke partnerLink="other" operation="greet" inputVariable="words" outputVariable="words"/><assign name="think">""",
)


@pytest.mark.parametrize(("allowed", "heard"), [([], []), (["127.0.0.1"], ["you"])])
def test_a_dynamic_partner_link_reaches_a_private_address_only_if_allowed(member, settings, allowed, heard):
    settings.ALLOWED_NETWORKS = allowed
    tests = {"dials": {"steps": [{"call": "Greeter.greet", "with": {"text": "you"}}]}}
    with live_partner() as partner:
        files = {"greeter.bpel": DIALLING.replace(b"ADDRESS", partner.url.encode())}
        run = start_run(
            member.actor, revision_of(member.actor, {"partners": {"other": "live"}, "tests": tests}, **files)
        )
        drain()
    assert partner.heard == heard
    assert ("not a public address" in run.cases.get().reason) is not bool(allowed)
