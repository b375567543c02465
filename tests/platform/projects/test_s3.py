from tassa_platform.projects import saving
from tests.platform.greeter import FILES


def test_files_live_in_the_bucket_and_go_with_their_project(member, bucket, django_capture_on_commit_callbacks):
    project, other = (saving.create_project(member.actor, name, FILES) for name in ("one", "other"))
    assert saving.save(member.actor, project, {"a.txt": b"a"}).files() == FILES | {"a.txt": b"a"}
    assert len(list(bucket.objects.all())) == 3
    with django_capture_on_commit_callbacks(execute=True):
        saving.delete_project(member.actor, project)
    assert [each.key.rpartition("/")[0] for each in bucket.objects.all()] == [other.folder]
