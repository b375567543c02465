"""The portal's navigation, and how it writes verdicts and times."""

from datetime import datetime

from django import template
from django.template import RequestContext
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

register = template.Library()

_SECTIONS = {
    "Projects": "portal:projects",
    "Runs": "portal:runs",
    "Schedules": "schedules:list",
    "Labs": "labs:list",
    "Usage": "billing:usage",
    "Settings": "portal:members",
}


@register.simple_tag(takes_context=True)
def tenant_navigation(context: RequestContext) -> str:
    """The page's `section` says which link is the current one."""
    links = []
    for label, route in _SECTIONS.items():
        try:
            links.append((reverse(route, args=[context["tenant"].slug]), label))
        except NoReverseMatch:
            continue
    current = context.get("section")
    return format_html_join(
        "",
        '<a href="{}"{}>{}</a>',
        ((href, " aria-current=page" if label == current else "", label) for href, label in links),
    )


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    recent = (timezone.now() - moment).total_seconds() < 60
    text = "just now" if recent else f"{timesince(moment, depth=1)} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%Y-%m-%d %H:%M %Z}", text
    )
