import io
import zipfile

import pytest

from tassa.errors import InputError
from tassa.files import read_files, safe_path, unzip, write_file, zipped

PROJECT = {"p.bpel": b"<process/>", "contrats/é t.wsdl": b"<definitions/>"}


def archive(*entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in entries:
            bundle.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "entries",
    [
        PROJECT.items(),
        [("shop/", b""), *((f"shop/{name}", content) for name, content in PROJECT.items())],
        [("__MACOSX/shop/._p.bpel", b"\0"), ("shop/.DS_Store", b"\0"), *((f"shop/{name}", data) for name, data in PROJECT.items())],
        [(name.replace("/", "\\"), content) for name, content in PROJECT.items()],
        [(f"./{name}".replace("é", "e\u0301"), content) for name, content in PROJECT.items()],
    ],
    ids=["plain", "top folder", "macOS", "backslashes", "decomposed accents"],
)  # fmt: skip
def test_a_zip_gives_the_same_files_whoever_made_it(entries):
    assert unzip(archive(*entries), "shop.zip") == PROJECT


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_with_no_flag_for_its_encoding_keeps_its_accents(encoding):
    name = "é.bpel".encode(encoding)
    stand_in = "x" * len(name)
    assert list(unzip(archive((stand_in, b"")).replace(stand_in.encode(), name), "shop.zip")) == ["é.bpel"]


def test_a_folder_gives_the_same_files_as_its_zip(tmp_path):
    for name, content in {**PROJECT, ".git/config": b"", "node_modules/a.wsdl": b"", "Thumbs.db": b""}.items():
        write_file(tmp_path / "shop" / name, content)
    write_file(tmp_path / "shop.zip", zipped(PROJECT))
    assert dict(read_files(tmp_path / "shop")) == read_files(tmp_path / "shop.zip") == PROJECT


def test_equal_files_give_an_equal_zip():
    assert zipped(PROJECT) == zipped(dict(reversed(PROJECT.items())))


@pytest.mark.parametrize("path", ["../a", "a/../../b", "a\\..\\..\\b", "/etc/a", "C:\\a", "c:a", "a\nb", "", "."])
def test_a_path_that_leaves_the_project_is_refused(path):
    with pytest.raises(InputError, match="use a relative path"):
        safe_path(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (archive(("../p.bpel", b"")), "leads outside the project"),
        (archive(("a/p.bpel", b""), ("a\\p.bpel", b"")), "holds 'a/p.bpel' twice"),
        (b"", "is not a readable zip"),
        (b"<process/>", "is not a readable zip"),
        (zipped(PROJECT)[:-30], "is not a readable zip"),
        (archive(("p.bpel", b"<process/>")).replace(b"<process/>", b"<changed/>"), "is not a readable zip"),
    ],
    ids=["outside", "twice", "empty", "no zip", "cut short", "damaged"],
)
def test_a_bad_zip_is_refused_under_its_name(data, message):
    with pytest.raises(InputError, match=rf"^shop\.zip: .*{message}"):
        unzip(data, "shop.zip")


def test_what_is_missing_or_unreadable_is_named(tmp_path):
    with pytest.raises(InputError, match="no such folder or file"):
        read_files(tmp_path / "absent")
    (tmp_path / "p.bpel").symlink_to(tmp_path / "absent")
    with pytest.raises(InputError, match=r"^p\.bpel: cannot be read"):
        read_files(tmp_path)["p.bpel"]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    write_file(tmp_path / "report", b"old")
    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(tmp_path / "report", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"report": b"old"}
