"""No page asks the database more often when there is more to show."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tassa_platform.api.proxy.credentials import Offer
from tassa_platform.projects.models import Project, Revision
from tassa_platform.runs.execution import drain
from tassa_platform.runs.lifecycle import start_run
from tassa_platform.runs.models import Run, StoredCase
from tassa_platform.tenants.keys import create_key
from tassa_platform.tenants.members import invite
from tassa_platform.tenants.secrets import set_secret
from tassa_platform.webhooks.subscribing import create_webhook, ping
from tests.platform.people import join

RUNS, CASES = 100, 1000


def fill_settings(owner, numbers):
    for number in numbers:
        join(owner.actor.tenant, f"person{number}@example.com", "viewer")
        invite(owner.actor, f"guest{number}@example.com")
        create_key(owner.actor, f"key {number}")
        Offer().grant(owner.actor, f"variant {number}", ["http://127.0.0.1:9/"])
        set_secret(owner.actor, f"S{number}", "x")
        ping(owner.actor, create_webhook(owner.actor, f"http://127.0.0.1:9/{number}")[0])


def fill_runs(project, model):
    """SQL multiplies one run's cases, since making 100,000 objects would take most of the suite's time."""
    tenant, head, case = project.tenant, project.head, model.cases.get()
    others = Project.objects.bulk_create(Project(tenant=tenant, name=f"p{number}", latest=1) for number in range(10))
    Revision.objects.bulk_create(
        Revision(tenant=tenant, project=project, number=number, manifest={}) for number in range(2, 12)
    )
    done = {"tenant": tenant, "revision": head, "status": "finished", "verdict": "fail", "finished": timezone.now()}
    Run.objects.bulk_create(Run(project=each, **done) for each in others)
    Run.objects.bulk_create(Run(project=project, **done) for _ in range(RUNS))
    Run.objects.bulk_create(Run(project=project, kind="mutate", origin="test", **done) for _ in range(5))
    StoredCase.objects.bulk_create(
        StoredCase(
            tenant=tenant,
            run=model,
            position=at,
            name=f"greets[{at}]",
            test="greets",
            verdict=("pass", "fail")[at % 2],
            data=case.data,
        )
        for at in range(1, CASES)
    )
    fields = [field.column for field in StoredCase._meta.fields if field.column not in ("id", "run_id")]
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO runs_storedcase (run_id, {', '.join(fields)}) SELECT r.id, {', '.join(f'c.{each}' for each in fields)} "
            "FROM runs_run r, runs_storedcase c WHERE r.origin = '' AND c.run_id = %s",
            [model.pk.hex],
        )


def test_with_100000_results_every_list_takes_as_many_queries_as_with_one(owner, greeter):
    def counts():
        found = {}
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                assert owner.browser.get(f"/t/acme/{path}").status_code == 200, path
            found[path] = len(queries)
        return found

    earlier, run = (start_run(owner.actor, greeter.head, origin="test") for _ in range(2))
    drain()
    Run.objects.create(
        tenant=greeter.tenant, project=greeter, revision=greeter.head, kind="mutate", origin="test", status="cancelled"
    )
    earlier.cases.update(verdict="fail", name="greets[0]")
    fill_settings(owner, range(1))
    paths = [
        *("", "runs/"),
        *(f"settings/{tab}/" for tab in ("members", "keys", "secrets", "webhooks", "audit", "variants")),
        *(
            f"projects/{greeter.pk}/{tab}"
            for tab in ("", "templates/", "tests/", "runs/", "trends/", "analyses/", "files/", "revisions/")
        ),
        *(f"runs/{run.pk}/{tab}" for tab in ("", "coverage/", "requirements/", "comparison/", "cases/0/")),
        f"runs/{earlier.pk}/data/",
    ]
    assert owner.browser
    few = counts()

    fill_settings(owner, range(1, 6))
    fill_runs(greeter, run)

    assert StoredCase.objects.count() > 100_000
    assert counts() == few
    assert max(few.values()) <= 14
