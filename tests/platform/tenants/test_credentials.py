import pytest
from django.utils import timezone

from tassa.errors import ToolError
from tassa_platform.tenants.keys import actor_with
from tassa_platform.tenants.models import ApiKey, Secret
from tassa_platform.tenants.secrets import secrets_of


def test_a_key_is_shown_once_scoped_revocable_and_audited(owner):
    made = owner.api.post("/api/v1/keys/", {"name": "ci", "role": "viewer"}).json()
    assert actor_with(made["key"]).role == "viewer"
    assert made["key"] not in owner.api.get("/api/v1/keys/").text + str(list(ApiKey.objects.values()))
    assert owner.api.delete(f"/api/v1/keys/{made['id']}/").status_code == 204
    assert actor_with(made["key"]) is None
    log = [(entry["action"], entry["subject"]) for entry in owner.api.get("/api/v1/audit/").json()["results"]]
    assert log[:2] == [("key.revoked", "ci"), ("key.created", "ci (viewer)")]


def test_a_key_ends_when_it_expires(owner):
    assert actor_with(owner.key)
    ApiKey.objects.update(expires=timezone.now())
    assert actor_with(owner.key) is None


def test_a_secret_is_encrypted_and_never_given_back(owner, tenant):
    answers = [owner.api.post("/api/v1/secrets/", {"name": "TOKEN", "value": value}) for value in ("old", " hush ")]
    assert secrets_of(tenant) == {"TOKEN": " hush "}
    assert "hush" not in answers[1].text + owner.api.get("/api/v1/secrets/").text + str(list(Secret.objects.values()))


def test_secrets_outlive_a_change_of_the_secret_key_while_the_old_one_is_listed(owner, tenant, settings):
    owner.api.post("/api/v1/secrets/", {"name": "TOKEN", "value": "hush"})
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    with pytest.raises(ToolError, match="TASSA_OLD_SECRET_KEYS"):
        secrets_of(tenant)
    settings.SECRET_KEY_FALLBACKS = [old]
    assert secrets_of(tenant) == {"TOKEN": "hush"}
