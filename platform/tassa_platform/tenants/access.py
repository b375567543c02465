"""The one way to a tenant's objects: a stranger gets 404, and a reader who tries to write gets 403."""

from dataclasses import dataclass
from typing import TypeVar

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from tassa_platform.tenants.models import AuditEntry, Membership, Role, Tenant, User

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Actor:
    """A person, an API key or the platform itself, at work in one tenant."""

    tenant: Tenant
    role: Role
    name: str
    user: User | None = None

    def may(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def can_edit(self) -> bool:
        return self.may(Role.MEMBER)

    @property
    def is_owner(self) -> bool:
        return self.may(Role.OWNER)

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise PermissionDenied(f"this needs the role {role}, and yours is {self.role}; ask an owner")

    def get(self, among: type[M] | QuerySet[M], pk: object, role: Role = Role.VIEWER) -> M:
        """The tenant's own object of a model that has a `tenant` field."""
        try:
            found = get_object_or_404(among, tenant=self.tenant, pk=pk)
        except (ValidationError, ValueError):
            raise Http404 from None
        self.require(role)
        return found

    def record(self, action: str, subject: object = "") -> None:
        """Add to the audit log. An action reads like `key.revoked`."""
        AuditEntry.objects.create(tenant=self.tenant, actor=self.name, action=action, subject=str(subject))


def actor_in(user: User | AnonymousUser, slug: str, role: Role = Role.VIEWER) -> Actor:
    """The user at work in the tenant that an address names."""
    if not isinstance(user, User):
        raise Http404
    membership = get_object_or_404(Membership.objects.select_related("tenant"), user=user, tenant__slug=slug)
    actor = Actor(membership.tenant, Role(membership.role), user.email, user)
    actor.require(role)
    return actor


def platform_in(tenant: Tenant, name: str = "operator") -> Actor:
    """The operator or a background job, such as a schedule, at work in a tenant."""
    return Actor(tenant, Role.OWNER, name)
