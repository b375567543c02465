"""A story for each departure of ODE's that the embedded engine can follow."""

import re

from tassa.dialects.ode.quirks import Quirk
from tests.engines.ode.stories import CALL, FAULTED, MY_ENDPOINT, ORDER, Story, alarmed, typed, when
from tests.engines.workbench import (
    ASK,
    BEGIN,
    START,
    TELL,
    XPATH_2,
    assign,
    caught,
    copy,
    correlations,
    literal,
    note,
    process,
    reply,
    replying,
    sequence,
    show,
    throw,
    wait,
)


def undoable(handler):
    return f"<scope><compensationHandler>{handler}</compensationHandler><empty/></scope>"


def counted(branches):
    bounds = "<startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>"
    condition = f"<completionCondition><branches>{branches}</branches></completionCondition>"
    return f'<forEach parallel="no" counterName="i">{bounds}{condition}<scope>{note("#")}</scope></forEach>'


def isolated(*body):
    return f'<scope isolated="yes">{sequence(*body)}</scope>'


def source(link):
    return f'<empty><sources><source linkName="{link}"/></sources></empty>'


def target(*links):
    """Notes `#` if all the links are true."""
    join = f"<joinCondition>{' and '.join(f'${each}' for each in links)}</joinCondition>"
    listed = "".join(f'<target linkName="{each}"/>' for each in links)
    return note("#", f"<targets>{join}{listed}</targets>")


def linked(*branches, suppress="yes"):
    body = "".join(branches)
    links = "".join(f'<link name="{each}"/>' for each in re.findall(r'<source linkName="(\w+)"', body))
    return replying(f'<flow suppressJoinFailure="{suppress}"><links>{links}</links>{body}</flow>')


UNDO = "<compensate/>"
ROUND = sequence(assign("$n + 1", "$n"), undoable(note("#")), f"<if><condition>$n = 2</condition>{throw()}</if>")
LATE_FAULT = sequence(wait(1), throw())
LINKED_WAIT = wait(60).replace("<wait>", '<wait><sources><source linkName="l"/></sources>')
LINKED_NOTE = note("#", '<targets><target linkName="l"/></targets>')
EVERY_TWO_SECONDS = "<repeatEvery>'PT2S'</repeatEvery>"
QUIRKS = {
    Quirk.OUTLASTING_ALARM_HANGS: Story(
        replying(alarmed("<for>'PT1S'</for>", sequence(wait(2), note("#")), wait(2))), "#", "never comes on ODE"
    ),
    Quirk.REPEATS_AFTER_HANDLER: Story(
        replying(alarmed(EVERY_TWO_SECONDS, sequence(note("#"), wait(2)), wait(5))), "##", "#"
    ),
    Quirk.DROPS_REPEATING_ALARM_FAULT: Story(
        replying(caught(alarmed(EVERY_TWO_SECONDS, sequence(note("#"), throw()), wait(3)), FAULTED)), "#fault", "#"
    ),
    Quirk.DROPS_COMPENSATION_FAULT: Story(
        replying(caught(caught(sequence(undoable(note("#")), wait(1), undoable(throw()), throw()), UNDO), note("%"))),
        "%",
        "#",
    ),
    Quirk.CATCHES_REPLACE_DEFAULT_HANDLER: Story(
        replying(
            caught(
                '<scope><faultHandlers><catch faultName="t:other"><empty/></catch></faultHandlers>'
                f"{sequence(undoable(note('#')), throw())}</scope>",
                sequence(note("%"), UNDO),
            )
        ),
        "#%",
        "%#",
    ),
    Quirk.TERMINATION_COMPENSATES_NOTHING: Story(
        replying(
            caught(
                f"<flow><scope>{sequence(undoable(note('#')), wait(60))}</scope>{LATE_FAULT}</flow>",
                sequence(UNDO, note("%")),
            )
        ),
        "#%",
        "%",
    ),
    Quirk.WHILE_FORGETS_EARLIER_ROUNDS: Story(
        replying(caught(f"<while><condition>true()</condition>{ROUND}</while>", UNDO)), "##", "#"
    ),
    Quirk.REFUSES_ALL_BRANCHES: Story(replying(counted(1), caught(counted(2), note("%"))), "###", "#%"),
    Quirk.NO_ISOLATION: Story(
        replying(f"<flow>{isolated(wait(3), note('#'))}{sequence(wait(1), isolated(note('%')))}</flow>"), "#%", "%#"
    ),
    Quirk.TERMINATED_ACTIVITY_SETS_LINKS: Story(
        replying(
            '<flow suppressJoinFailure="yes"><links><link name="l"/></links>'
            f"{caught(f'<flow>{LINKED_WAIT}{LATE_FAULT}</flow>', '<empty/>')}{LINKED_NOTE}</flow>"
        ),
        "",
        "#",
    ),
    Quirk.SEQUENCE_LOSES_LINKS: Story(
        linked(sequence(source("a")), sequence(wait(1), source("b"), "<empty/>"), target("a", "b")), "#", ""
    ),
    Quirk.IGNORES_ONE_WAY_FAILURE: Story(replying(caught(TELL, FAULTED)), "fault", "", f"template: cut, {CALL}"),
    Quirk.NAME_FAULT: Story(
        replying(caught(ASK.format(""), note("other"), f'<catch faultName="t:no">{note("no")}</catch>')),
        "other",
        "no",
        "mocks: {supplier.ask: [{fault: {name: odd, detail: \"<problem xmlns='urn:t'>x</problem>\"}}]}, " + CALL,
    ),
    Quirk.NO_VALIDATION: Story(
        replying(ORDER, assign("'x'", "$order/t:id"), caught('<validate variables="order"/>', FAULTED)), "fault", ""
    ),
    Quirk.NO_INITIAL_VALUES: Story(
        replying(caught(show("$v"), FAULTED), variables=typed("v", "string", "<from>'set'</from>")), "set", "fault"
    ),
    Quirk.NO_EXIT_ON_FAULT: Story(
        replying(caught(show("$answer.p"), FAULTED), attributes='exitOnStandardFault="yes"'), "exited", "fault"
    ),
    Quirk.NO_MISSING_REPLY: Story(process(sequence(START.format(""), BEGIN)), "missingReply", "no reply can ever"),
    Quirk.NO_CORRELATION_CHECK: Story(
        replying(
            assign("'2'", "$out.p"),
            caught(
                f'<reply partnerLink="client" operation="run" variable="out">{correlations(a="no")}</reply>',
                reply(value="'fault'"),
            ),
            "<exit/>",
            start=correlations(a="yes"),
        ),
        "fault",
        "2",
    ),
    Quirk.NO_CREATED_PATHS: Story(
        replying(caught(assign("1", "$order/t:id"), FAULTED)), "", "fault", dialect="openesb"
    ),
    Quirk.IGNORES_MISSING_TARGET: Story(
        replying(
            ORDER, caught(assign("1", "$order/t:item", 'ignoreMissingFromData="yes"'), FAULTED), attributes=XPATH_2
        ),
        "fault",
    ),
    Quirk.FAILED_SOURCE_IS_SELECTION_FAILURE: Story(
        replying(
            caught(
                assign("xsd:date($in.p)", "$log"),
                FAULTED,
                f'<catch faultName="bpel:selectionFailure">{note("none")}</catch>',
            ),
            attributes=XPATH_2,
        ),
        "fault",
        "none",
    ),
    Quirk.PARTIAL_ASSIGN: Story(
        replying(caught(f"<assign>{copy('1', '$log')}{copy('$in.p/t:none', '$n')}</assign>", "<empty/>")), "", "1"
    ),
    Quirk.EMPTY_PARTS: Story(
        replying(
            assign("1", "$pair.b"),
            caught(show("$pair.a"), FAULTED),
            variables='<variable name="pair" messageType="t:Pair"/>',
        ),
        "fault",
        "",
    ),
    Quirk.KEPT_ATTRIBUTES: Story(
        replying(ORDER, assign(literal("<t:order><t:id>1</t:id></t:order>"), "$order"), show("$order/@state")),
        "",
        "new",
    ),
    Quirk.EMPTY_HEADER: Story(
        replying(caught(assign('<from variable="in" header="h"/>', "$log"), FAULTED)), "fault", ""
    ),
    Quirk.BARE_ADDRESS: Story(replying(assign(MY_ENDPOINT, "$next.p"), show("count($next.p/*)")), "1", "0"),
    Quirk.READ_ENDPOINT: Story(
        replying(
            assign("'http://127.0.0.1:9/x'", "$next.p"),
            assign("$next.p", '<to partnerLink="supplier"/>'),
            ASK.format(""),
        ),
        "",
        "supplier.ask failed",
        f"mocks: {{supplier.ask: [{{reply: x}}]}}, {CALL}",
    ),
    Quirk.NO_VARIABLE_PREDICATES: Story(replying(ORDER, when("$order[t:id = 2]")), "no", "yes"),
    Quirk.JAVA_VALUES: Story(
        replying(
            assign("1 div 8000", "$log"),
            assign("'1'", "$b"),
            assign("'1.50'", "$d"),
            show("' ', $b, ' ', $d"),
            variables=typed("b", "boolean") + typed("d", "decimal"),
        ),
        "0.000125 true 1.50",
        "1.25E-4 false 1.5",
    ),
    Quirk.TYPED_XPATH_2: Story(replying(show("0.1 + 0.2"), attributes=XPATH_2), "0.30000000000000004", "0.3"),
    Quirk.TEXT_COMPARISON: Story(
        replying(ORDER, when("$order/t:id &lt; $order/t:total"), attributes=XPATH_2), "yes", "no"
    ),
}
