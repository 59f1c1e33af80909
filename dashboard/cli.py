"""The pca-lens command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pca_core
from dashboard.session.state import STARTUP, File, Table
from pca_core import InputError, fit
from pca_core.comparing.plotted_rows import default_color
from pca_core.data.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, loads
from pca_core.saving.carrying import apply

HERE = Path(__file__).resolve().parent


def parser() -> argparse.ArgumentParser:
    p = argparse.ArgumentParser(
        "pca-lens", description="See how preprocessing changes your PCA.", allow_abbrev=False
    )
    p.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="a table, or a folder or quoted pattern of Parquet files",
    )
    p.add_argument(
        "--samples",
        type=Path,
        metavar="SHEET",
        help="a sample sheet, whose columns label the samples of FILE",
    )
    p.add_argument("--port", type=int, metavar="N", help="by default 8501, or the next free one")
    p.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="where to listen; by default on this machine only",
    )
    p.add_argument(
        "--report", type=Path, metavar="OUT.html", help="write the report and start no server"
    )
    p.add_argument(
        "--analysis", type=Path, metavar="SAVED.json", help="apply a saved analysis to FILE"
    )
    p.add_argument(
        "--scheduler", metavar="ADDRESS", help="the Dask cluster that reads a Parquet folder"
    )
    p.add_argument("--version", action="version", version=f"%(prog)s {pca_core.__version__}")
    return p


def _open(path: Path, saved_path: Path | None, sheet: Path | None) -> tuple[Table, list[str]]:
    try:
        saved = loads(saved_path.read_bytes()) if saved_path else None
    except OSError as error:
        raise InputError(f"{saved_path} cannot be opened: {error.strerror}.") from None
    path = path.absolute()
    name = path.resolve().name if path.exists() else f"{path.parent.name}/{path.name}"
    file = File(name, path, File(sheet.name, sheet.absolute()) if sheet else None)
    data = file.read(saved.analysis.reading if saved else ReadOptions())
    analysis, notices = apply(saved, data) if saved else (Analysis(color=default_color(data)), [])
    return Table(data, analysis, file), notices


def _connect(address: str, stack: ExitStack) -> None:
    from pca_core.data.partitions import require_dask

    require_dask()
    from distributed import Client

    try:
        stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None


def _serve(host: str, port: int | None) -> None:
    from streamlit.web.cli import main as streamlit

    # A wheel has the settings beside the script, and a checkout one folder up.
    if not (HERE / ".streamlit").is_dir():
        os.chdir(HERE.parent)
    flags = ["--server.address", host, "--browser.gatherUsageStats", "false"]
    if port is not None:
        flags += ["--server.port", str(port)]
    if host in ("0.0.0.0", "::"):
        # To print this message, Streamlit would ask a web service for the public address.
        flags += ["--logger.hideWelcomeMessage", "true"]
        print(f"PCA Lens listens on every address, on port {port or '8501 or the next free one'}.")
    streamlit(["run", str(HERE / "app.py"), *flags], prog_name="streamlit")


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    if not options.file and (
        options.report or options.analysis or options.scheduler or options.samples
    ):
        parser().error("--report, --analysis, --samples and --scheduler need a FILE")
    if options.port is not None and not 0 < options.port < 65_536:
        parser().error("--port must be from 1 to 65535")
    inputs = [path.resolve() for path in (options.file, options.analysis, options.samples) if path]
    if options.report and options.report.resolve() in inputs:
        parser().error("--report would overwrite its own input")
    try:
        with ExitStack() as stack:
            if options.scheduler:
                _connect(options.scheduler, stack)
            table, notices = (
                _open(options.file, options.analysis, options.samples)
                if options.file
                else (None, [])
            )
            for sentence in (*table.data.notes, *notices) if table else ():
                print(sentence, file=sys.stderr)
            if table and options.report:
                from dashboard.export import report

                for recipe in (table.analysis.a, table.analysis.b):
                    fit(table.data, recipe)
                report.write(
                    options.report, report.html(table.data, table.analysis, notices=notices)
                )
                print(f"Wrote {options.report}.")
            else:
                STARTUP.table = table
                STARTUP.notices = notices
                _serve(options.host, options.port)
    except InputError as error:
        sys.exit(f"pca-lens: {error}")
