"""The wheel, installed outside the checkout and served."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tests.browser
from tests.browser import BROWSERS, chromium, served
from tests.conftest import required

tests.browser.TIMEOUT_MILLISECONDS = 45_000
expect.set_options(timeout=tests.browser.TIMEOUT_MILLISECONDS)
LOG_TEMPORARY_FILES = """
import pathlib, tempfile
make, log = tempfile.TemporaryFile, pathlib.Path(__file__).with_name("temporary-files")
tempfile.TemporaryFile = lambda *args, **options: log.touch() or make(*args, **options)
"""


@pytest.fixture(scope="session")
def launched():
    required(*BROWSERS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(launched):
    yield launched
    for context in launched.contexts:
        context.close()


@pytest.fixture(scope="session")
def site(launched, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        site,
        Path(__file__).parents[2],
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    (site / "sitecustomize.py").write_text(LOG_TEMPORARY_FILES)
    return site


@pytest.fixture(scope="session")
def address(site, tmp_path_factory):
    command, elsewhere = [site / "bin" / "pca-lens"], tmp_path_factory.mktemp("elsewhere")
    with served(command, elsewhere, PYTHONPATH=str(site)) as (address, _):
        yield address
