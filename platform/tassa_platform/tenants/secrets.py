"""Secrets, encrypted at rest under a key derived from the platform's secret key."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import salted_hmac

from tassa.errors import ToolError
from tassa_platform.tenants.access import Actor
from tassa_platform.tenants.models import Role, Secret, Tenant

LONGEST = 20_000


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(encrypted: str) -> str:
    try:
        return _cipher().decrypt(encrypted).decode()
    except InvalidToken:
        raise ToolError(
            "a secret was stored under another secret key; set the secret again, "
            "or ask the operator to list that key in TASSA_OLD_SECRET_KEYS"
        ) from None


def _cipher() -> MultiFernet:
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    derived = (salted_hmac("tassa.secrets", "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])


@transaction.atomic
def set_secret(actor: Actor, name: str, value: str) -> Secret:
    actor.require(Role.OWNER)
    Secret(tenant=actor.tenant, name=name).clean_fields(exclude=["encrypted"])
    if not 0 < len(value) <= LONGEST:
        raise ValidationError({"value": f"Give a value of 1 to {LONGEST:,} characters."})
    secret, _ = actor.tenant.secrets.update_or_create(name=name, defaults={"encrypted": encrypt(value)})
    actor.record("secret.set", name)
    return secret


@transaction.atomic
def delete_secret(actor: Actor, secret: Secret) -> None:
    actor.require(Role.OWNER)
    actor.record("secret.deleted", secret)
    secret.delete()


def secrets_of(tenant: Tenant) -> dict[str, str]:
    """The plain values, for a run."""
    return {secret.name: decrypt(secret.encrypted) for secret in tenant.secrets.all()}
