"""The server's settings, however it is started, and the file that the command writes."""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from dashboard import cli
from dashboard.export import report
from tests.browser import served, upload, visit
from tests.reading.packed_workbooks import ods

# Streamlit resolves its settings as usual, and they are printed where it would start a server.
WITHOUT_A_SERVER = """
import json, sys
from streamlit import config
from streamlit.web import bootstrap, cli

def show(*args, **options):
    print(json.dumps({key: config.get_option(key) for key in sys.stdin.read().split()}))

bootstrap.run = bootstrap.run_asgi_app = show
if sys.argv[1:]:
    cli.main(sys.argv[1:])
else:
    from dashboard.cli import main
    main([])
"""
SETTINGS = {
    "server.address": "127.0.0.1",
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.disableDataExport": True,
    "runner.fastReruns": False,
    "server.allowedHosts": [],
}


@pytest.mark.parametrize(
    "arguments", [[], ["run", str(cli.HERE / "app.py")]], ids=["pca-lens", "streamlit run"]
)
def test_every_way_of_starting_is_private_from_any_folder(arguments, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text('[client]\nshowErrorDetails = "full"\n')
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STREAMLIT_")}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_SERVER, *arguments],
        input=" ".join(SETTINGS),
        cwd=tmp_path,
        env=environment | {"HOME": str(tmp_path), "PYTHONPATH": str(cli.HERE.parent)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == SETTINGS


def opens_a_session(port, name):
    """Ask the test's own server for its WebSocket, as a browser does that knows it by `name`."""
    headers = {
        "Host": f"{name}:{port}",
        "Origin": f"http://{name}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return {101: True, 403: False}[connection.getresponse().status]


def test_a_file_on_loopback_is_served_only_under_loopback_names_and_allowed_ones(tmp_path):
    (tmp_path / "table.csv").write_text("a,b,c\n1,2,4\n2,1,7\n4,5,1\n3,9,2\n")
    command = [sys.executable, "-c", "from dashboard.cli import main; main()", "table.csv"]
    command += ["--allow-host", "proxy.test", "--allow-host", "*.lab.test"]
    allowed = ["localhost", "127.0.0.1", "[::1]", "proxy.test", "pca.lab.test"]
    others = ["other.test", "localhost.other.test", "pca.proxy.test"]
    with served(command, tmp_path, PYTHONPATH=str(cli.HERE.parent)) as (address, _):
        port = urlsplit(address).port
        assert [name for name in allowed + others if opens_a_session(port, name)] == allowed


@pytest.mark.parametrize(
    ("arguments", "limited"),
    [
        ("table.csv --host localhost", True),
        ("table.csv --host ::1", True),
        ("table.csv --host 127.0.0.2", True),
        ("table.csv --host 0.0.0.0", False),
        ("table.csv --host 10.0.0.5 --allow-host proxy.test", False),
        ("--allow-host proxy.test", False),
    ],
)
def test_host_names_are_limited_only_for_a_file_on_loopback(arguments, limited):
    options = cli.parser().parse_args(arguments.split())
    expected = {"localhost", "127.0.0.1", "::1", options.host} if limited else set()
    assert set(cli._allowed_hosts(options)) == expected


@pytest.mark.parametrize("name", ["proxy.test:8501", "https://proxy.test", ""])
def test_a_host_name_that_could_never_match_is_refused(name, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.parser().parse_args(["table.csv", "--allow-host", name])
    assert "a name alone" in capsys.readouterr().err


def test_the_server_refuses_an_upload_that_expands_hugely_and_opens_the_next(browser, tmp_path):
    (tmp_path / "huge.ods").write_bytes(ods("x" * 30_000, 5_000, 10))
    values = np.random.default_rng(0).normal(size=(12, 3))
    pd.DataFrame(values, columns=list("abc")).to_excel(tmp_path / "small.xlsx", engine="xlsxwriter")
    command = [sys.executable, "-c", "from dashboard.cli import main; main()"]
    environment = {"PCA_LENS_MEMORY_MB": "500", "PYTHONPATH": str(cli.HERE.parent)}
    with served(command, tmp_path, **environment) as (address, server):
        with visit(browser, address) as page:
            uploader = page.locator('[data-testid="stSidebar"] input[type="file"]')
            uploader.set_input_files(tmp_path / "huge.ods")
            page.get_by_text("expands to over 400 MB").wait_for()
            upload(page, tmp_path / "small.xlsx")
        assert server.poll() is None


def test_the_report_is_drafted_beside_its_target_as_an_ordinary_file(tmp_path, monkeypatch):
    folders = []
    move = Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: folders.append(a.parent) or move(a, b))
    ordinary, target = tmp_path / "ordinary", tmp_path / "report.html"
    ordinary.touch()
    report.write(target, "text")
    assert folders == [tmp_path]
    assert target.stat().st_mode == ordinary.stat().st_mode
    assert set(tmp_path.iterdir()) == {ordinary, target}


def test_the_checkouts_settings_are_those_beside_the_app():
    root = Path(__file__).parents[2]
    at_top, beside = (folder / ".streamlit/config.toml" for folder in (root, root / "dashboard"))
    assert at_top.read_bytes() == beside.read_bytes()
