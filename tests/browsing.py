"""A page in the system's Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.services import require

PATIENCE_MS = 120_000


@contextmanager
def browsing(url=None):
    """A script error, or anything that the content security policy blocks, fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "install Chromium: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    complaints = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(base_url=url)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        yield page
    assert complaints == []
