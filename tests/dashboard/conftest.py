from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from costmodel._drivers.chromium import QUIET_FLAGS, find_browser
from tests.dashboard.visiting import PATIENCE_MS


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        page.hosts = set()

        def seen(request):
            if not request.url.startswith(("data:", "blob:")):
                page.hosts.add(urlsplit(request.url).hostname)

        page.on("request", seen)
        page.on("websocket", seen)
        yield page
        browser.close()
