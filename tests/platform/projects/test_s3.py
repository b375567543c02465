import boto3
import pytest
from moto.server import ThreadedMotoServer

from tassa_platform.projects import saving
from tests.platform.greeter import FILES


@pytest.fixture
def bucket(settings, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": "tassa-files"}}
    settings.STORAGES = settings.STORAGES | {"default": s3}
    yield boto3.Session().resource("s3").create_bucket(Bucket="tassa-files")
    server.stop()


def test_files_live_in_the_bucket_and_go_with_their_project(member, bucket, django_capture_on_commit_callbacks):
    project, other = (saving.create_project(member.actor, name, FILES) for name in ("one", "other"))
    assert saving.save(member.actor, project, {"a.txt": b"a"}).files() == FILES | {"a.txt": b"a"}
    assert len(list(bucket.objects.all())) == 3
    with django_capture_on_commit_callbacks(execute=True):
        saving.delete_project(member.actor, project)
    assert [each.key.rpartition("/")[0] for each in bucket.objects.all()] == [other.folder]
