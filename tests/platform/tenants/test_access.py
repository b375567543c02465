import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import Http404

from tassa_platform.projects.models import Project
from tassa_platform.tenants.access import actor_in
from tassa_platform.tenants.models import Role


def test_a_stranger_does_not_learn_that_a_tenant_exists(tenant, outsider):
    for user in (outsider.user, AnonymousUser()):
        with pytest.raises(Http404):
            actor_in(user, tenant.slug, Role.OWNER)


def test_a_stranger_gets_404_and_a_reader_403(tenant, member, viewer, outsider):
    project = Project.objects.create(tenant=tenant, name="orders")
    assert member.actor.get(Project, project.pk, Role.MEMBER) == viewer.actor.get(Project, project.pk) == project
    with pytest.raises(PermissionDenied):
        viewer.actor.get(Project, project.pk, Role.MEMBER)
    with pytest.raises(Http404):
        outsider.actor.get(Project, project.pk, Role.MEMBER)
    with pytest.raises(Http404):
        member.actor.get(Project, "no-uuid")
