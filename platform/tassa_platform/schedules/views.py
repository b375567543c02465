"""The portal's pages for schedules and their monitors."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from tassa.errors import InputError
from tassa.reports.html.charts import bars, lines
from tassa_platform.projects.models import Project, Revision
from tassa_platform.schedules import editing
from tassa_platform.schedules.forms import ScheduleForm
from tassa_platform.schedules.history import history_of
from tassa_platform.schedules.models import Schedule
from tassa_platform.tenants.access import Actor, actor_in
from tassa_platform.tenants.models import Role

WINDOWS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days"}
PAGE_SIZE = 25


@login_required
@require_safe
def list_page(request: HttpRequest, slug: str) -> HttpResponse:
    actor = actor_in(request.user, slug)
    page = Paginator(actor.tenant.schedules.select_related("project"), PAGE_SIZE).get_page(request.GET.get("page"))
    head = Revision.objects.filter(project=OuterRef("pk"), number=OuterRef("latest"))
    projects = actor.tenant.projects.annotate(contents=Subquery(head.values("contents")))
    return _page(request, actor, "list", page=page, projects=[one for one in projects if one.contents.get("sets")])


@login_required
@require_safe
def detail_page(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    schedule = actor.get(Schedule, pk)
    days = request.GET.get("days", "7")
    if days not in WINDOWS:
        raise Http404
    history = history_of(schedule, int(days))
    periods = history.periods
    labels = [f"{period.start:%H:%M}" if history.step == "hour" else f"{period.start:%d %b}" for period in periods]
    shares = {
        "pass": [period.availability for period in periods],
        "fail": [None if period.availability is None else 100 - period.availability for period in periods],
    }
    latencies = {
        "mean": [period.mean_latency_ms for period in periods],
        "slowest run": [period.max_latency_ms for period in periods],
    }
    if latencies["slowest run"] == latencies["mean"]:  # one run a period, whose line would hide the other
        del latencies["slowest run"]
    failing = request.GET.get("show") == "failing"
    ticks = schedule.ticks.exclude(outcome__in=["pass", "running"]) if failing else schedule.ticks.all()
    return _page(
        request,
        actor,
        "detail",
        failing=failing,
        schedule=schedule,
        days=days,
        windows=WINDOWS,
        history=history,
        availability=bars(labels, shares, title="Availability", unit="%"),
        latency=lines(labels, latencies, title="Latency", unit="ms"),
        page=Paginator(ticks, PAGE_SIZE).get_page(request.GET.get("page")),
    )


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def new_page(request: HttpRequest, slug: str) -> HttpResponse:
    actor = actor_in(request.user, slug, Role.MEMBER)
    project = actor.get(Project, request.GET.get("project"))
    form = ScheduleForm(project, request.POST or None, initial={"cron": "0 * * * *", "notify": [actor.name]})
    return _form_page(request, actor, form, project, lambda values: editing.create_schedule(actor, project, **values))


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def edit_page(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    schedule = actor.get(Schedule, pk, Role.MEMBER)
    form = ScheduleForm(schedule.project, request.POST or None, instance=schedule)
    return _form_page(
        request, actor, form, schedule.project, lambda values: editing.change_schedule(actor, schedule, **values)
    )


@login_required
@require_POST
def delete(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    actor = actor_in(request.user, slug)
    editing.delete_schedule(actor, actor.get(Schedule, pk))
    messages.success(request, "The schedule is deleted. Its runs are kept.")
    return redirect("schedules:list", slug)


def _form_page(
    request: HttpRequest, actor: Actor, form: ScheduleForm, project: Project, save: Callable[[dict[str, Any]], Schedule]
) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect("schedules:detail", actor.tenant.slug, save(form.cleaned_data).pk)
        except ValidationError as error:
            form.add_error(None, error)
        except InputError as error:
            form.add_error(None, str(error))
    return _page(request, actor, "form", form=form, project=project, is_new=form.instance._state.adding)


def _page(request: HttpRequest, actor: Actor, name: str, **context: Any) -> HttpResponse:
    shared = {"actor": actor, "tenant": actor.tenant, "section": "Schedules"}
    return render(request, f"schedules/{name}.html", shared | context)
