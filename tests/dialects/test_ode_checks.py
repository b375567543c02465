import pytest

from tests.bpel.check.bench import changed, problems, when
from tests.engines.workbench import ODE_WSDL, WSDL, XPATH_2, assign, literal, replying

ORDER = assign(literal("<t:order><t:id>1</t:id></t:order>"), "$order")
ODE = 'xmlns:ode="http://www.apache.org/ode/type/extension"'
TYPED_FAULT = ODE_WSDL.replace('<part name="p" element="t:problem"/>', '<part name="p" type="xsd:string"/>')
BY_ELEMENT = changed('variable="in" createInstance', 'variable="e" createInstance').replace(
    "</variables>", '<variable name="e" element="t:in"/></variables>'
)


def warned(bpel, **options):
    return [(each.rule, each.message) for each in problems(bpel, **options) if each.rule.startswith("ode-")]


@pytest.mark.parametrize(
    ("bpel", "wsdl", "rule", "words"),
    [
        (replying(), WSDL, "ode-refuses", "property alias for an element or a type (t.wsdl:"),
        (replying(), TYPED_FAULT, "ode-refuses", "the fault 'no', whose part has a type"),
        (BY_ELEMENT, ODE_WSDL, "ode-refuses", "give 'e' a messageType"),
        (replying(ORDER, when("$order [t:id = 2]")), ODE_WSDL, "ode-ignores", "write $order/self::*[…]"),
        (replying(attributes='exitOnStandardFault="yes"'), ODE_WSDL, "ode-ignores", "exitOnStandardFault"),
        (replying('<scope isolated="yes"><empty/></scope>'), ODE_WSDL, "ode-ignores", "isolated"),
        (replying(assign("ode:delete($in.p)", "$log"), attributes=ODE), ODE_WSDL, "ode-deviates", "only in XPath 2.0"),
    ],
    ids=["alias", "typed fault", "element variable", "predicate", "exit", "isolated", "function"],
)
def test_the_warning_says_what_ode_does(bpel, wsdl, rule, words):
    [(found, message)] = warned(bpel, wsdl=wsdl, dialect="ode")
    assert found == rule
    assert words in message
    assert not warned(bpel, wsdl=wsdl)


def test_a_predicate_that_ode_applies_gets_no_warning():
    assert not warned(replying(ORDER, when("$order/self::*[t:id = 2]")), dialect="ode")
    assert not warned(replying(ORDER, when("$order[t:id = 2]"), attributes=XPATH_2), dialect="ode")
