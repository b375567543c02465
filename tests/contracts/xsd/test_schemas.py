import pytest

from tassa.contracts.xsd.shapes import UNBOUNDED
from tassa.errors import InputError
from tassa.xml.nodes import XSD
from tassa.xml.parser import parse_message
from tests.contracts.sources import MANY, ORDER, contracts_of, field, root, schemas_of, wsdl, xsd


def occurrences(shape):
    return [(name, child.min, child.max) for name, child in shape.children.items()]


def test_an_extension_has_the_children_of_its_base_first():
    assert occurrences(schemas_of(ORDER).type("{urn:t}Company")) == [("{urn:t}name", 1, 1), ("{urn:t}vat", 1, 1)]


def test_occurrences_add_up_through_groups_and_choices():
    schemas = schemas_of(
        f'<xs:group name="Pair"><xs:sequence>{field("a")}{field("b", more=MANY)}</xs:sequence></xs:group>'
        + root(
            '<xs:sequence><xs:group ref="t:Pair" minOccurs="2" maxOccurs="3"/>'
            f"<xs:choice>{field('c')}{field('d')}</xs:choice>{field('a')}</xs:sequence>"
        )
    )
    found = occurrences(schemas.element("{urn:t}root").type)
    assert found == [("{urn:t}a", 3, 4), ("{urn:t}b", 0, UNBOUNDED), ("{urn:t}c", 0, 1), ("{urn:t}d", 0, 1)]


def test_local_names_are_qualified_only_where_the_form_says_so():
    qualified = field("b", more='form="qualified"')
    body = root(f'<xs:sequence>{field("a")}{qualified}</xs:sequence><xs:attribute name="c"/>')
    shape = contracts_of({"t.xsd": xsd(body, attributes='attributeFormDefault="qualified"')}).schemas
    assert shape.element("{urn:t}root").type.keys == {"a": "a", "b": "{urn:t}b", "@c": "{urn:t}c"}


def test_a_restriction_keeps_the_attributes_of_its_base_unless_it_prohibits_them():
    schemas = schemas_of("""
        <xs:attributeGroup name="G"><xs:attribute name="a"/><xs:attribute name="b"/></xs:attributeGroup>
        <xs:complexType name="Wide"><xs:attributeGroup ref="t:G"/></xs:complexType>
        <xs:complexType name="Narrow"><xs:complexContent><xs:restriction base="t:Wide">
          <xs:attribute name="a" use="prohibited"/></xs:restriction></xs:complexContent></xs:complexType>""")
    assert list(schemas.type("{urn:t}Narrow").attributes) == ["b"]
    assert schemas.derives("{urn:t}Narrow", "{urn:t}Wide")
    assert not schemas.derives("{urn:t}Wide", "{urn:t}Narrow")


def test_a_substitution_group_offers_its_members_which_inherit_the_type():
    schemas = schemas_of(
        '<xs:element name="pet" type="xs:int" abstract="true"/><xs:element name="dog" substitutionGroup="t:pet"/>'
        '<xs:element name="pug" substitutionGroup="t:dog"/>'
        + root('<xs:sequence><xs:element ref="t:pet"/></xs:sequence>')
    )
    assert list(schemas.element("{urn:t}root").type.keys) == ["dog", "pug"]
    assert schemas.element("{urn:t}pug").type.builtin == "int"
    assert schemas.substitutes("{urn:t}pug", "{urn:t}pet")
    assert not schemas.substitutes("{urn:t}pet", "{urn:t}pug")


def test_a_simple_type_knows_its_built_in_and_a_complex_one_has_none():
    schemas = schemas_of(
        ORDER + '<xs:simpleType name="A"><xs:restriction base="xs:short"/></xs:simpleType>'
        '<xs:simpleType name="B"><xs:restriction base="t:A"/></xs:simpleType>'
    )
    names = ["{urn:t}B", f"{{{XSD}}}boolean", "{urn:t}Money", "{urn:t}Gone"]
    assert [schemas.builtin(name) for name in names] == ["short", "boolean", None, None]


def test_an_included_schema_without_a_namespace_takes_that_of_the_includer():
    parts = f'<xs:simpleType name="N"><xs:restriction base="xs:int"/></xs:simpleType>{field("n", "N")}'
    schemas = contracts_of({"t.xsd": xsd('<xs:include schemaLocation="c.xsd"/>'), "c.xsd": xsd(parts, None)}).schemas
    assert schemas.element("{urn:t}n").type.name == "{urn:t}N"
    assert schemas.validate(parse_message('<n xmlns="urn:t">1</n>')) == []
    assert schemas.validate(parse_message('<n xmlns="urn:t">x</n>'))


def test_a_redefinition_builds_on_the_original():
    wider = f"""<xs:redefine schemaLocation="base.xsd"><xs:complexType name="Party"><xs:complexContent>
        <xs:extension base="t:Party"><xs:sequence>{field("age")}</xs:sequence></xs:extension>
        </xs:complexContent></xs:complexType></xs:redefine>"""
    schemas = contracts_of({"t.xsd": xsd(wider), "base.xsd": xsd(ORDER)}).schemas
    assert list(schemas.type("{urn:t}Company").keys) == ["name", "age", "vat"]
    assert schemas.validate(parse_message('<p xmlns="urn:t"><name/><age/></p>'), "{urn:t}Party") == []


def test_inline_schemas_see_each_other_even_without_an_import():
    types = xsd(field("a", "o:Small")) + xsd(
        '<xs:simpleType name="Small"><xs:restriction base="xs:byte"/></xs:simpleType>', "urn:o"
    )
    schemas = contracts_of({"a.wsdl": wsdl(f"<types>{types}</types>")}).schemas
    [violation] = schemas.validate(parse_message('<a xmlns="urn:t">300</a>'))
    assert violation.startswith("Element 'a': '300' is not a valid value")


def test_a_value_is_validated_against_a_type_under_its_own_name():
    [violation] = schemas_of("").validate(parse_message("<count>x</count>"), f"{{{XSD}}}int")
    assert violation.startswith("Element 'count': 'x'")


def test_a_violation_shows_namespaces_when_they_are_what_is_wrong():
    [violation] = schemas_of(ORDER).validate(parse_message('<t:root xmlns:t="urn:t"><id/></t:root>'))
    assert "{urn:t}id" in violation


def test_a_flawed_definition_stops_only_the_validation_of_what_uses_it():
    schemas = schemas_of(field("good", "xs:int") + field("bad", "t:Gone"))
    assert schemas.validate(parse_message('<good xmlns="urn:t">x</good>'))
    with pytest.raises(InputError, match=r"t.xsd:1: the schema of the element 'bad' .* is not valid"):
        schemas.validate(parse_message('<bad xmlns="urn:t"/>'))


def test_an_undeclared_element_is_never_called_valid():
    with pytest.raises(InputError, match="'other' of namespace '', which is not defined"):
        schemas_of(ORDER).validate(parse_message("<other/>"))


def test_a_schema_outside_the_project_is_not_read(tmp_path):
    outside = tmp_path / "outside.xsd"
    outside.write_text(xsd('<xs:simpleType name="N"><xs:restriction base="xs:int"/></xs:simpleType>'))
    schemas = schemas_of(f'<xs:include schemaLocation="{outside}"/>{field("n", "t:N")}')
    with pytest.raises(InputError, match="is not valid"):
        schemas.validate(parse_message('<n xmlns="urn:t">1</n>'))


def test_a_very_long_chain_of_types_is_refused_with_its_place():
    chain = (f'<xs:simpleType name="T{n}"><xs:restriction base="t:T{n + 1}"/></xs:simpleType>' for n in range(2000))
    with pytest.raises(InputError, match=r"t.xsd:1: .* too long a chain"):
        schemas_of("".join(chain)).type("{urn:t}T0")
