import shutil

import pytest

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.mark.parametrize("result", ["penguins", "comparison", "reproduction"])
def test_a_report_is_whole_offline_and_fits_a_phone(browser, request, result):
    address = (request.getfixturevalue(result) / "report.html").as_uri()
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda made: requests.append(made.url))
    page.goto(address)

    assert messages == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 2
    assert all(widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
