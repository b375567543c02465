"""Passwords are checked in one place, which throttles the portal's login and the admin's alike."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from tassa_platform.errors import TooOften
from tassa_platform.tenants.models import User
from tassa_platform.tenants.throttling import Rate, client_address

# The tight limit counts account and address together, so that a stranger cannot lock a user out with ten tries.
FOR_ACCOUNT_FROM_ADDRESS = Rate("failed logins", 10, timedelta(minutes=15))
FOR_ACCOUNT = Rate("failed logins to this account", 100, timedelta(minutes=15))
FROM_ADDRESS = Rate("logins from this address", 200, timedelta(minutes=15))


class ThrottledBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        email = (username or kwargs.get("email", "")).strip().lower()
        address = client_address(request) if request else ""
        try:
            FROM_ADDRESS.count(address)
            FOR_ACCOUNT_FROM_ADDRESS.count((email, address))
            FOR_ACCOUNT.count(email)
        except TooOften as refusal:
            # A login form shows a ValidationError, whichever view it is in.
            raise ValidationError(f"{str(refusal).capitalize()}.", code="throttled") from None
        user = super().authenticate(request, email, password)
        if user:
            FOR_ACCOUNT_FROM_ADDRESS.forget((email, address))
            FOR_ACCOUNT.forget(email)
        return user
