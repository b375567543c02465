import pytest
from lxml import etree

from tassa.bpel.tree_edits import insert
from tassa.xml.copies import renamed


@pytest.mark.parametrize(
    "text",
    [
        '<b:n xmlns:b="urn:A"><a:x xmlns:a="urn:B"><b:y/></a:x></b:n>',
        '<n><a:x xmlns:a="urn:B" xmlns:c="urn:A"><c:y/></a:x></n>',
        '<n><a:x xmlns:a="urn:B" xmlns:c="urn:A" c:at="1"/></n>',
    ],
)
def test_so_does_one_of_which_only_a_descendant_binds_the_prefix(text):
    parent = etree.fromstring('<a:r xmlns:a="urn:A"/>')
    insert(parent, None, etree.fromstring(text), [])
    sent = etree.fromstring(etree.tostring(parent))[0]
    assert [(each.tag, each.items()) for each in sent.iter()] == [
        (each.tag, each.items()) for each in etree.fromstring(text).iter()
    ]


def test_an_inserted_element_keeps_its_namespace_where_both_trees_use_one_prefix():
    task, request = etree.Element("{urn:task}task"), etree.Element("{urn:air}request")
    etree.SubElement(task, "{urn:task}title")
    etree.SubElement(request, "{urn:air}carrier").text = "KL"
    undo = []
    insert(task, None, renamed(request, "{urn:task}payload"), undo)
    tags = [each.tag for each in etree.fromstring(etree.tostring(task)).iter()]
    assert tags == ["{urn:task}task", "{urn:task}payload", "{urn:air}carrier", "{urn:task}title"]
    undo.pop()()
    assert len(task) == 1
