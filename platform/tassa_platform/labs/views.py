"""The portal's pages for labs."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from tassa.errors import TassaError
from tassa_platform.billing.accounts import plan_of
from tassa_platform.labs import deploying, lifecycle
from tassa_platform.labs.models import Lab, LabStatus
from tassa_platform.projects.models import Project, Revision
from tassa_platform.tenants.access import Actor, actor_in
from tassa_platform.tenants.models import Role

PAGE_SIZE = 25


class DeploymentForm(forms.Form):
    test = forms.ChoiceField(label="Mocks of the test", required=False)
    template = forms.ChoiceField(required=False)
    engine = forms.ChoiceField(choices=[("embedded", "Embedded"), ("ode", "Apache ODE")])

    def __init__(self, revision: Revision, data: Any = None) -> None:
        super().__init__(data)
        for field, blank in (("test", "No test"), ("template", "The test's, or the original")):
            names = revision.contents.get(f"{field}s", [])
            self.fields[field].choices = [("", blank), *((name, name) for name in names)]  # type: ignore[attr-defined]


@login_required
@require_safe
def list_page(request: HttpRequest, slug: str) -> HttpResponse:
    actor = actor_in(request.user, slug)
    page = Paginator(Lab.objects.filter(tenant=actor.tenant), PAGE_SIZE).get_page(request.GET.get("page"))
    plan, offered = plan_of(actor.tenant), bool(settings.LAB_PROVIDER)
    return _page(
        request, actor, "list", page=page, plan=plan, offered=offered, hourly_price=plan.lab_seconds_price * 3600
    )


@login_required
@require_POST
def start(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        return redirect("labs:detail", slug, lifecycle.start_lab(actor_in(request.user, slug, Role.MEMBER)).pk)
    except TassaError as error:
        messages.error(request, f"No lab was started: {error}")
        return redirect("labs:list", slug)


@login_required
@require_safe
def detail_page(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    lab = actor.get(Lab, pk)
    chosen = request.GET.get("project") or (lab.revision and lab.revision.project_id)
    project = actor.get(Project, chosen) if chosen else actor.tenant.projects.first()
    return _detail_page(request, actor, lab, project, DeploymentForm(project.head) if project else None)


@login_required
@require_POST
def deploy(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    lab = actor.get(Lab, pk, Role.MEMBER)
    project = actor.get(Project, request.POST.get("project"))
    form = DeploymentForm(project.head, request.POST)
    if form.is_valid():
        try:
            deploying.deploy(actor, lab, project.head, **form.cleaned_data)
            return redirect("labs:detail", slug, pk)
        except TassaError as error:
            form.add_error(None, str(error))
    return _detail_page(request, actor, lab, project, form)


@login_required
@require_POST
def stop(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    lifecycle.stop_lab(actor, actor.get(Lab, pk))
    return redirect("labs:list", slug)


def _detail_page(
    request: HttpRequest, actor: Actor, lab: Lab, project: Project | None, form: DeploymentForm | None
) -> HttpResponse:
    return _page(
        request,
        actor,
        "detail",
        lab=lab,
        services=deploying.service_urls(lab),
        can_deploy=actor.can_edit and lab.by_hand and lab.status == LabStatus.READY,
        idle_minutes=(settings.LAB_BY_HAND_IDLE_SECONDS if lab.by_hand else settings.LAB_IDLE_SECONDS) // 60,
        projects=actor.tenant.projects.all(),
        project=project,
        form=form,
    )


def _page(request: HttpRequest, actor: Actor, name: str, **context: Any) -> HttpResponse:
    shared = {"actor": actor, "tenant": actor.tenant, "section": "Labs", "currency": settings.CURRENCY}
    return render(request, f"labs/{name}.html", shared | context)
