"""Each defect is planted in a sound process. `explore` must find it with no test to start from."""

import pytest

from tests.quality.tools import explore, run, saved
from tests.quality.trips import CHARGE, CHARGED, REFUSE, SAME_TRIP, booking, checked, copy, planted, reserve, undo, when

RETRYING = f"""{copy("Begin", "false()", "$flag")}<while name="Retry"><condition>not($flag)</condition>
  <scope><faultHandlers><catchAll><empty/></catchAll></faultHandlers>
    <sequence>{reserve("Hotel")}{copy("Stop", "true()", "$flag")}</sequence></scope></while>"""
FALLING_BACK = f"""<scope><faultHandlers><catch faultName="t:full"><sequence>
  <invoke name="Waitlist" partnerLink="bank" operation="charge" inputVariable="trip"><catchAll><exit name="GiveUp"/></catchAll></invoke>
  <rethrow/></sequence></catch></faultHandlers>{reserve("Hotel")}</scope>"""
COUNTING = copy("Less", "$n - 2", "$n")
AMENDED = f'<receive name="AwaitAmendment" partnerLink="client" operation="amend" variable="news">{SAME_TRIP}</receive>'
BETWEEN = copy("Divide", "$trip.p/t:nights[. > 14]", "$n")
LISTING = f"""<forEach name="EachBag" counterName="i" parallel="yes"><startCounterValue>1</startCounterValue>
  <finalCounterValue>count($trip.p/t:bag)</finalCounterValue>
  <scope>{copy("List", "concat($bill.p/t:remark, $trip.p/t:bag[number($i)])", "$bill.p/t:remark")}</scope></forEach>"""

DEFECTS = {
    "only the declared fault is caught": (
        {"handlers": f'<catch faultName="t:full"><sequence>{REFUSE}<compensate/></sequence></catch>'},
        ("uncaught_fault", "ReserveHotel"),
    ),
    "a call after the reply has no handler": (
        {"afterwards": CHARGE.replace("Charge", "Report")},
        ("uncaught_fault", "Report"),
    ),
    "an optional field is taken for granted": (
        {"afterwards": copy("Greet", "$trip.p/t:guest", "$bill.p/t:remark")},
        ("uncaught_fault", "Greet"),
    ),
    "the handler forgets to reply": ({"handlers": "<catchAll><compensate/></catchAll>"}, ("no_reply", "TakeTrip")),
    "the handler exits": (
        {"handlers": "<catchAll><sequence><compensate/><exit/></sequence></catchAll>"},
        ("no_reply", "TakeTrip"),
    ),
    "a second fault, in a handler, ends the process": (
        {"hotel": booking("Hotel", call=FALLING_BACK)},
        ("no_reply", "TakeTrip"),
    ),
    "the callback has no deadline": ({"payment": CHARGE + CHARGED}, ("hang", "AwaitPayment")),
    "a loop that calls nobody misses its end": (
        {"afterwards": copy("Odd", "1", "$n") + f'<while name="Down"><condition>$n != 0</condition>{COUNTING}</while>'},
        ("hang", "Down"),
    ),
    "a reply is held back for a message that may never come": (
        {"total": when("IsLong", "$trip.p/t:nights > 20", AMENDED)},
        ("hang", "AwaitAmendment"),
    ),
    "a value falls between two branches": (
        {"afterwards": when("IsShort", "14 > $trip.p/t:nights", "<empty/>", BETWEEN)},
        ("uncaught_fault", "Divide"),
    ),
    "a callback's data is trusted": (
        {"total": copy("Total", "$news.p/t:nights", "$bill.p/t:total")},
        ("corrupt_data_accepted", "AwaitPayment"),
    ),
    "parallel rounds build one text": ({"total": LISTING}, ("order_dependent", "EachBag")),
    "a call is retried for ever": ({"hotel": booking("Hotel", call=RETRYING)}, ("hang", "Retry")),
    "the input is not validated": ({"validation": ""}, ("invalid_input_accepted", "TakeTrip")),
    "only one end of a range is checked": (
        {"validation": when("IsTooLong", "not(30 >= $trip.p/t:nights)", '<throw faultName="t:bad"/>')},
        ("invalid_input_accepted", "TakeTrip"),
    ),
    "a partner's price is trusted": (
        {"hotel": booking("Hotel", check=""), "total": copy("Total", "$HotelOffer.p/t:price", "$bill.p/t:total")},
        ("corrupt_data_accepted", "ReserveHotel"),
    ),
    "a total can be a fraction": (
        {"total": copy("Total", "100 div $trip.p/t:nights", "$bill.p/t:total")},
        ("reply_breaks_schema", "Confirm"),
    ),
    "the handler does not compensate": (
        {"handlers": f"<catchAll><sequence>{REFUSE}</sequence></catchAll>"},
        ("uncompensated", "BookHotel"),
    ),
    "only one scope is compensated": (
        {"handlers": f'<catchAll><sequence>{REFUSE}<compensateScope target="BookHotel"/></sequence></catchAll>'},
        ("uncompensated", "BookFlight"),
    ),
    "a scope has no compensation handler": (
        {"flight": booking("Flight", handler="")},
        ("uncompensated", "ReserveFlight"),
    ),
    "two branches write the same field": (
        {
            who.lower(): booking(who, then=copy(f"Note{who}", f"'{who}'", "$bill.p/t:remark"))
            for who in ("Hotel", "Flight")
        },
        ("order_dependent", "BookBoth"),
    ),
    "two branches lose an update": (
        {
            "total": "",
            **{
                who.lower(): booking(
                    who,
                    then=copy(f"Read{who}", "$bill.p/t:total", "$n") + copy(f"Add{who}", "$n + 1", "$bill.p/t:total"),
                )
                for who in ("Hotel", "Flight")
            },
        },
        ("order_dependent", "BookBoth"),
    ),
    "a branch changes what the other sends": (
        {
            "hotel": booking(
                "Hotel", check=checked("Hotel"), call=copy("Cut", "1", "$trip.p/t:nights") + reserve("Hotel")
            )
        },
        ("order_dependent", "BookBoth"),
    ),
}


@pytest.mark.parametrize("seed", [0, 1])
def test_the_sound_process_has_no_finding(seed):
    result = explore(planted(), seed=seed)

    assert result.findings == ()
    assert {cell.call for cell in result.matrix} >= {"ReserveHotel", "ReserveFlight", "Charge", "CancelHotel"}


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_planted_defect_is_found_and_its_test_fails_again(defect):
    changes, wanted = DEFECTS[defect]
    files = planted(**changes)

    result = explore(files)

    assert wanted in {(each.kind, each.activity) for each in result.findings}
    verdicts = {case.name: case.verdict for case in run(saved(files, result), seed=9).cases}
    assert verdicts == {each.test: "fail" for each in result.findings}


@pytest.mark.parametrize(
    "defect",
    [
        "only the declared fault is caught",
        "the handler forgets to reply",
        "the callback has no deadline",
        "the input is not validated",
        "the handler does not compensate",
    ],
)
def test_the_saved_tests_pass_once_the_defect_is_mended(defect):
    result = explore(planted(**DEFECTS[defect][0]))

    cases = run(saved(planted(), result)).cases

    assert [(case.name, case.reason) for case in cases if case.verdict != "pass"] == []


def test_the_saved_test_of_work_that_nothing_undoes_passes_once_its_invoke_has_a_handler():
    result = explore(planted(flight=booking("Flight", handler="")))
    undone = reserve("Flight").replace("/>", f">{undo('Flight')}</invoke>")

    ran = run(saved(planted(flight=booking("Flight", call=undone, handler="")), result))

    assert [(case.name, case.verdict) for case in ran.cases] == [("uncompensated-ReserveFlight", "pass")]


def test_a_defect_that_needs_two_faults_names_both_and_shows_in_the_matrix():
    result = explore(planted(hotel=booking("Hotel", call=FALLING_BACK)))

    [finding] = [each for each in result.findings if each.kind == "no_reply"]
    pairs = {cell.call: cell.kinds for cell in result.matrix if cell.fault == "with a second fault"}
    assert "no_reply" in pairs["ReserveHotel"]
    assert pairs["Charge"] == ()
    assert finding.fault == "the fault full at ReserveHotel, and an interruption at Waitlist"
