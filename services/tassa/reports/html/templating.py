"""The templates that the HTML reports and the portal share. They escape all that is not `Markup`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tassa.reports.html import text
from tassa.xml.nodes import local_name


def render(template: str, **context: object) -> Markup:
    return Markup(_environment().get_template(template).render(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tassa.reports.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        moment=text.moment,
        duration=text.duration,
        message=text.message,
        diff=text.diff,
        share=text.share,
        local_name=local_name,
    )
    return environment
