"""A value that is a qualified name keeps its meaning through a copy, whatever prefixes either side uses (§8.4.2)."""

from random import Random

import pytest
from lxml import etree

from tassa.bpel import tree_edits
from tassa.contracts.messages.model import Accepted
from tassa.xml.copies import append_copy, copy_as, detached
from tassa.xml.nodes import XSI, XSI_TYPE, resolve, serialize
from tassa.xml.parser import parse_message
from tests.engines.workbench import WSDL, assign, literal, run, show

NAMESPACES = ("urn:a", "urn:b", "urn:c")
PREFIXES = ("", "p", "q", "r")


def random_xml(random, depth, in_scope=()):
    """An element that binds prefixes anew, often needlessly, and uses them in its name, its type and its text."""
    declared = {each: random.choice(NAMESPACES) for each in random.sample(PREFIXES, random.randint(0, 2))}
    declared |= {} if in_scope else {"p": "urn:a"}
    in_scope = sorted({*in_scope, *declared})
    names = [f"{each}:x".lstrip(":") for each in in_scope]
    tag = random.choice([*names, "x"])
    attributes = "".join(f' xmlns{each and ":"}{each}="{uri}"' for each, uri in declared.items())
    if random.random() < 0.4:
        attributes += f' xmlns:i="{XSI}" i:type="{random.choice(names)}"'
    children = "".join(random_xml(random, depth - 1, in_scope) for _ in range(random.randint(1, 3) if depth else 0))
    return f"<{tag}{attributes}>{children or random.choice([*names, ''])}</{tag}>"


def meaning(element):
    kind, text = element.get(XSI_TYPE), element.text or ""
    below = [(each.tag, meaning(each)) for each in element]
    return kind and resolve(kind, element), resolve(text, element) if ":" in text else text, below


def as_sent(element):
    return parse_message(serialize(element))


def test_every_way_to_copy_keeps_what_types_and_names_mean():
    for seed in range(4000):
        copy_in_every_way(seed)


def copy_in_every_way(seed):
    random = Random(seed)
    source = random.choice(parse_message(random_xml(random, 3)))
    target = parse_message(random_xml(random, 2))
    before, expected = meaning(target), meaning(source)
    name = random.choice(("y", "{urn:a}y", source.tag))

    assert meaning(as_sent(detached(source))) == expected, seed
    assert meaning(as_sent(copy_as(source, name))) == expected, seed

    tree_edits.insert(target, None, copy_as(source, name), undo := [])
    assert [(each.tag, meaning(each)) for each in as_sent(target)] == [(name, expected), *before[2]], seed
    undo.pop()()

    append_copy(target, source)
    assert [(each.tag, meaning(each)) for each in as_sent(target)] == [*before[2], (source.tag, expected)], seed


def test_an_element_that_is_put_back_keeps_its_type():
    root = parse_message(f'<a xmlns="urn:a"><b xmlns:q="urn:a" xmlns:i="{XSI}" i:type="q:x"/></a>')
    tree_edits.swap(root[0], etree.Element("c"), undo := [])
    for step in reversed(undo):
        step()
    assert meaning(as_sent(root)[0]) == ("{urn:a}x", "", [])


def sent_by(*body, wsdl=WSDL):
    """The parts of the message that the body leaves in `$pair`."""
    sent = []

    def partner(call, answer):
        sent.append({name: as_sent(part) for name, part in call.message.parts.items()})
        answer(call.message if call.operation.output else Accepted())

    invoke = '<invoke partnerLink="supplier" operation="swap" inputVariable="pair" outputVariable="pair"/>'
    pair = '<variable name="pair" messageType="t:Pair"/>'
    assert run(*body, assign("1", "$pair.b"), invoke, variables=pair, partners=partner, files={"t.wsdl": wsdl}) == ""
    return sent[0]


@pytest.mark.parametrize("namespace", ["urn:other", "urn:t"])
def test_a_name_that_is_copied_to_a_leaf_keeps_its_text_and_its_namespace(namespace):
    wsdl = WSDL.replace('name="a" type="xsd:string"', 'name="a" element="t:order"')
    order = assign(literal("<t:order><t:id/><t:total>1</t:total></t:order>"), "$pair.a")
    name = assign(literal(f'<t:in xmlns:q="{namespace}">q:x</t:in>'), "$pair.a/t:id")
    leaf = sent_by(order, name, wsdl=wsdl)["a"][0]
    assert (leaf.text, resolve(leaf.text, leaf)) == ("q:x", f"{{{namespace}}}x")


def test_a_name_that_is_copied_to_a_part_of_a_simple_type_keeps_its_namespace():
    part = sent_by(assign(literal('<t:in xmlns:q="urn:other">q:x</t:in>'), "$pair.a"))["a"]
    assert resolve(part.text, part) == "{urn:other}x"


@pytest.mark.parametrize("kind", ["", f'xmlns:i="{XSI}" xmlns:q="urn:t" i:type="q:x"'])
def test_a_list_replaces_the_elements_of_its_name_where_they_stand(kind):
    items = "".join(f"<t:item {kind}>{each}</t:item>" for each in "12345")
    target = "<t:order><t:item/><t:item/><t:id>-</t:id><t:item/><t:item/><t:total>.</t:total></t:order>"
    body = assign(literal(f"<t:order>{items}</t:order>"), "$order"), assign(literal(target), "$other")
    resolved = "count($other/*[@*][namespace::q = 'urn:t'])"
    shown = show(f"concat($other, {resolved})")
    variable = '<variable name="other" element="t:order"/>'
    found = run(*body, assign("$order/t:item", "$other/t:item"), shown, variables=variable, dialect="openesb")
    assert found == f"12-345.{5 if kind else 0}"
