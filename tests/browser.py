"""A served dashboard, and Chromium to look at it. The benchmarks and screenshots use it too."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
IDLE = '[data-test-script-state="notRunning"]'
# Enough for a benchmark's million rows. The tests lower it.
TIMEOUT_MILLISECONDS = 120_000
# Each new window would spend a second on the popups of an address bar that nobody sees. The option
# replaces Playwright's own list, so the rest repeats its entries on input and background requests.
_DISABLED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PaintHolding,HttpsUpgrades,"
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,"
    "PreconnectToSearch"
)
_FIELDS = {
    "requested": BackMsg.RERUN_SCRIPT_FIELD_NUMBER,
    "started": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
    "finished": ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
}
_UNFINISHED = Path(__file__).with_name("unfinished.js").read_text("utf-8")
_WATCH = f"({_UNFINISHED})({json.dumps(_FIELDS)})"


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
        yield playwright.chromium.launch(
            executable_path=path, args=[f"--disable-features={_DISABLED_FEATURES}"]
        )


def new_tab(browser, size=(1366, 768), **options):
    """An empty tab, in which `settled` sees all that a page starts from its first moment."""
    page = browser.new_page(**options)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.set_default_timeout(TIMEOUT_MILLISECONDS)
    page.add_init_script(_WATCH)
    return page


def visit(browser, address, size=(1366, 768), **options):
    """A new visitor, by default on a projector's screen. In a browser's context, a new tab."""
    page = new_tab(browser, size, **options)
    page.goto(address)
    return settled(page)


def settled(page):
    """Wait until the server has answered all that was done, and the browser has drawn it."""
    page.evaluate(_WATCH)  # For a page that did not come from `new_tab`.
    try:
        page.wait_for_function("isSettled()")
    except PlaywrightTimeout as error:
        error.add_note(f"Still unfinished: {page.evaluate('unfinished()') or 'the page changes'}.")
        raise
    return page


def upload(page, path):
    field = page.locator('[data-testid="stSidebar"] input[type="file"]').element_handle()
    field.set_input_files(path)
    # The server replaces the uploader once it has the file.
    page.wait_for_function("field => !field.isConnected", arg=field)
    page.wait_for_url("**/*data=*")
    return settled(page)
