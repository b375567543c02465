import pytest

from tests.analysis.shop import SERVICES, files, found, story

OPEN, ADD, PAY, LOOK = (f"{{call: shop.{name}, with: {{count: 1}}}}" for name in ("open", "add", "pay", "look"))
SHIP = "{await: depot.ship}"
FIRST = SERVICES.count("\n") + 1


@pytest.mark.parametrize(
    ("steps", "forbidden"),
    [
        ([OPEN, ADD, ADD, LOOK, PAY, OPEN], None),
        ([LOOK, ADD], "the state Closed of shop forbids shop.add here: it allows shop.open"),
        ([OPEN, PAY, PAY], "the state Closed of shop forbids shop.pay"),
        ([ADD.replace("}}", "}, expect_fault: any}"), OPEN], None),
        ([f"{{parallel: [[{ADD}], [{OPEN}]]}}"], None),
        ([OPEN, f"{{parallel: [[{PAY}], [{PAY}]]}}"], "forbids shop.pay"),
        ([OPEN, f"{{if: open.paid, then: [{PAY}], else: [{OPEN}]}}"], "the state Open of shop forbids shop.open"),
    ],
)
def test_a_story_follows_the_state_machine(steps, forbidden):
    messages = [problem.message for _, _, problem in found(story(", ".join(steps)))]
    assert len(messages) == bool(forbidden)
    assert all(forbidden in each for each in messages)


def test_a_sub_test_is_judged_where_it_is_run():
    tests = f"tests:\n  Pay: {{abstract: true, steps: [{PAY}]}}\n  T: {{steps: [{OPEN}, {{run: Pay}}%s]}}\n"
    assert not found(tests % "")
    assert [line for _, line, _ in found(tests % ", {run: Pay}")] == [FIRST + 1]


def test_the_tests_of_a_shared_set_go_on_from_each_other():
    tests = f"tests:\n  A: {{steps: [{OPEN}]}}\n  B: {{steps: [{PAY}]}}\nsets:\n  s: {{tests: [A, B], shared: %s}}\n"
    assert not found(tests % "true")
    assert found(tests % "false")


@pytest.mark.parametrize(
    ("steps", "allowed"),
    [
        ([OPEN, ADD, ADD, PAY, SHIP], True),
        ([OPEN, SHIP, PAY, OPEN], True),
        ([OPEN, ADD], True),
        ([SHIP], False),
        ([OPEN, SHIP, ADD], False),
        ([OPEN, PAY, OPEN], False),
    ],
)
def test_a_story_follows_the_global_process(steps, allowed):
    process = "process: [shop.open, {repeat: shop.add}, {parallel: [shop.pay, depot.ship]}]\n"
    messages = [problem.message for _, _, problem in found(process + story(", ".join(steps)))]
    assert len(messages) == (not allowed)
    assert all("the global process forbids" in each for each in messages)


@pytest.mark.parametrize(
    ("yaml", "rule", "said"),
    [
        (story("{call: shop.opn}"), "project", "did you mean 'open'?"),
        (story("{call: shop.open, with: {cont: 1}}"), "project", "count"),
        ("process: [shop.opn]\n", "project", "did you mean 'open'?"),
        ("process: [{sometimes: shop.open}]\n", "project", "unknown key 'sometimes'"),
        (story("{call: shop.open, with: {count: many}}"), "wrong-type", "'count' does not take 'many'"),
        (
            story("{call: shop.open, with: {count: 1}, expect: {paid: maybe}}"),
            "wrong-type",
            "'paid' does not take 'maybe'",
        ),
        (story(f"{OPEN}, {{assert: open.cont == 1}}"), "unknown-field", "open.cont cannot be read"),
    ],
)
def test_inconsistency_is_an_error_at_its_line(yaml, rule, said):
    [(path, line, problem)] = found(yaml)
    assert (path, line, problem.rule) == ("tassa.yaml", FIRST + yaml.count("\n") - 1, rule)
    assert said in problem.message


def test_a_wrong_value_may_be_sent_to_be_refused():
    assert not found(story("{call: shop.open, with: {count: many}, expect_fault: any}"))


def test_a_wrong_cell_is_shown_in_its_table():
    yaml = 'tests:\n  T:\n    data: rows.csv\n    steps: [{call: shop.open, with: {count: "${row.n}"}}]\n'
    assert [each[:2] for each in found(yaml, **{"rows.csv": "n\n1\nlots\n3\n"})] == [("rows.csv", 3)]
    assert "'n'" in found(yaml, **{"rows.csv": "m\n1\n"})[0][2].message


def test_gaps_are_warnings():
    yaml = f'requirements: {{"1": All, "1.1": Opens, "1.2": Pays}}\ntests:\n  T: {{covers: ["1.1"], steps: [{OPEN}, {ADD}, {SHIP}]}}\n'
    gaps = [problem for _, _, problem in found(yaml, "untested-requirement", "untested-operation")]
    assert {each.severity for each in gaps} == {"warning"}
    assert [each.message.partition(";")[0] for each in gaps] == [
        "no test calls or awaits shop.pay",
        "no test calls or awaits shop.look",
        "no test covers the requirement 1.2 (Pays)",
    ]


def test_a_state_machine_is_checked_itself():
    def with_states(old, new):
        return {"tassa.yaml": files("")["tassa.yaml"].decode().replace(old, new)}

    assert "did you mean 'Closed'?" in found("", **with_states("pay: Closed", "pay: Closd"))[0][2].message
    assert found("", "unreachable-state", **with_states("open: Open", "open: Closed"))
