from decimal import Decimal

import pytest
from lxml import html

from tassa.reports.html import charts, shell, text


def parsed(markup):
    return html.fromstring(str(markup))


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("<a><b x='1'>1 &lt; 2</b><c/></a>", "<a>\n  <b x='1'>1 &lt; 2</b>\n  <c/>\n</a>"),
        ("<a>\n\t<b> </b>\n</a>", "<a>\n  <b> </b>\n</a>"),
        ("<a><![CDATA[<b></b>]]></a>", "<a><![CDATA[<b></b>]]></a>"),
        ("<a><b<</a", "<a><b<</a"),
        ('{"a": "<b>"}', '{"a": "<b>"}'),
    ],
)
def test_a_message_is_indented_and_loses_nothing_even_if_it_is_broken(message, shown):
    assert parsed(text.message(message)).text_content() == shown


def test_a_huge_message_is_cut_and_says_so():
    assert "and 970,000 more characters" in text.message("<" * 1_000_000)


def test_a_share_is_100_only_if_nothing_is_missing():
    assert [text.share(999, 1000), text.share(7, 7), text.share(0, 0)] == ["99%", "100%", "n/a"]


@pytest.mark.parametrize(
    ("ms", "shown"), [(0, "0 ms"), (1.26, "1.3 ms"), (250, "250 ms"), (1500, "1.5 s"), (1_200_000, "20 min")]
)
def test_a_time_has_the_unit_that_suits_it(ms, shown):
    assert text.duration(ms) == shown


def test_bars_stack_in_proportion():
    chart = parsed(charts.bars(["<a>", "b"], {"pass": [3, None], "fail": [1, Decimal(2)]}, title="t"))
    passed, on_top, alone = ({key: float(bar.get(key)) for key in ("y", "height")} for bar in chart.iter("rect"))

    assert passed["height"] == pytest.approx(3 * on_top["height"], abs=0.2)
    assert alone["height"] == pytest.approx(2 * on_top["height"], abs=0.2)
    assert on_top["y"] + on_top["height"] == pytest.approx(passed["y"], abs=0.2)
    assert "<a>" in chart.xpath("//text/text()")


def test_a_line_breaks_where_there_is_no_value_and_an_empty_chart_has_axes():
    chart = parsed(charts.lines("abcd", {"ms": [1, 2, None, 4]}, title="t"))
    assert chart.xpath("//line[contains(@class, 'trend')]/@x2") == [chart.xpath("//circle/@cx")[1]]
    assert parsed(charts.lines([], {}, title="t")).xpath("//line")


def test_a_tiny_cost_is_written_without_an_exponent():
    chart = parsed(charts.bars(["a"], {"cost": [Decimal("0.00005")]}, title="t"))
    assert chart.xpath("//text[@class='value']/text()") == ["0", "0.00002", "0.00004", "0.00006"]


def test_the_blocks_of_a_report_keep_text_as_text():
    bad = "<script>alert(1)</script>"
    blocks = (
        shell.figures({bad: bad}),
        shell.panel(bad, bad, shell.table([bad], [[bad, shell.pill(bad)]]), text.diff(bad)),
    )

    page = parsed(shell.document(bad, *blocks, subtitle=bad))

    assert not page.xpath("//body//script")
    assert page.body.text_content().count(bad) == 10
