"""A served dashboard, and Chromium to look at it. The benchmarks and screenshots use it too."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
IDLE = '[data-test-script-state="notRunning"]'
# The browser loads the code for charts and tables late, and shows a skeleton until then.
DRAWN = """() => !document.querySelector(
    '[data-testid="stSkeleton"], [data-testid="stVegaLiteChart"]:not(:has(svg, canvas))'
)"""


@contextmanager
def served(command, folder, port_flag="--port", port=0, **environment):
    """Yields the address and the process."""
    if not port:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
    settings = {
        "STREAMLIT_SERVER_ADDRESS": "127.0.0.1",
        "STREAMLIT_SERVER_HEADLESS": "true",
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
        "STREAMLIT_LOGGER_LEVEL": "warning",
    }
    process = subprocess.Popen(
        [*map(str, command), port_flag, str(port)],
        cwd=folder,
        env=os.environ | settings | environment,
        stdout=subprocess.DEVNULL,
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        assert process.poll() is None, "The server did not start."
        yield f"http://127.0.0.1:{port}/", process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def visit(browser, address, size=(1366, 768), **options):
    """A new visitor, by default on a projector's screen. In a browser's context, a new tab."""
    page = browser.new_page(**options)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.set_default_timeout(120_000)
    page.goto(address)
    page.wait_for_selector('[data-testid="stElementContainer"]')
    return settled(page)


def settled(page):
    page.wait_for_timeout(400)
    page.wait_for_selector(IDLE)
    page.wait_for_function(DRAWN)
    page.wait_for_timeout(400)
    return page


def upload(page, path):
    page.locator('[data-testid="stSidebar"] input[type="file"]').set_input_files(path)
    page.wait_for_url("**/*data=*")
    return settled(page)
