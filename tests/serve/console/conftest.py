import shutil

import pytest

from tests.serve.console.scenes import MANDATE, opened
from tests.store.cluster import missing


@pytest.fixture
def desk(make_desk):
    return opened(make_desk(MANDATE, phone="guardian"))


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or missing("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A phone's. Any script error, refused resource or request to another host fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 390, "height": 844}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []
