import pytest

from tassa.contracts.messages.model import Accepted, Failure, Fault, Message
from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.protocol import Peer
from tests.engines.embedded.test_control_flow import flow
from tests.engines.workbench import (
    ASK,
    BEGIN,
    START,
    TELL,
    Bench,
    assign,
    caught,
    correlations,
    echo,
    literal,
    message,
    note,
    outcomes,
    process,
    reply,
    replying,
    run,
    said,
    sequence,
    show,
    wait,
)

OPENS = correlations(a="yes")
FOLLOWS = correlations(a="no")
RECOVERY = '<x:failureHandling xmlns:x="http://ode.apache.org/activityRecovery">{}</x:failureHandling>'


def receive(operation, inner=FOLLOWS, attributes=""):
    return f'<receive partnerLink="client" operation="{operation}" variable="next" {attributes}>{inner}</receive>'


def conversation(*body, start=OPENS):
    """Replies to `run` at once, and then goes on."""
    return process(sequence(START.format(start), BEGIN, reply(value="'started'"), *body))


def answering(outcome):
    return lambda call, answer: answer(outcome)


def test_correlation_picks_the_instance_and_compares_by_type():
    bench = Bench(conversation(receive("more"), reply("more", "concat('for ', $in.p)")))
    assert [bench.call("run", 1), bench.call("run", 2)] == ["started", "started"]
    assert [bench.call("more", "02"), bench.call("more", 1), bench.call("more", 3)] == ["for 2", "for 1", None]


def test_a_blocked_instance_says_what_it_waits_for():
    bench = Bench(conversation(receive("more")))
    bench.call("run", 7)
    assert [(each.activity.kind, each.what) for each in bench.session.waits(1)] == [
        ("receive", "the message client.more with a '7'")
    ]


def test_messages_that_come_early_wait_for_their_receive_in_order():
    taking = sequence(receive("notify", ""), show("$next.p"))
    bench = Bench(replying(wait(5), taking, taking))
    assert [said(bench.send("notify", value)) for value in (8, 9)] == [Accepted(), Accepted()]
    assert bench.call() == "89"


def test_a_callback_without_correlation_finds_its_instance_by_session():
    calls = []
    tell = '<invoke partnerLink="supplier" operation="tell" inputVariable="in"/>'
    bench = Bench(
        replying(tell, receive("notify", ""), show("concat($in.p, $next.p)")),
        partners=lambda call, answer: (calls.append(call), answer(Accepted())),
    )
    first, second = bench.send("run", 1), bench.send("run", 2)
    bench.send("notify", 9, session=calls[1].session)
    assert (said(first), said(second)) == (None, "29")


def test_an_invoke_carries_whoever_last_called_on_its_link():
    calls = []
    both = replying(ASK.replace("supplier", "client").format("")).replace(
        'partnerLinkType="t:Client" myRole="service"', 'partnerLinkType="t:Both" myRole="s" partnerRole="p"'
    )
    both = both.replace("<partnerLinks>", '<import namespace="urn:t" location="both.wsdl"/><partnerLinks>')
    wsdl = """<definitions targetNamespace="urn:t" xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t">
      <partnerLinkType name="Both" xmlns="http://docs.oasis-open.org/wsbpel/2.0/plnktype">
        <role name="s" portType="t:Service"/><role name="p" portType="t:Partner"/></partnerLinkType></definitions>"""
    bench = Bench(both, files={"both.wsdl": wsdl}, partners=lambda call, answer: calls.append(call))
    bench.send("run", sender=Peer("urn:caller"))
    assert calls[0].peer == Peer("urn:caller")


@pytest.mark.parametrize("order", [("run", "more"), ("more", "run")])
def test_several_start_activities_join_one_instance(order):
    starts = [
        sequence(receive(name, correlations(a="join"), 'createInstance="yes"'), reply(name, "'x'")) for name in order
    ]
    bench = Bench(process(flow(*starts)))
    assert [bench.call(name) for name in order] == ["x", "x"]
    assert bench.session.state(1) == "completed"


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (flow(receive("more"), receive("more")), "!conflictingReceive"),
        (flow(receive("more"), receive("more", correlations(b="no"))), "!ambiguousReceive"),
        (receive("more", correlations(a="yes")), "!correlationViolation"),
        (receive("more"), "!missingReply"),
        (sequence(receive("more"), reply("more", attributes='messageExchange="other"')), "!missingRequest"),
    ],
)
def test_a_misused_conversation_throws_its_standard_fault(body, fault):
    bench = Bench(conversation(body, start=correlations(a="yes", b="yes")))
    assert [bench.call("run"), bench.call("more")] == ["started", fault]


def test_a_set_that_nothing_initiates_is_a_violation_and_no_hang():
    assert run(receive("more")) == "!correlationViolation"


def test_a_second_open_request_conflicts_unless_it_has_its_own_exchange():
    def second_request(exchange):
        body = sequence(
            receive("run", attributes=exchange), reply(value="'second'", attributes=exchange), note("first")
        )
        bench = Bench(replying(body, start=OPENS))
        first = bench.send("run")
        return bench.call("run"), said(first)

    assert second_request("") == ("!conflictingRequest", "!conflictingRequest")
    assert second_request('messageExchange="other"') == ("second", "first")


def test_missing_reply_can_be_caught_by_the_scope_that_owns_the_exchange():
    declared = '<messageExchanges><messageExchange name="x"/></messageExchanges>'
    late = reply("more", "'late'", 'messageExchange="x"')
    scope = caught(receive("more", attributes='messageExchange="x"'), late).replace("<scope>", f"<scope>{declared}")
    bench = Bench(conversation(scope))
    assert [bench.call("run"), bench.call("more")] == ["started", "late"]


def test_a_declared_fault_is_a_reply_and_the_instance_goes_on():
    refusing = '<reply partnerLink="client" operation="run" variable="problem" faultName="t:no"/>'
    bench = Bench(process(sequence(START.format(""), assign("'why'", "$problem.p"), refusing)))
    [fault] = bench.send("run")
    assert (fault.name, fault.uncaught, bench.session.state(1)) == ("{urn:t}no", False, "completed")


@pytest.mark.parametrize(("sent_after", "expected"), [(1, "message"), (30, "alarm")])
def test_a_pick_takes_whatever_comes_first(sent_after, expected):
    arm = f'<onMessage partnerLink="client" operation="notify" variable="next">{FOLLOWS}{note("message")}</onMessage>'
    alarms = f"<onAlarm><for>'PT20S'</for>{note('late')}</onAlarm><onAlarm><for>'PT10S'</for>{note('alarm')}</onAlarm>"
    bench = Bench(replying(f"<pick>{arm}{alarms}</pick>", start=OPENS))
    bench.scheduler.later(sent_after, lambda: bench.send("notify"))
    assert bench.call() == expected


def test_event_handlers_overlap_each_with_its_own_variable_and_the_scope_waits_for_them():
    handler = (
        '<onEvent partnerLink="client" operation="more" variable="event" messageType="t:In">'
        f"<scope>{sequence(wait(10), show('$event.p'), reply('more', '$event.p'))}</scope></onEvent>"
    )
    bench = Bench(replying(f"<scope><eventHandlers>{handler}</eventHandlers>{wait(5)}</scope>", note("!")))
    answers = [bench.send("run"), bench.send("more", 7), bench.send("more", 8)]
    bench.scheduler.run(lambda: bool(answers[0]))
    assert [said(each) for each in answers] == ["78!", "7", "8"]


@pytest.mark.parametrize(
    ("alarm", "expected"),
    [
        ("<repeatEvery>'PT3S'</repeatEvery>", "xxx"),
        ("<for>'PT8S'</for><repeatEvery>'PT3S'</repeatEvery>", "x"),
        ("<for>'PT1S'</for>", "x"),
        ("<for>'PT11S'</for>", ""),
        ("<repeatEvery>'PT0S'</repeatEvery>", "!invalidExpressionValue"),
    ],
)
def test_an_alarm_goes_off_only_while_its_scope_runs(alarm, expected):
    handlers = f"<eventHandlers><onAlarm>{alarm}<scope>{note('x')}</scope></onAlarm></eventHandlers>"
    assert run(f"<scope>{handlers}{wait(10)}</scope>", wait(60)) == expected


@pytest.mark.parametrize("alarm", ["<for>'PT0S'</for>", "<for>'-PT1S'</for>", "<until>'2020-01-01T00:00:00Z'</until>"])
@pytest.mark.parametrize(("dialect", "expected"), [("standard", "x"), ("openesb", "")])
def test_an_alarm_that_is_already_due_goes_off_however_soon_its_scope_ends(alarm, dialect, expected):
    handlers = f"<eventHandlers><onAlarm>{alarm}<scope>{note('x')}</scope></onAlarm></eventHandlers>"
    assert outcomes(f"<scope>{handlers}<empty/></scope>", dialect=dialect) == {expected}


def test_a_due_alarm_of_the_process_goes_off_although_the_process_never_waits():
    alarm = f"<onAlarm><for>'PT0S'</for><scope>{TELL}</scope></onAlarm>"
    for seed in range(10):
        bench = Bench(replying(handlers=f"<eventHandlers>{alarm}</eventHandlers>"), seed=seed)
        bench.call("run", 1)
        assert [each.operation for each in bench.events if getattr(each, "role", "") == "request"] == ["tell"]


def test_an_alarm_reads_its_time_before_the_scope_can_change_it():
    alarm = f"<onAlarm><for>concat('PT', $n + 1, 'S')</for><scope>{note('x')}</scope></onAlarm>"
    body = sequence(assign("99", "$n"), wait(5))
    assert outcomes(f"<scope><eventHandlers>{alarm}</eventHandlers>{body}</scope>") == {"x"}


def test_the_alarms_of_the_process_can_read_its_first_message():
    alarm = f"<onAlarm><for>concat('PT', $in.p, 'S')</for><scope>{note('x')}</scope></onAlarm>"
    assert run(wait(5), value=2, handlers=f"<eventHandlers>{alarm}</eventHandlers>") == "x"


def test_to_parts_and_from_parts_need_no_message_variable():
    sent = '<toParts><toPart part="a" fromVariable="text"/><toPart part="b" fromVariable="n"/></toParts>'
    received = '<fromParts><fromPart part="a" toVariable="log"/></fromParts>'
    invoke = f'<invoke partnerLink="supplier" operation="swap">{sent}{received}</invoke>'
    variables = """<variable name="text" type="xsd:string"><from>'hi'</from></variable>"""
    seen = []

    def partner(call, answer):
        seen.append(call.message.as_text())
        answer(call.message)

    assert run(invoke, variables=variables, partners=partner) == "hi"
    assert seen == ["<a>hi</a><b>0</b>"]


def test_the_response_must_match_the_set_that_the_request_initiated():
    invoke = ASK.format('<correlations><correlation set="b" initiate="yes" pattern="request-response"/></correlations>')
    assert run(invoke) == ""
    assert run(invoke, partners=answering(message("out", 2))) == "!correlationViolation"


def test_a_partners_declared_fault_is_caught_with_its_data():
    invoke = ASK.format(
        f'<catch faultName="t:no" faultVariable="f" faultMessageType="t:Problem">{show("$f.p")}</catch>'
    )
    assert run(invoke, partners=answering(Fault("{urn:t}no", message("problem", "why")))) == "why"


@pytest.mark.parametrize(
    ("dialect", "fault"), [("standard", "activityFailure"), ("oracle", "remoteFault"), ("openesb", "systemFault")]
)
def test_a_partners_failure_is_the_dialects_fault(dialect, fault):
    assert run(ASK.format(""), dialect=dialect, partners=answering(Failure("unreachable", "down"))) == f"!{fault}"


def test_a_silent_partner_fails_at_the_timeout_and_its_late_answer_is_dropped():
    answers = []
    bench = Bench(
        replying(caught(ASK.format(""), note("gave up")), wait(9)), partners=lambda _, answer: answers.append(answer)
    )
    bench.scheduler.later(125, lambda: answers[0](message("out", 1)))
    assert (bench.call(), bench.scheduler.now) == ("gave up", 129)


@pytest.mark.parametrize("outcome", [Failure("interrupted", "cut"), Fault("{urn:t}undeclared")])
def test_ode_parks_a_failed_invoke_unless_asked_for_a_fault(outcome):
    bench = Bench(replying(caught(ASK.format(""), note("caught"))), dialect="ode", partners=answering(outcome))
    assert bench.call() is None
    assert "faultOnFailure" in bench.session.waits(1)[0].what
    asking = ASK.format(RECOVERY.format("<x:faultOnFailure>true</x:faultOnFailure>"))
    assert run(caught(asking, note("caught")), dialect="ode", partners=answering(outcome)) == "caught"


def test_ode_retries_as_often_as_failure_handling_says():
    outcomes = [message("out", "third"), Failure("unreachable", "down"), Failure("unreachable", "down")]
    asking = ASK.format(RECOVERY.format("<x:retryFor>2</x:retryFor><x:retryDelay>30</x:retryDelay>"))
    bench = Bench(replying(asking, show("$answer.p")), dialect="ode", partners=lambda _, answer: answer(outcomes.pop()))
    assert (bench.call(), bench.scheduler.now) == ("third", 60)


@pytest.mark.parametrize(
    "reference",
    [
        '<service-ref><EndpointReference xmlns="http://www.w3.org/2005/08/addressing"><Address> urn:new </Address></EndpointReference></service-ref>',
        '<service-ref><address xmlns="http://schemas.xmlsoap.org/wsdl/soap/" location="urn:new"/></service-ref>',
        "urn:new",
    ],
)
def test_an_assigned_endpoint_is_where_the_next_invoke_goes(reference):
    addresses = []
    moving = assign(literal(reference), '<to partnerLink="supplier"/>')
    run(
        ASK.format(""),
        moving,
        ASK.format(""),
        partners=lambda call, answer: (addresses.append(call.address), echo(call, answer)),
    )
    assert addresses == [None, "urn:new"]


def test_an_endpoint_in_an_unknown_form_is_unsupported():
    assert (
        run(assign(literal("<service-ref><odd/></service-ref>"), '<to partnerLink="supplier"/>'))
        == "!unsupportedReference"
    )


def test_a_sent_message_is_not_changed_by_later_writes():
    sent: list[Message] = []
    run(
        ASK.format(""),
        assign("'new'", "$in.p"),
        partners=lambda call, answer: (sent.append(call.message), echo(call, answer)),
    )
    assert sent[0].parts["p"].text == "1"


def test_a_serving_engine_forgets_ended_instances_and_counts_activities_for_each():
    bench = Bench(replying(start=OPENS), engine=EmbeddedEngine(10, serving=True))
    assert [bench.call("run", value) for value in range(5)] == [""] * 5
    with pytest.raises(KeyError):
        bench.session.state(1)
