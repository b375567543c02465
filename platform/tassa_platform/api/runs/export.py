"""The part of a tenant's export that holds its runs, and what starts them or hears of them."""

from collections.abc import Iterator

from tassa.reports.json import json_report
from tassa_platform.runs.models import Kind
from tassa_platform.runs.results import run_result
from tassa_platform.tenants.export import as_json
from tassa_platform.tenants.models import Tenant


def export_runs(tenant: Tenant, **signal: object) -> Iterator[tuple[str, bytes]]:
    columns = ("id", "project", "revision__number", "kind", "selection", "status", "verdict", "created", "started_by")
    yield "runs.json", as_json(tenant.runs.values(*columns))
    for run in tenant.runs.filter(kind=Kind.TEST).iterator():
        yield f"runs/{run.pk}.json", b"".join(json_report(run_result(run)))
    yield "webhooks.json", as_json(tenant.webhooks.values("url", "events", "created"))
