from playwright.sync_api import expect

from tests.browsing import browsing
from tests.reports.html.test_page import report_of
from tests.reports.processes import every_structure

TESTS = "tests: {deep: {steps: [{call: Shop.place, with: {item: tea, count: 1}}]}}"


def test_at_170_activities_the_failing_one_is_in_view_and_any_other_is_found_by_name(tmp_path):
    parts = [every_structure(number) for number in range(9)]
    parts.insert(6, '<throw name="culprit" faultName="t:broken"/>')
    report_of(tmp_path, TESTS, "".join(parts))

    with browsing() as page:
        page.goto((tmp_path / "report.html").as_uri())
        diagram = page.locator("#case-0 .viewport")
        diagram.scroll_into_view_if_needed()
        failed, last = diagram.locator(".card.failed .name"), diagram.locator(".card .name", has_text="answer")
        expect(failed).to_have_text("culprit")
        expect(failed).to_be_in_viewport()
        expect(last).not_to_be_in_viewport()
        height = failed.bounding_box()["height"]
        assert height >= 9

        diagram.get_by_label("Go to an activity").select_option(last.locator("..").get_attribute("data-activity"))
        expect(last).to_be_in_viewport()

        diagram.get_by_role("button", name="Zoom in").press("Enter")
        assert last.bounding_box()["height"] > height
