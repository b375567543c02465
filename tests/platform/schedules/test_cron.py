from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import ValidationError

from tassa_platform.schedules.cron import next_after, validate_cron, validate_zone

SOFIA = "Europe/Sofia"  # in 2026, 03:00 becomes 04:00 on 29 March, and 04:00 becomes 03:00 on 25 October


def times(expression, start, count):
    moment, found = datetime.fromisoformat(start), []
    for _ in range(count):
        moment = next_after(expression, SOFIA, moment)
        found.append(f"{moment.astimezone(ZoneInfo(SOFIA)):%d %H:%M%z}")
    return found


def test_a_time_that_the_clocks_repeat_comes_due_once():
    assert times("30 3 * * *", "2026-10-24T12:00Z", 2) == ["25 03:30+0300", "26 03:30+0200"]


def test_nor_does_it_come_again_when_asked_within_the_repeated_hour():
    assert times("30 3 * * *", "2026-10-25T03:10+02:00", 1) == ["26 03:30+0200"]


def test_a_time_that_the_clocks_skip_comes_due_as_they_jump():
    assert times("30 3 * * *", "2026-03-28T12:00Z", 2) == ["29 04:00+0300", "30 03:30+0300"]


def test_an_hourly_schedule_keeps_its_pace_through_both_changes():
    assert times("30 * * * *", "2026-10-25T03:00+03:00", 3) == ["25 03:30+0300", "25 03:30+0200", "25 04:30+0200"]
    assert times("30 * * * *", "2026-03-29T02:00+02:00", 2) == ["29 02:30+0200", "29 04:30+0300"]


@pytest.mark.parametrize(
    "typed", ["0 0 * * *", "@daily", " @Daily ", "0  0 * * SUN-SAT", "0\u00a00 * * *", "00 00 * * *"]
)
def test_ways_to_type_midnight(typed):
    validate_cron(typed)
    assert times(typed, "2026-06-01T12:00Z", 1) == ["02 00:00+0300"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("* * * * * *", "found 6"),
        ("nightly", "found 1"),
        ("61 * * * *", "Bad minute"),
        ("*/0 * * * *", "Bad minute"),
        ("0 0 30 2 *", "Bad day-of-month"),
        ("² * * * *", "as in"),
    ],
)
def test_a_wrong_expression_names_its_fault(typed, message):
    with pytest.raises(ValidationError, match=message):
        validate_cron(typed)


def test_a_wrong_zone_gets_the_nearest_right_one():
    with pytest.raises(ValidationError, match="did you mean 'Europe/Sofia'"):
        validate_zone("europe/sophia")
