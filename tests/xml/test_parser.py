import pytest

from tassa.errors import InputError, Place
from tassa.xml.parser import parse_message, parse_source

TEXT = '<a xmlns="urn:a">\n<b\n   c="é">€</b>\n<d/></a>'


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>{TEXT}'


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
        declared("UTF-16").encode("utf-16"),
        "\ufeff".encode("utf-16-be") + declared("UTF-16").encode("utf-16-be"),
        declared("windows-1252").encode("cp1252"),
        declared("ISO-8859-15").encode("iso-8859-15"),
        TEXT.replace("urn:a", " urn:a ").encode(),
        TEXT.replace("urn:a", "urn:a ").encode("utf-16"),
        f"<!DOCTYPE a>{TEXT}".encode(),
    ],
    ids=str.split("plain mark CRLF CR UTF-16 declared big-endian windows latin padded padded-UTF-16 DOCTYPE"),
)
def test_a_file_gives_the_same_tree_and_lines_however_it_was_saved(data):
    root = parse_source(data, "a.xml")
    assert [(each.tag, each.sourceline) for each in root.iter()] == [("{urn:a}a", 1), ("{urn:a}b", 2), ("{urn:a}d", 4)]
    assert (root[0].get("c"), root[0].text) == ("é", "€")


@pytest.mark.parametrize(
    ("data", "line", "message"),
    [
        (b"", 1, "is not well-formed XML"),
        (b"<a>\n<b></a>", 2, "is not well-formed XML .*mismatch"),
        (b"<a>\n\nx & y</a>", 3, "is not well-formed XML"),
        (b"<a>\n<p:b/></a>", 2, "prefix p"),
        (TEXT.encode("cp1252"), 3, "save it as UTF-8"),
        (b'<?xml version="1.0" encoding="runic"?><a/>', 1, "save it as UTF-8"),
        (declared("utf-16").encode(), 1, "declares UTF-16 and is not saved in it"),
        (b'\n<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', 2, "DOCTYPE with entities"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a b="&e;"/>', 1, "DOCTYPE with entities"),
    ],
)
def test_a_broken_file_is_refused_at_its_line(data, line, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse_source(data, "a.xml")
    assert refusal.value.place == Place("a.xml", line)


def test_no_entity_and_no_dtd_is_ever_read(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY e "private"><!ATTLIST a b CDATA "private">')
    location = (tmp_path / "a.dtd").as_uri()
    for text in (
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{location}">]><a>&e;</a>',
        f'<!DOCTYPE a SYSTEM "{location}"><a>&e;</a>',
    ):
        with pytest.raises(InputError, match="DOCTYPE with entities"):
            parse_message(text)
    assert parse_message(f'<!DOCTYPE a SYSTEM "{location}"><a/>').get("b") is None


def test_entities_that_multiply_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with pytest.raises(InputError, match="DOCTYPE with entities"):
        parse_message(f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e12;</a>')


def test_the_transports_encoding_overrides_the_documents():
    assert parse_message(declared("UTF-8").encode("cp1252"), encoding="windows-1252")[0].text == "€"
    assert parse_message(f"\n  {declared('windows-1252')}")[0].text == "€"
    with pytest.raises(InputError, match="unknown encoding 'runic'"):
        parse_message(b"<a/>", encoding="runic")
