"""The portal's navigation, and how it writes verdicts and times."""

from datetime import datetime

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from tassa.reports.html import text
from tassa.reports.html.shell import pill
from tassa.shards.analyses.kinds import ANALYSES
from tassa_platform.runs.models import Kind, Run, Status, StoredCase

register = template.Library()
register.filter(text.duration)
register.filter("message", text.message)

_SECTIONS = {
    "Projects": "portal:projects",
    "Runs": "portal:runs",
    "Schedules": "schedules:list",
    "Labs": "labs:list",
    "Usage": "billing:usage",
    "Settings": "portal:members",
}
_OUTCOMES: dict[tuple[str, str], str] = {
    (Kind.GENERATE, "pass"): "written",
    (Kind.GENERATE, "fail"): "no test",
    (Kind.EXPLORE, "pass"): "nothing found",
    (Kind.EXPLORE, "fail"): "defects found",
    (Kind.MUTATE, "pass"): "scored",
}


@register.simple_tag(takes_context=True)
def tenant_navigation(context: RequestContext) -> str:
    """The page's `section` says which link is the current one."""
    links = ((reverse(route, args=[context["tenant"].slug]), label) for label, route in _SECTIONS.items())
    return format_html_join("", "{}", ([_link(href, label, label == context.get("section"))] for href, label in links))


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, label: str, route: str, *arguments: object) -> str:
    """It is the current one on its own page, and on those whose `tab` is its label."""
    href = reverse(f"portal:{route}", args=[context["tenant"].slug, *arguments])
    return _link(href, label, href == context.request.path or label == context.get("tab"))


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    words = "just now" if (timezone.now() - moment).total_seconds() < 60 else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)


@register.filter
def percent(value: float | str | None) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{int(value)}%" if isinstance(value, int | float) else ""


@register.filter
def standing(run: Run) -> str:
    if run.status != Status.FINISHED:
        return pill(run.status, "accent" if run.is_open else "")
    return pill(_OUTCOMES.get((run.kind, run.verdict), run.verdict), run.verdict)


@register.filter
def progress(run: Run) -> str:
    if run.kind == Kind.TEST:
        return f"{run.done} of {run.total} cases"
    return f"{run.done} of {run.total} {ANALYSES[run.kind].unit}" if run.total else "Planning" * run.is_open


@register.filter
def verdict(case: StoredCase) -> str:
    return pill("known defect", "known") if case.known_defect else pill(case.verdict, case.verdict)


@register.filter
def subject(run: Run) -> str:
    """What a run was asked to do, in a few words."""
    if run.kind != Kind.TEST:
        return run.kind.capitalize()
    names = [name for chosen in run.selection.values() if isinstance(chosen, list) for name in chosen]
    return ", ".join(map(str, names[:3])) + f" and {len(names) - 3} more" * (len(names) > 3) or "All tests"


def _link(href: str, label: str, current: bool) -> str:
    return format_html('<a href="{}"{}>{}</a>', href, " aria-current=page" if current else "", label)
