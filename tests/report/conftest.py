import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Open a page, and check that it drew every chart with no error, request, dialog or sideways scroll."""

    def open_page(path, width=1100):
        page, faults = browser.new_page(viewport={"width": width, "height": 900}), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
        page.on(
            "request", lambda request: request.url.startswith(("data:", path.as_uri())) or faults.append(request.url)
        )
        page.goto(path.as_uri())
        page.wait_for_function("[...document.querySelectorAll('.chart')].every(chart => chart.querySelector('svg'))")
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return open_page
