import base64
import hashlib
import hmac
import json
from types import SimpleNamespace

import pytest
from django.utils import timezone

from tassa.adapters.direct import DirectTransport
from tassa.adapters.transport import HttpResponse
from tassa_platform.webhooks.events import announce
from tassa_platform.webhooks.models import Notice
from tassa_platform.webhooks.sending import PAUSES, send_due


@pytest.fixture
def receiver(owner, settings):
    settings.ALLOWED_NETWORKS = ["127.0.0.1"]
    receiver = SimpleNamespace(requests=[], status=204)

    def take(request, respond):
        receiver.requests.append(request)
        respond(HttpResponse(receiver.status))

    transport = DirectTransport()
    receiver.webhook = owner.api.post("/api/v1/webhooks/", {"url": transport.listen(take).url}).json()
    yield receiver
    transport.close()


def test_the_end_of_a_run_is_sent_once_and_signed(receiver, finished_run):
    send_due()
    send_due()
    (request,) = receiver.requests
    notice = json.loads(request.body)
    assert (notice["type"], notice["data"]["id"]) == ("run.finished", str(finished_run.pk))
    assert notice["data"]["summary"]["pass"] == 1
    key = base64.b64decode(receiver.webhook["secret"].removeprefix("whsec_"))
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
    assert request.headers["webhook-signature"] == f"v1,{expected}"


def test_a_failure_is_tried_again_later_under_the_same_id(receiver, owner):
    receiver.status = 503
    address = f"/api/v1/webhooks/{receiver.webhook['id']}/"
    owner.api.post(f"{address}ping/")
    send_due()
    send_due()
    assert len(receiver.requests) == 1
    receiver.status = 200
    Notice.objects.update(due=timezone.now())
    send_due()
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1
    (notice,) = owner.api.get(f"{address}notices/").json()["results"]
    assert (notice["status"], notice["attempts"], notice["due"]) == ("delivered", 2, None)


def test_a_receiver_that_never_takes_it_is_given_up(receiver, tenant):
    receiver.status = 302
    announce(tenant, "schedule.changed", {})
    for _ in range(len(PAUSES) + 3):
        Notice.objects.exclude(due=None).update(due=timezone.now())
        send_due()
    assert (len(receiver.requests), Notice.objects.get().status) == (len(PAUSES) + 1, "failed")


def test_a_private_address_gets_nothing_unless_the_operator_allows_it(receiver, tenant, settings):
    settings.ALLOWED_NETWORKS = []
    announce(tenant, "schedule.changed", {})
    send_due()
    assert receiver.requests == []
    assert "not a public address" in Notice.objects.get().outcome


def test_a_webhook_takes_only_its_own_tenants_chosen_events(owner, tenant, other_tenant):
    owner.api.post("/api/v1/webhooks/", {"url": "http://127.0.0.1/hook", "events": ["run.finished"]})
    announce(tenant, "schedule.changed", {})
    announce(other_tenant, "run.finished", {})
    announce(tenant, "run.finished", {"n": 1})
    assert json.loads(Notice.objects.get().body)["data"] == {"n": 1}


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/", "hook", "http://", "http://a:b@127.0.0.1/", "http://127.0.0.1:x/"])
def test_an_address_that_cannot_work_is_refused(owner, url):
    assert list(owner.api.post("/api/v1/webhooks/", {"url": url}).json()["error"]["fields"]) == ["url"]
