"""Clauses of WS-BPEL 2.0 that few processes lean on, each under its section."""

import pytest

from tassa.events.trace import FaultThrown
from tassa.xml.nodes import local_name
from tests.engines.embedded.test_assign import ORDER
from tests.engines.embedded.test_control_flow import STEP, flow, for_each, sources, targets
from tests.engines.workbench import (
    ASK,
    BEGIN,
    START,
    WSDL,
    Bench,
    assign,
    caught,
    copy,
    correlations,
    literal,
    note,
    outcomes,
    process,
    reply,
    replying,
    run,
    said,
    sequence,
    show,
    throw,
    wait,
)

NIL = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"'
NOTIFY = '<receive partnerLink="client" operation="notify" variable="next">{}</receive>'


def scope(*content, attributes=""):
    return f"<scope {attributes}>{''.join(content)}</scope>"


def undone_by(handler, body="<empty/>", attributes=""):
    return scope(f"<compensationHandler>{handler}</compensationHandler>", body, attributes=attributes)


def on_termination(handler, body):
    return scope(f"<terminationHandler>{handler}</terminationHandler>", body)


def alarm(seconds, body):
    return f"<eventHandlers><onAlarm><for>'PT{seconds}S'</for>{scope(body)}</onAlarm></eventHandlers>"


def later(seconds, *body):
    return sequence(wait(seconds), *body)


CLAUSES = {
    "8.1: an initial value sees the variables before it": (
        scope('<variables><variable name="x" type="xsd:int"><from>2</from></variable>'
              '<variable name="y" type="xsd:int"><from>$x * 3</from></variable></variables>', show("$y")),
        "6",
    ),
    "8.1: a scope in a loop starts with unwritten variables": (
        for_each(scope('<variables><variable name="x" type="xsd:int"/></variables>',
                       sequence(caught(show("$x"), note("-")), assign("1", "$x")))),
        "---",
    ),
    "8.4: a copy sees the copies before it": (f"<assign>{copy('5', '$n')}{copy('$n + 1', '$log')}</assign>", "6"),
    "8.4: an element can be copied into its own child": (
        sequence(ORDER, assign("$order", "$order/t:item[1]"), show("count($order//t:item)")), "4",
    ),
    "8.4: an empty literal is the empty text": (sequence(note("a"), assign(literal(""), "$log")), ""),
    "8.4: a literal keeps its spaces": (assign(literal(" a "), "$log"), " a "),
    "8.4.1: a target of several nodes is a selection failure": (sequence(ORDER, assign("1", "$order/t:item")), "!selectionFailure"),
    "8.4.1: ignoring missing data does not cover several nodes": (
        sequence(ORDER, assign("$order/t:item", "$log", 'ignoreMissingFromData="yes"')), "!selectionFailure",
    ),
    "8.4.1: a target that is no node is a selection failure": (assign("1", "$n + 1"), "!selectionFailure"),
    "8.4.2: an attribute takes the text of an element": (
        sequence(ORDER, assign("$order", "$order/@state"), show("$order/@state")), "7ab",
    ),
    "8.4.2: text replaces the children and keeps the attributes": (
        sequence(ORDER, assign("'x'", "$order"), show("concat($order/@state, count($order/*), $order)")), "new0x",
    ),
    "8.4.2: an element replaces the attributes": (
        sequence(ORDER, assign(literal("<t:order><t:id>1</t:id></t:order>"), "$order"), show("count($order/@*)")), "0",
    ),
    "8.4.2: a nil element has no value for an attribute": (
        sequence(ORDER, assign(literal(f"<t:in {NIL}/>"), "$order/@state")), "!selectionFailure",
    ),
    "8.4.3: a part is no message": (assign("$in.p", '<to variable="next"/>'), "!mismatchedAssignmentFailure"),
    "8.1: a simple variable is validated by its type": (
        sequence(assign("'x'", "$n"), '<validate variables="n"/>'), "!invalidVariables",
    ),
    "8.1: an unwritten variable cannot be validated": ('<validate variables="order"/>', "!uninitializedVariable"),
    "10.6: an unwritten variable cannot be thrown": (throw(variable="problem"), "!uninitializedVariable"),
    "10.7: a duration below zero is over at once": (sequence("<wait><for>'-PT5S'</for></wait>", note("a")), "a"),
    "11.6: a fault in a transition condition goes to the enclosing scope": (
        caught(flow(f"<scope>{sources(l='$answer.p')}<faultHandlers><catchAll>{note('inner')}</catchAll></faultHandlers><empty/></scope>",
                    note("b", targets("l")), links="l"), note("outer")),
        "outer",
    ),
    "11.6: a join failure goes to the enclosing scope, not to the target's own": (
        caught(flow(note("a", sources(l="false()")),
                    f"<scope>{targets('l')}<faultHandlers><catchAll>{note('inner')}</catchAll></faultHandlers><empty/></scope>",
                    links="l", suppress="no"), note("outer")),
        "aouter",
    ),
    "11.6: a link from a scope that handled its fault is true": (
        flow(f"<scope>{sources(l='')}<faultHandlers><catchAll>{note('a')}</catchAll></faultHandlers>{throw()}</scope>",
             note("b", targets("l")), links="l"),
        "ab",
    ),
    "11.6: a link leaves a fault handler": (
        flow(caught(throw(), note("a", sources(l=""))), note("b", targets("l")), links="l"), "ab",
    ),
    "11.6: an inner link hides an outer one of its name": (
        flow(later(2, note("c", sources(l=""))), note("d", targets("l")),
             flow(note("a", sources(l="")), note("b", targets("l")), links="l"), links="l"),
        "abcd",
    ),
    "11.7: the counter values are read once": (
        sequence(assign("2", "$n"), for_each(sequence(STEP, show("$i")), last="$n")), "12",
    ),
    "11.7: each parallel branch has its own counter": (
        for_each(sequence("<wait><for>concat('PT', 4 - $i, 'S')</for></wait>", show("$i")), parallel="yes"), "321",
    ),
    "12.4.3: one name compensates every round of a loop": (
        caught(sequence(for_each(undone_by(show("$i"), attributes='name="s"')), throw()), '<compensateScope target="s"/>'), "321",
    ),
    "12.4.3: compensate takes what compensateScope has left": (
        caught(sequence(undone_by(note("a"), attributes='name="s"'), undone_by(note("b")), throw()),
               sequence('<compensateScope target="s"/>', "<compensate/>")),
        "ab",
    ),
    "12.4.3: a handler of its own does not compensate the scopes within": (
        caught(sequence(undone_by(note("outer"), undone_by(note("inner"))), throw()), "<compensate/>"), "outer",
    ),
    "12.4.3: a scope within a handler compensates its own children only": (
        caught(sequence(undone_by(note("no")), throw()), caught(sequence(undone_by(note("yes")), throw()), "<compensate/>")), "yes",
    ),
    "12.4.3: compensate within a plain scope of a handler acts for that handler": (
        caught(sequence(undone_by(note("a")), throw()), scope("<compensate/>")), "a",
    ),
    "12.4.4: a finished event handler is compensated": (
        caught(sequence(scope(alarm(1, undone_by(note("a"))), wait(2)), throw()), "<compensate/>"), "a",
    ),
    "12.5: a fault in a fault handler goes outwards": (caught(caught(throw(), throw("t:next")), "<rethrow/>"), "!next"),
    "12.5: rethrow within a scope of a handler throws that handler's fault": (
        caught(throw(), sequence(caught(throw("t:next"), "<empty/>"), scope("<rethrow/>"))), "!oops",
    ),
    "12.6: a scope that has not begun has no termination": (
        caught(flow(later(2, on_termination(note("no"), wait(1))), later(1, throw())), note("a")), "a",
    ),
    "12.6: a termination handler can compensate": (
        caught(flow(on_termination("<compensate/>", sequence(undone_by(note("a")), wait(9))), later(1, throw())), note("b")), "ab",
    ),
    "12.6: a termination handler may take time": (
        caught(flow(on_termination(later(5, note("a")), wait(9)), later(1, throw())), note("b")), "ab",
    ),
    "12.7: a fault of an event handler is its scope's, and ends the scope's own activity": (
        scope(f"<faultHandlers><catchAll>{note('a')}</catchAll></faultHandlers>", alarm(1, throw()), later(2, note("no"))), "a",
    ),
    "12.7: an event handler is off during the fault handler": (
        scope(f"<faultHandlers><catchAll>{later(5, note('a'))}</catchAll></faultHandlers>", alarm(1, note("no")), throw()), "a",
    ),
    "12.7: a running event handler is terminated with its scope": (
        caught(scope(alarm(1, on_termination(note("a"), wait(9))), later(2, throw())), note("b")), "ab",
    ),
    "12.8: an isolated scope holds its variables through its fault handler": (
        flow(scope(f"<faultHandlers><catchAll>{later(5, note('b'))}</catchAll></faultHandlers>", sequence(note("a"), throw()),
                   attributes='isolated="yes"'), later(1, scope(note("c"), attributes='isolated="yes"'))),
        "abc",
    ),
}  # fmt: skip


@pytest.mark.parametrize("clause", CLAUSES)
def test_a_clause_holds_in_every_order_of_the_branches(clause):
    body, expected = CLAUSES[clause]
    assert {run(body, seed=seed) for seed in range(4)} == {expected}


def test_the_nearest_head_of_a_substitution_group_catches():
    fatal = '<xsd:element name="fatal" type="xsd:string" substitutionGroup="t:grave"/>'
    wsdl = WSDL.replace('<xsd:element name="order">', f'{fatal}<xsd:element name="order">')
    catches = "".join(
        f'<catch faultVariable="f" faultElement="t:{name}">{note(name)}</catch>' for name in ("problem", "grave")
    )
    body = assign("'x'", "$worst"), caught(throw(variable="worst"), note("other"), catches)
    assert run(*body, variables='<variable name="worst" element="t:fatal"/>', files={"t.wsdl": wsdl}) == "grave"


def test_a_property_is_found_through_the_alias_of_a_base_type_or_a_substitution_head():
    aliases = "".join(
        f'<vprop:propertyAlias propertyName="t:key" {each}/>' for each in ('element="t:problem"', 'type="xsd:int"')
    )
    small = '<xsd:simpleType name="small"><xsd:restriction base="xsd:int"/></xsd:simpleType>'
    wsdl = WSDL.replace("</definitions>", f"{aliases}</definitions>").replace("</xsd:schema>", f"{small}</xsd:schema>")
    body = [
        assign("4", "$g"),
        assign("2", "$s"),
        *(show(f"bpel:getVariableProperty('{name}', 't:key')") for name in "gs"),
    ]
    variables = '<variable name="g" element="t:grave"/><variable name="s" type="t:small"/>'
    assert run(*body, variables=variables, files={"t.wsdl": wsdl}) == "42"


def test_a_set_that_nothing_can_initiate_is_a_violation_beside_other_branches_too():
    assert outcomes(flow(NOTIFY.format(correlations(a="no")), wait(1))) == {"!correlationViolation"}


def test_a_receive_waits_for_a_set_that_another_branch_initiates():
    asking = later(
        1, ASK.format('<correlations><correlation set="a" initiate="yes" pattern="request"/></correlations>')
    )
    bench = Bench(replying(flow(NOTIFY.format(correlations(a="no")), asking), show("$next.p")))
    answers = bench.send("run", 5)
    bench.send("notify", 5)
    bench.scheduler.run(lambda: bool(answers))
    assert said(answers) == "5"


def test_a_scopes_correlation_set_is_initiated_again_in_each_round():
    declared = '<correlationSets><correlationSet name="c" properties="t:key"/></correlationSets>'
    asking = ASK.format('<correlations><correlation set="c" initiate="yes" pattern="request"/></correlations>')
    assert run(for_each(scope(declared, sequence(assign("$i", "$in.p"), asking, show("$answer.p"))))) == "123"


def test_a_second_reply_has_no_request():
    bench = Bench(process(sequence(START.format(""), BEGIN, reply(), caught(reply(), note("x")), throw("t:last"))))
    assert bench.call() == ""
    assert [local_name(each.fault) for each in bench.events if isinstance(each, FaultThrown)] == [
        "missingRequest",
        "last",
    ]


@pytest.mark.parametrize(("after", "expected"), [(1, "in time"), (9, "too late")])
def test_a_milestone_admits_a_message_only_while_it_lasts(after, expected):
    arms = f'<onMessage partnerLink="client" operation="notify" variable="next">{note("in time")}</onMessage>'
    bench = Bench(replying(f"<pick>{arms}<onAlarm><for>'PT5S'</for>{note('too late')}</onAlarm></pick>"))
    answers = bench.send("run")
    bench.scheduler.later(after, lambda: bench.send("notify"))
    bench.scheduler.run(lambda: bool(answers))
    assert said(answers) == expected


def test_an_event_can_arrive_in_parts_that_belong_to_its_scope():
    parts = '<fromParts><fromPart part="p" toVariable="got"/></fromParts>'
    event = f'<onEvent partnerLink="client" operation="more">{correlations(a="no")}{parts}{scope(reply("more", "$got + 1"))}</onEvent>'
    bench = Bench(replying(scope(f"<eventHandlers>{event}</eventHandlers>", wait(9)), start=correlations(a="yes")))
    bench.send("run", 4)
    assert bench.call("more", 4) == "5"
