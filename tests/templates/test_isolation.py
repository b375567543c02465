import pytest

from tassa.errors import InputError
from tassa.events.trace import ActivityCompleted, ActivitySkipped, FaultThrown
from tassa.templates.variants import transform
from tassa.xml.nodes import serialize
from tests.engines.workbench import (
    ASK,
    START,
    assign,
    caught,
    composition,
    correlations,
    note,
    process,
    reply,
    replying,
    sequence,
    show,
    throw,
)
from tests.templates.bench import VariantBench, run_variant, steps_in, variant_of

ANSWER = show("$answer.p")
PAIR = '<variable name="pair" messageType="t:Pair"/><variable name="s" type="xsd:string"/>'
TELL = '<invoke partnerLink="supplier" operation="tell" inputVariable="in"/>'
JAVA = '<extensionActivity><x:java xmlns:x="urn:x" name="compute"/></extensionActivity>'


def test_an_isolated_invoke_becomes_an_assign_and_reaches_no_partner():
    variant = variant_of(replying(ASK.format(""), ANSWER), "{isolate: ask, reply: ' a < b '}")
    bench = VariantBench(variant)
    assert (bench.call(), bench.calls, variant.processes["P"].invokes) == (" a < b ", [], ())
    assert ("ask", "invoke") in [
        (e.activity.name, e.activity.kind) for e in bench.events if isinstance(e, ActivityCompleted)
    ]


def test_the_original_stays_as_it_is():
    original = composition(replying(ASK.format("")))
    before = serialize(original.processes["P"].root)
    transform(original, steps_in("[{isolate: all}, {inject: all, wait: 1s, nth: 1}]"), 0)
    assert serialize(original.processes["P"].root) == before


def test_a_seed_repeats_generated_values():
    bpel = replying(ASK.format(""), ANSWER)
    replies = [VariantBench(variant_of(bpel, "{isolate: all}", seed)).call() for seed in (1, 1, 2, 3, 4)]
    assert replies[0] == replies[1] and len(set(replies)) > 1


def test_a_later_step_overrides_an_earlier_one():
    assert run_variant(replying(ASK.format(""), ANSWER), "[{isolate: all}, {isolate: ask, reply: mine}]") == "mine"


def test_a_name_means_every_invoke_that_has_it_and_a_line_only_one():
    bpel = replying("\n", ASK.format(""), ANSWER, "\n", ASK.format(""), ANSWER)
    second = composition(bpel).processes["P"].invokes[1].place.line
    assert run_variant(bpel, "{isolate: ask, reply: x}") == "xx"
    assert run_variant(bpel, f"{{isolate: {{line: {second}}}, reply: x}}") == "1x"


def test_an_unnamed_one_way_invoke_is_isolated_by_its_operation():
    bench = VariantBench(
        variant_of(replying(TELL, ASK.format(""), ANSWER), "{isolate: {partner: supplier, operation: tell}}")
    )
    assert (bench.call(), len(bench.calls)) == ("1", 1)


def test_a_message_of_several_parts_fills_the_variable_or_the_from_parts():
    start = assign("'q'", "$pair.a") + assign("1", "$pair.b")
    whole = '<invoke partnerLink="supplier" operation="swap" inputVariable="pair" outputVariable="pair"/>'
    by_part = '<invoke partnerLink="supplier" operation="swap" inputVariable="pair"><fromParts><fromPart part="a" toVariable="s"/><fromPart part="b" toVariable="n"/></fromParts></invoke>'
    step = "{isolate: all, reply: {a: x, b: 7}}"
    assert run_variant(replying(start, whole, show("concat($pair.a, $pair.b)"), variables=PAIR), step) == "x7"
    assert run_variant(replying(start, by_part, show("concat($s, $n)"), variables=PAIR), step) == "x7"


def test_a_request_that_nothing_initialised_still_faults():
    assert run_variant(replying(ASK.format("").replace('"in"', '"next"')), "{isolate: all}") == "!uninitializedVariable"


def test_a_declared_fault_carries_its_data_to_the_invokes_own_handler():
    handler = f'<catch faultName="t:no" faultVariable="why" faultMessageType="t:Problem">{show("$why.p")}</catch>'
    bpel = replying(ASK.format(handler), note("!"))
    step = "{isolate: ask, fault: {name: 'no', detail: sold out}}"
    assert run_variant(bpel, step) == "sold out!"
    bench = VariantBench(variant_of(bpel, step))
    bench.call()
    assert [event.activity.name for event in bench.events if isinstance(event, FaultThrown)] == ["ask"]


def test_an_inline_compensation_handler_is_still_found_by_the_invokes_name():
    invoke = ASK.format(f"<compensationHandler>{note('undone')}</compensationHandler>")
    bpel = replying(caught(sequence(invoke, throw()), '<compensateScope target="ask"/>'))
    for step in ("{isolate: ask}", "{inject: ask, wait: 1s}", "{inject: ask, wait: 1s, nth: 1}"):
        assert run_variant(bpel, step) == "undone"


def test_an_invoke_within_the_handler_of_another_is_isolated_too():
    inner = sequence(ASK.format("").replace('name="ask"', 'name="again"'), ANSWER)
    bpel = replying(ASK.format(f"<catchAll>{inner}</catchAll>"))
    assert run_variant(bpel, "[{isolate: ask, fault: 'no'}, {isolate: again, reply: second}]") == "second"


@pytest.mark.parametrize(
    "step", ["{isolate: ask, reply: 1}", "{inject: ask, wait: 1s}", "{inject: ask, wait: 1s, nth: 1}"]
)
@pytest.mark.parametrize(("value", "expected"), [(1, "ac"), (2, "a")])
def test_links_and_conditions_are_kept(step, value, expected):
    first = note(
        "a", '<sources><source linkName="x"><transitionCondition>$in.p = 1</transitionCondition></source></sources>'
    )
    links = '<targets><joinCondition>$x</joinCondition><target linkName="x"/></targets><sources><source linkName="y"><transitionCondition>$answer.p = 1</transitionCondition></source></sources>'
    last = note("c", '<targets><target linkName="y"/></targets>')
    bpel = replying(
        f'<flow suppressJoinFailure="yes"><links><link name="x"/><link name="y"/></links>{last}{ASK.format(links)}{first}</flow>'
    )
    assert run_variant(bpel, step, value) == expected
    bench = VariantBench(variant_of(bpel, step))
    bench.call("run", value)
    assert ("ask" in [event.activity.name for event in bench.events if isinstance(event, ActivitySkipped)]) == (
        value == 2
    )


def test_prefixes_that_only_the_invoke_declares_survive():
    handler = f'<catch faultName="mine:no">{note("caught")}</catch>'
    bpel = replying(ASK.format(handler).replace("<invoke", '<invoke xmlns:mine="urn:t" portType="mine:Partner"'))
    assert (
        run_variant(bpel, "{isolate: ask, fault: 'no'}") == run_variant(bpel, "{inject: ask, fault: 'no'}") == "caught"
    )


def test_unqualified_elements_of_a_literal_stay_unqualified():
    bpel = replying(ASK.format(""), show("$answer.p/plain"))
    assert run_variant(bpel, """{isolate: ask, reply: '<o:out xmlns:o="urn:t"><plain>x</plain></o:out>'}""") == "x"


def test_an_invoke_that_initiates_a_correlation_stays_an_invoke():
    initiating = ASK.format('<correlations><correlation set="a" initiate="yes" pattern="response"/></correlations>')
    more = f'<receive partnerLink="client" operation="more" variable="next">{correlations(a="no")}</receive>'
    bpel = process(sequence(START.format(""), initiating, reply(value="'first'"), more, reply("more", "'second'")))
    bench = VariantBench(variant_of(bpel, "{isolate: ask, reply: 42}"))
    assert (bench.call(), bench.call("more", 42), bench.calls) == ("first", "second", [])


def test_an_activity_that_we_do_not_run_is_replaced_by_its_results():
    bpel = replying(JAVA, show("concat($n, $order/t:id, $answer.p)"))
    assert run_variant(bpel, "{isolate: compute, assign: {n: 1, order: {id: 2}, answer: 3}}") == "123"
    assert run_variant(bpel, "{isolate: compute, fault: '{urn:x}crash'}") == "!crash"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("isolate: aks", "1: no invoke has the name 'aks'; did you mean 'ask'?"),
        ("isolate: supplier", "did you mean {partner: supplier}?"),
        ("isolate: {partner: supplier, line: 3}", "no invoke starts on line 3; the nearest"),
        ("isolate: {name: ask, operation: tell}", "no one invoke has the name 'ask' and the operation 'tell'"),
        ("isolate: ask\nfault: noo", "2: 'ask' declares no fault 'noo'; did you mean 'no'?"),
        ("isolate: {operation: tell}\nreply: x", "2: 'tell' is one-way"),
        ("isolate: ask\nreply: x\nfault: 'no'", "3: an isolated invoke gives either"),
        ("isolate: ask\nwait: 1s", "2: 'wait' belongs to `inject`"),
        ("isolate: compute\nassign:\n  order:\n    id: 1\n    totl: 2", "5: "),
        ("isolate: compute\nassign: {m: 1}", "no variable 'm' is in scope"),
        ("inject: ask", "injects nothing"),
        ("inject: ask\nnoise: 101%", "from 1% to 100%"),
        ("inject: ask\nnoise: 5%\ninterrupt: true", "not both"),
        ("inject: ask\ndrop: price", "has no field 'price'"),
        ("inject: compute\nwait: 1s", "no invoke has the name 'compute'"),
        ("inject: ask\nwiat: 1s", "did you mean 'wait'?"),
    ],
)
def test_a_wrong_step_is_refused_at_its_line(step, message):
    with pytest.raises(InputError) as refused:
        variant_of(replying(ASK.format(""), TELL, JAVA), step)
    assert message in str(refused.value) and refused.value.place.file == "tassa.yaml"
