"""The server's settings, however it is started, and the file that the command writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dashboard import cli
from dashboard.export import report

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
