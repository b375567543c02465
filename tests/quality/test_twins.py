"""A defect beside its repair, which must not be mistaken for one."""

import pytest

from tests.quality.tools import explore, run, saved
from tests.quality.trips import CONFIRM, copy, files, process, reserve, when

VALID = '<validate variables="trip"/>'
PRICE = copy("Total", "$HotelOffer.p/t:price", "$bill.p/t:total")
CANCEL = '<invoke partnerLink="Hotel" operation="cancel" inputVariable="trip"><catchAll><empty/></catchAll></invoke>'
TELL = '<invoke name="Tell" partnerLink="client" operation="charge" inputVariable="trip"/>'


def guarded(body, handler=CONFIRM):
    return process(
        f"<scope><faultHandlers><catchAll>{handler}</catchAll></faultHandlers><sequence>{body}</sequence></scope>",
        correlated=False,
    )


def asynchronous(body):
    """Its client starts it with `charged`, and is called back with `charge`."""
    bpel = guarded(VALID + body, handler="<exit/>").replace(CONFIRM, "")
    bpel = bpel.replace('"t:Client" myRole="agency"', '"t:Banking" myRole="payee" partnerRole="bank"')
    return bpel.replace('operation="book"', 'operation="charged"')


def priced(use, handler=CONFIRM):
    return guarded(VALID + reserve("Hotel") + use + CONFIRM, handler)


def offering(condition, check=""):
    """Too long a stay is turned down in a normal reply, whose words do not say so."""
    yes, no = (copy(each, f"'{each}'", "$bill.p/t:remark") for each in ("booked", "waitlisted"))
    return guarded(check + when("Fits", condition, yes, no) + CONFIRM)


TWINS = {
    "the answer is validated": (
        priced(PRICE),
        priced(f'<validate variables="HotelOffer"/>{PRICE}', f"<sequence>{CANCEL}{CONFIRM}</sequence>"),
        ("corrupt_data_accepted", "ReserveHotel"),
    ),
    "a price out of range gives way to a default": (
        priced(when("IsDear", "$HotelOffer.p/t:price > 90", "<empty/>") + PRICE),
        priced(when("IsSane", "$HotelOffer.p/t:price > 50 and 90 > $HotelOffer.p/t:price", PRICE)),
        ("corrupt_data_accepted", "ReserveHotel"),
    ),
    "an asynchronous reply is valid": (
        asynchronous(copy("Extend", "31", "$trip.p/t:nights") + TELL),
        asynchronous(copy("Extend", "30", "$trip.p/t:nights") + TELL),
        ("reply_breaks_schema", "Tell"),
    ),
    "every path calls the client back": (
        asynchronous(when("IsShort", "20 > $trip.p/t:nights", TELL)),
        asynchronous(when("IsShort", "20 > $trip.p/t:nights", TELL, TELL)),
        ("no_reply", "TakeTrip"),
    ),
}


def found(result):
    return {(each.kind, each.activity): each for each in result.findings}


@pytest.mark.parametrize("repair", TWINS)
def test_a_defect_is_found_and_its_repair_is_not(repair):
    broken, mended, wanted = TWINS[repair]

    result = explore(files(broken))

    assert wanted in found(result)
    assert {case.verdict for case in run(saved(files(broken), result), seed=4).cases} == {"fail"}
    assert found(explore(files(mended))) == {}


@pytest.mark.parametrize(("condition", "is_accepted"), [("", True), ("$trip.p/t:nights >= 1 and", False)])
def test_input_that_a_comparison_turns_down_is_not_accepted(condition, is_accepted):
    result = explore(files(offering(f"{condition} 14 >= $trip.p/t:nights")))

    causes = [cause for each in result.findings for cause in each.faults]
    assert ("invalid input: nights is 0 (below the minimum)" in causes) is is_accepted


def test_where_no_fault_is_declared_a_repair_may_refuse_in_its_reply():
    def project(check):
        whole = files(offering("14 >= $trip.p/t:nights", check))
        return whole | {"trip.wsdl": whole["trip.wsdl"].replace(b'<fault name="refused" message="t:Why"/>', b"")}

    result = explore(project(""))

    verdicts = [run(saved(project(each), result)).cases[0].verdict for each in ("", VALID)]
    assert verdicts == ["fail", "pass"]
