import io
import re
import zipfile

import httpx
import pytest
from django.core.management import call_command

from tests.platform.served import manage

PRODUCTION = {"TASSA_PUBLIC_URL": "https://tassa.example.com"}


def test_the_demo_prints_a_login_that_opens_its_results(served):
    results, password = served.said(r"Results: (\S+)\n"), served.said(r"password (\S+)\n")
    assert "9 pass, 6 known defects, 0 fail, 0 inconclusive, 0 error" in served.output
    with httpx.Client(follow_redirects=True, timeout=120) as browser:
        login = browser.get(results)
        assert "TCF6" not in login.text
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', login.text)[1]
        page = browser.post(
            login.url, data={"username": "demo@example.com", "password": password, "csrfmiddlewaretoken": token}
        )
        assert (page.url, "TCF6" in page.text) == (results, True)
        assert browser.get(f"{served.url}/static/tassa/tassa.css").status_code == 200


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_body_past_the_limit_is_refused_before_anyone_reads_it(served, in_chunks):
    body = b"x" * 2_000_000
    answer = httpx.post(f"{served.url}/api/v1/projects/", content=iter([body]) if in_chunks else body)
    assert (answer.status_code, "TASSA_MAX_UPLOAD_BYTES" in answer.json()["error"]["message"]) == (400, True)
    assert httpx.post(f"{served.url}/t/acme/", content=body).text.startswith("the upload is past the limit")


def test_a_body_in_chunks_arrives_whole(served):
    with served.client() as api:
        chunks = iter([b'{"name": "TOKEN", ', b'"value": "hush"}'])
        assert api.post("secrets/", content=chunks, headers={"Content-Type": "application/json"}).status_code == 201


def test_a_port_that_is_taken_is_one_message(served):
    ended = manage(served.folder, "serve", "--port", served.url.rpartition(":")[2])
    assert (ended.returncode, ended.stderr.count("\n"), "--port" in ended.stderr) == (3, 1, True)


def test_production_refuses_to_start_without_a_secret_key(tmp_path):
    ended = manage(tmp_path, "serve", **PRODUCTION)
    assert (ended.returncode, "TASSA_SECRET_KEY" in ended.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_database_that_was_never_migrated_is_one_message(tmp_path):
    ended = manage(tmp_path, "create_tenant", "acme", TASSA_SECRET_KEY="0123456789" * 6, **PRODUCTION)
    assert (ended.returncode, ended.stderr.count("\n"), "upgrade" in ended.stderr) == (3, 1, True)


def test_the_first_owners_link_leads_to_where_serve_listens_by_default(served):
    made = manage(served.folder, "create_tenant", "invited", "--owner", "first@example.com")
    path = re.search(r"joins at http://127\.0\.0\.1:8000(/\S+)", made.stdout)[1]
    assert httpx.get(served.url + path, follow_redirects=True).status_code == 200


def test_the_deployment_check_is_clean(tmp_path):
    ended = manage(
        tmp_path, "check", "--deploy", "--fail-level", "WARNING", TASSA_SECRET_KEY="0123456789" * 6, **PRODUCTION
    )
    assert ended.returncode == 0, ended.stderr


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_an_export_arrives_whole_without_being_held_in_memory(served):
    with served.client() as api:
        assert zipfile.ZipFile(io.BytesIO(api.get("tenant/export/").content)).testzip() is None
    assert "must consume synchronous iterators" not in served.output
