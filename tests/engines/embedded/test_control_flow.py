import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tassa.engines.embedded.engine import EmbeddedEngine
from tassa.engines.protocol import TooManyActivities
from tassa.errors import ToolError
from tassa.events.trace import ActivitySkipped, BranchTaken
from tests.engines.workbench import (
    ASK,
    Bench,
    assign,
    caught,
    note,
    outcomes,
    replying,
    run,
    sequence,
    show,
    throw,
    wait,
)

STEP = assign("$n + 1", "$n")


def sources(**links):
    def condition(text):
        return f"<transitionCondition>{text}</transitionCondition>" if text else ""

    listed = "".join(f'<source linkName="{name}">{condition(text)}</source>' for name, text in links.items())
    return f"<sources>{listed}</sources>"


def targets(*links, join=""):
    listed = "".join(f'<target linkName="{name}"/>' for name in links)
    return f"<targets>{join and f'<joinCondition>{join}</joinCondition>'}{listed}</targets>"


def flow(*activities, links="", suppress="yes"):
    declared = "".join(f'<link name="{name}"/>' for name in links)
    return (
        f'<flow suppressJoinFailure="{suppress}">{links and f"<links>{declared}</links>"}{"".join(activities)}</flow>'
    )


def for_each(body, first=1, last=3, parallel="no", branches="", successful="no"):
    done = f'<completionCondition><branches successfulBranchesOnly="{successful}">{branches}</branches></completionCondition>'
    return (
        f'<forEach counterName="i" parallel="{parallel}"><startCounterValue>{first}</startCounterValue>'
        f"<finalCounterValue>{last}</finalCounterValue>{done if branches != '' else ''}"
        f"{body if body.startswith('<scope') else f'<scope>{body}</scope>'}</forEach>"
    )


@pytest.mark.parametrize(("value", "expected"), [(1, "one"), (2, "two"), (3, "many")])
def test_an_if_takes_the_first_arm_whose_condition_holds(value, expected):
    arms = f"<elseif><condition>$in.p &lt; 3</condition>{note('two')}</elseif><else>{note('many')}</else>"
    assert run(f"<if><condition>$in.p = 1</condition>{note('one')}{arms}</if>", value=value) == expected


def test_an_if_without_an_else_still_has_a_branch_for_it():
    bench = Bench(replying(f'<if name="check"><condition>false()</condition>{note("x")}</if>'))
    assert bench.call() == ""
    assert [event.branch.label for event in bench.events if isinstance(event, BranchTaken)] == ["check: else"]
    assert len(bench.composition.processes["P"].branches) == 2


def test_while_tests_first_and_repeat_until_tests_last():
    assert run(f"<while><condition>$n &lt; 3</condition>{sequence(STEP, show('$n'))}</while>") == "123"
    assert run(f"<while><condition>false()</condition>{note('x')}</while>") == ""
    assert run(f"<repeatUntil>{note('x')}<condition>true()</condition></repeatUntil>") == "x"


def test_the_seed_decides_how_parallel_branches_interleave():
    assert outcomes(flow(sequence(note("a"), note("b")), note("c"))) == {"abc", "acb", "cab"}


def test_parallel_waits_overlap_in_virtual_time():
    bench = Bench(replying(flow(sequence(wait(1200), note("a")), sequence(wait(60), note("b")))))
    assert (bench.call(), bench.scheduler.now) == ("ba", 1200)


@pytest.mark.parametrize(
    ("alarm", "expected", "seconds"),
    [
        ("<until>'2026-01-01T01:00:30+01:00'</until>", "", 30),
        ("<until>'2001-01-01'</until>", "", 0),
        ("<for>'-PT5S'</for>", "", 0),
        ("<for>5</for>", "!invalidExpressionValue", 0),
        ("<until>'tomorrow'</until>", "!invalidExpressionValue", 0),
    ],
)
def test_a_wait_takes_a_duration_or_a_deadline(alarm, expected, seconds):
    bench = Bench(replying(f"<wait>{alarm}</wait>"))
    assert (bench.call(), bench.scheduler.now) == (expected, seconds)


def test_links_order_the_branches():
    body = flow(note("c", targets("y")), note("b", targets("x") + sources(y="")), note("a", sources(x="")), links="xy")
    assert outcomes(body) == {"abc"}


@pytest.mark.parametrize(("join", "expected"), [("", "ab"), ("$x and $y", "a"), ("not($y)", "ab")])
def test_a_join_condition_is_by_default_that_any_link_is_true(join, expected):
    body = flow(note("a", sources(x="true()", y="false()")), note("b", targets("x", "y", join=join)), links="xy")
    assert outcomes(body) == {expected}


def test_a_false_join_is_a_fault_unless_suppressed():
    assert run(flow(note("a", sources(x="1 = 2")), note("b", targets("x")), links="x", suppress="no")) == "!joinFailure"


def test_a_dead_path_is_eliminated_through_skipped_and_nested_activities():
    skipped = f'<sequence name="dead">{targets("x")}{note("b", sources(y=""))}</sequence>'
    body = flow(note("a", sources(x="false()")), skipped, note("c", targets("y", join="not($y)")), links="xy")
    bench = Bench(replying(body))
    assert bench.call() == "ac"
    assert [event.activity.name for event in bench.events if isinstance(event, ActivitySkipped)] == ["dead"]


@pytest.mark.parametrize(
    "never_runs",
    [
        f"<if><condition>false()</condition>{note('x', sources(y=''))}</if>",
        caught(sequence(throw(), note("x", sources(y=""))), "<empty/>"),
        caught("<empty/>", note("x", sources(y=""))),
        f'<pick><onMessage partnerLink="client" operation="notify" variable="next">{note("x", sources(y=""))}'
        "</onMessage><onAlarm><for>'PT1S'</for><empty/></onAlarm></pick>",
    ],
)
def test_a_link_whose_source_cannot_run_becomes_false(never_runs):
    assert outcomes(flow(never_runs, note("dead", targets("y", join="not($y)")), links="y")) == {"dead"}


def test_a_flow_in_a_loop_gets_fresh_links_each_round():
    body = flow(note("b", targets("x")), sequence(STEP, note("a", sources(x="$n = 2"))), links="x")
    assert outcomes(f"<while><condition>$n &lt; 3</condition>{body}</while>") == {"aaba"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "123"),
        ({"first": 3, "last": 2}, ""),
        ({"branches": 2}, "12"),
        ({"branches": 0}, ""),
        ({"branches": 4}, "!invalidBranchCondition"),
        ({"first": -1}, "!invalidExpressionValue"),
        ({"last": 2**32}, "!invalidExpressionValue"),
        ({"last": 1.5}, "!invalidExpressionValue"),
    ],
)
def test_a_serial_for_each_counts_until_its_completion_condition(options, expected):
    assert run(for_each(show("$i"), **options)) == expected


def test_writing_the_counter_does_not_change_the_rounds():
    assert run(for_each(sequence(assign("$i * 10", "$i"), show("$i")))) == "102030"


def test_a_parallel_for_each_terminates_the_branches_that_it_no_longer_needs():
    body = sequence("<wait><for>concat('PT', $i, 'S')</for></wait>", show("$i"))
    scope = f"<scope><terminationHandler>{note('t')}</terminationHandler>{body}</scope>"
    assert outcomes(for_each(scope, parallel="yes", branches=2)) == {"12t"}


@pytest.mark.parametrize(("needed", "expected"), [(1, "x2"), (3, "!completionConditionFailure")])
def test_only_successful_branches_count_when_asked(needed, expected):
    body = caught(sequence(f"<if><condition>$i = 1</condition>{throw()}</if>", show("$i")), note("x"))
    assert run(for_each(body, branches=needed, successful="yes")) == expected


@pytest.mark.parametrize(
    "endless", ["<while><condition>true()</condition><empty/></while>", for_each("<empty/>", 1, 4e9, "yes")]
)
def test_an_endless_process_ends_at_the_limit_with_its_line(endless):
    with pytest.raises(TooManyActivities, match=r"p\.bpel:\d+: .*limit of 500 .*TASSA_MAX_ACTIVITIES"):
        run(endless, engine=EmbeddedEngine(500))


def test_an_activity_that_we_do_not_run_is_an_error_only_when_reached():
    java = '<extensionActivity><x:exec xmlns:x="urn:vendor" name="java"/></extensionActivity>'
    body = caught(f"<if><condition>$in.p = 2</condition>{java}</if>", note("caught"))
    assert run(body, value=1) == ""
    with pytest.raises(ToolError, match="does not run the extension 'exec' of urn:vendor"):
        run(body, value=2)


def activities():
    leaves = st.sampled_from([note("a"), note("b"), STEP, wait(1), wait(2), throw(), ASK.format("")])
    return st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.lists(inner, min_size=2, max_size=3).map(lambda each: sequence(*each)),
            st.lists(inner, min_size=2, max_size=3).map(lambda each: flow(*each)),
            st.tuples(inner, inner).map(lambda pair: caught(*pair)),
            inner.map(lambda body: for_each(body, last=2, parallel="yes", branches=1)),
            st.tuples(inner, inner).map(
                lambda pair: f"<scope><terminationHandler>{pair[0]}</terminationHandler>{pair[1]}</scope>"
            ),
        ),
        max_leaves=12,
    )


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(activities(), st.integers(0, 2**32))
def test_one_seed_gives_one_trace_and_every_such_process_answers(body, seed):
    first, second = (Bench(replying(body), seed=seed) for _ in range(2))
    assert first.call() == second.call() is not None
    assert first.events == second.events
    assert first.session.state(1) in ("completed", "faulted")
