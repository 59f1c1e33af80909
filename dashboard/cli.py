"""The pca-lens command."""

import argparse
import gc
import io
import re
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from threading import Thread

import pca_core
from dashboard.charts.colors import color_in
from dashboard.charts.score_plots import PlotOptions, score_plots
from dashboard.session.history import STARTUP
from dashboard.session.opening import against_second, restored
from dashboard.session.visitors import HOURS, MEMORY, setting
from dashboard.session.workspace import (
    FIRST_EXAMPLE,
    File,
    OpenTable,
    TableWork,
    example_choices,
    first_work,
)
from pca_core import InputError
from pca_core.data.dataset import Dataset
from pca_core.data.derived import reading_notes
from pca_core.data.examples import example
from pca_core.narrating.verdict import verdict
from pca_core.progress import Progress
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Saved, loads
from pca_core.wording import listing

HERE = Path(__file__).resolve().parent
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.*-]+", text):
        raise argparse.ArgumentTypeError("give a name alone, as in pca.example.org, with no port")
    return text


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
    p.add_argument(
        "--against",
        type=Path,
        metavar="OTHER",
        help="a version of FILE that was processed elsewhere, to be side B",
    )
    p.add_argument("--sheet", metavar="NAME", help="the sheet to read, if FILE is a workbook")
    p.add_argument("--port", type=int, metavar="N", help="by default 8501, or the next free one")
    p.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="where to listen; by default on this machine only",
    )
    p.add_argument(
        "--allow-host",
        action="append",
        default=[],
        type=_host_name,
        metavar="NAME",
        help="another host name under which FILE is served on loopback, such as a proxy's",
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


def _saved(path: Path) -> Saved:
    try:
        return loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None


def _file(path: Path) -> File:
    path = path.absolute()
    name = path.resolve().name if path.exists() else f"{path.parent.name}/{path.name}"
    return File(name, path)


def _open(options: argparse.Namespace) -> tuple[TableWork, OpenTable]:
    file = replace(
        _file(options.file),
        samples=_file(options.samples) if options.samples else None,
        second=_file(options.against) if options.against else None,
    )
    try:
        _status(f"Reading {file.name}")
        work, opened = _open_first(file, options)
    finally:
        _status("")
    if file.second and not work.analysis.choices.against:
        work, notices = against_second(work, opened)
        work = replace(work, remarks=(*work.remarks, *notices))
    return work, opened


def _open_first(file: File, options: argparse.Namespace) -> tuple[TableWork, OpenTable]:
    if not options.analysis:
        opened = file.read(ReadOptions(sheet=options.sheet))
        return first_work(opened), opened
    saved = _saved(options.analysis)
    sheet = saved.provenance.sheet or saved.analysis.reading.sheet
    sheets = file.sheets if options.sheet is None else [options.sheet]
    if options.sheet is None and sheets and sheet not in (None, *sheets):
        raise InputError(
            f"The analysis was saved on the sheet {sheet}, and {file.name} has "
            f"{listing(file.sheets, 12)}. Choose one with --sheet NAME."
        )
    return restored(saved, file, sheets, options.sheet, File.read)


def _status(text: str) -> None:
    """One line on a terminal, which each call replaces."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def _following(task: str) -> Progress:
    _status(task)
    return lambda done: _status(f"{task} {done:.0%}")


def _report(path: Path, work: TableWork, data: Dataset) -> None:
    from dashboard.export import report

    report.check_destination(path)
    try:
        _status("Fitting both sides")
        work.analysis.choices.sides(data).compare()
        html = report.html(data, work.analysis, notices=work.remarks, progress=_following)
    finally:
        _status("")
    report.write(path, html)
    print(f"Wrote {path}.")


def _connect(address: str, stack: ExitStack) -> None:
    from pca_core.data.partitions import require_dask

    require_dask()
    from distributed import Client

    try:
        stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None


def _is_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):  # A Unix socket, or a mistake that Streamlit reports.
        return False
    return all(ip_address(address[0]).is_loopback for *_, address in found)


def _allowed_hosts(options: argparse.Namespace) -> list[str]:
    """Return the host names under which the server opens a session. An empty list allows any.

    A web page can point its own name at 127.0.0.1 (DNS rebinding), and so read a FILE that is
    meant for this machine only. Any other server may be behind a proxy, whose name is unknown.
    """
    if options.file and _is_loopback(options.host):
        return list(dict.fromkeys([*_LOOPBACK_NAMES, options.host, *options.allow_host]))
    return []


def _prepare_first_page() -> None:
    """Judge and chart the opening example, so that the first visit finds that in the caches."""
    data, choices = example(FIRST_EXAMPLE), example_choices(FIRST_EXAMPLE)
    sides = choices.sides(data)
    verdict(sides.compare(), choices.color)
    # The size is no part of the chart's template, which is what takes the time.
    options = PlotOptions(width=900, height=300).styled(choices)
    score_plots(sides.fits, color_in(choices, data), options)


def _serve(host: str, port: int | None, allowed_hosts: Sequence[str]) -> None:
    from dashboard.private_api import run_streamlit

    flags = ["--server.address", host, "--browser.gatherUsageStats", "false"]
    if port is not None:
        flags += ["--server.port", str(port)]
    flags += [f"--server.allowedHosts={name}" for name in allowed_hosts]
    if host in ("0.0.0.0", "::"):
        # To print this message, Streamlit would ask a web service for the public address.
        flags += ["--logger.hideWelcomeMessage", "true"]
        print(f"PCA Lens listens on every address, on port {port or '8501 or the next free one'}.")
    # What is loaded by now stays for good, so the garbage collector need not search it again.
    gc.freeze()
    if not STARTUP.work:
        # The server would be idle for a second or two, while the browser loads its scripts.
        Thread(target=_prepare_first_page, daemon=True).start()
    run_streamlit(["run", str(HERE / "app.py"), *flags])


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As standard error does, since a file's name may not fit the output's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    for flag in ("report", "analysis", "samples", "against", "sheet", "scheduler"):
        if getattr(options, flag) and not options.file:
            parser().error(f"--{flag} needs a FILE")
    if options.port is not None and not 0 < options.port < 65_536:
        parser().error("--port must be from 1 to 65535")
    given = options.file, options.analysis, options.samples, options.against
    inputs = [path.resolve() for path in given if path]
    if options.report and options.report.resolve() in inputs:
        parser().error("--report would overwrite its own input")
    try:
        with ExitStack() as stack:
            if options.scheduler:
                _connect(options.scheduler, stack)
            if options.file:
                work, opened = _open(options)
                for sentence in (*reading_notes(opened.data), *work.remarks):
                    print(sentence, file=sys.stderr)
                if options.report:
                    _report(options.report, work, opened.data)
                    return
                STARTUP.work = work
                STARTUP.opened = opened
            for name in (MEMORY, HOURS):
                setting(name)
            _serve(options.host, options.port, _allowed_hosts(options))
    except InputError as error:
        sys.exit(f"pca-lens: {error}")
    except MemoryError:
        sys.exit("pca-lens: There is not enough memory for this table.")
