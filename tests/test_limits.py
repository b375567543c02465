"""Each limit on input at its default: the largest that is taken, and one more."""

import io
import struct
import zipfile

import pytest

from tassa import limits
from tassa.engines.protocol import TooManyActivities
from tassa.errors import InputError
from tassa.files import read_files, unzip, zipped
from tassa.xml.parser import parse_message, parse_source
from tests.engines.workbench import Bench, note, replying, run
from tests.runner.stories import saved, tassa


def stored(count=1, content=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for number in range(count):
            bundle.writestr(f"{number}.xsd", content)
    return buffer.getvalue()


def upload(size):
    unzip(stored(content=bytes(size - len(stored()))), "p.zip")


def unpacked(size):
    """The size is only stated, as that is what must be judged before anything is unpacked."""
    data = bytearray(stored())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, size)
    unzip(bytes(data), "p.zip")


def document(size):
    return b"<a>" + b"x" * (size - len("<a></a>")) + b"</a>"


def nested(depth):
    return b"<a>" * depth + b"</a>" * depth


READERS = {
    "upload": (limits.UPLOAD_BYTES, 50_000_000, upload),
    "unpacked": (limits.UNPACKED_BYTES, 200_000_000, unpacked),
    "files": (limits.UPLOAD_FILES, 5_000, lambda count: unzip(stored(count), "p.zip")),
    "source": (limits.SOURCE_BYTES, 10_000_000, lambda size: parse_source(document(size), "p.bpel")),
    "message": (limits.MESSAGE_BYTES, 10_000_000, lambda size: parse_message(document(size))),
    "depth of a file": (limits.XML_DEPTH, 200, lambda depth: parse_source(nested(depth), "p.bpel")),
    "depth of a message": (limits.XML_DEPTH, 200, lambda depth: parse_message(nested(depth))),
}


@pytest.mark.parametrize("name", READERS)
def test_a_limit_takes_its_value_refuses_one_more_and_can_be_raised(name, monkeypatch):
    limit, most, read = READERS[name]
    read(most)
    with pytest.raises(InputError, match=f"past the limit of {most:,} {limit.unit}; .*{limit.setting}"):
        read(most + 1)
    monkeypatch.setenv(limit.setting, str(most + 1))
    read(most + 1)


def test_nesting_far_past_the_limit_gets_the_same_message():
    with pytest.raises(InputError, match="past the limit of 200 levels"):
        parse_message(nested(100_000))


def test_a_large_file_in_a_folder_matters_only_when_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv(limits.SOURCE_BYTES.setting, "10")
    (tmp_path / "small.xsd").write_bytes(bytes(10))
    (tmp_path / "large.xsd").write_bytes(bytes(11))
    files = read_files(tmp_path)
    assert files["small.xsd"] == bytes(10)
    with pytest.raises(InputError, match=r"large\.xsd: the file is past the limit of 10 bytes"):
        files["large.xsd"]


def test_a_small_zip_of_a_huge_file_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.setenv(limits.UNPACKED_BYTES.setting, "999999")
    with pytest.raises(InputError, match="the unpacked zip is past the limit"):
        unzip(zipped({"p.xsd": bytes(1_000_000)}), "p.zip")


def test_a_case_may_execute_as_many_activities_as_the_limit_and_no_more(monkeypatch):
    assert limits.ACTIVITIES.default == 1_000_000
    executed = len(Bench(replying("<empty/>")).composition.processes["P"].activities)
    monkeypatch.setenv(limits.ACTIVITIES.setting, str(executed))
    assert run("<empty/>") == ""
    with pytest.raises(TooManyActivities, match=f"limit of {executed} executed activities"):
        run("<empty/><empty/>")


@pytest.mark.parametrize("kind", ["sequence", "scope", "flow"])
def test_a_process_nested_to_the_limit_is_checked_transformed_and_run(kind, tmp_path):
    depth = limits.XML_DEPTH.default - len(("process", "sequence", "assign", "copy", "from"))
    bpel = replying(f"<{kind}>" * depth + note("deep").replace("<assign>", '<assign name="a">') + f"</{kind}>" * depth)
    tests = "templates: {t: {steps: [{isolate: a, assign: {log: deep}}]}}\ntests: {T: {template: t, steps: [{call: P.run, with: x, expect: deep}]}}"
    project = saved(tmp_path / "p", tests, bpel)
    commands = ("check",), ("run", "--html", tmp_path / "r.html"), ("transform", "original", "--out", tmp_path / "out")
    assert [tassa(name, project, *rest).exit_code for name, *rest in commands] == [0, 0, 0]


def test_a_setting_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv(limits.XML_DEPTH.setting, "2k")
    with pytest.raises(InputError, match="TASSA_MAX_XML_DEPTH is '2k'; set it to a whole number of levels"):
        parse_message("<a/>")
