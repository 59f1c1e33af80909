"""The work that a browser stores, and how it comes back. tab.js has the browser's part.

A *record* is a `TableWork` without its file. `localStorage` has one per table, for all tabs:
tab.js overwrites only a record that its tab has seen, and sends any other here to be merged first.
Each tab also keeps a token that finds its session after a reload, and a *snapshot* of all its work
in case the server has lost that session.
"""

from dataclasses import replace
from typing import Any

from dashboard.session import opening
from dashboard.session.history import STARTUP
from dashboard.session.state import Session
from dashboard.session.view import Offer
from dashboard.session.visitors import VISITORS
from dashboard.session.workspace import TableId, TableWork, Workspace, example_work, first_work
from pca_core.data.examples import EXAMPLES
from pca_core.saving.analysis import Analysis
from pca_core.saving.plain_data import from_json, to_json, typed
from pca_core.saving.provenance import FORMAT
from pca_core.version import VERSION
from pca_core.wording import listing

RESTARTED = "The server was restarted, or this tab was away for too long."
OTHER_VERSION = (
    "This work was stored by another version of PCA Lens. Where this one reads the table or runs a "
    "step differently, the results differ too: the changelog lists those cases."
)
_WHAT = "The browser's copy"


def _record(session: Session, key: str) -> dict[str, Any]:
    work = session.workspace.by_table[key]
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": work.name,
        **(vars(work.table) if work.table else {}),
        "read_as": sorted(work.read_as),
        "samples": work.samples,
        "analysis": work.analysis.document(),
    }


def _work_from(record: dict[str, Any], version: int) -> TableWork:
    """Read a record of any release. Before format 4, only its fingerprint identified a table."""

    def text(key: str) -> str | None:
        return str(record[key]) if record.get(key) else None

    document = typed(record.get("analysis"), dict, _WHAT)
    if not (fingerprint := text("fingerprint")):
        return TableWork(str(record.get("name")), Analysis.from_document(document, FORMAT))
    version = typed(record.get("format", version), int, _WHAT)
    analysis = Analysis.from_document(document, version)
    if version < 3:
        # Those releases knew no subjects, so their steps took the rows as independent.
        analysis = replace(analysis, reading=replace(analysis.reading, subject=False))
    sheet = text("sheet") or analysis.reading.sheet
    return TableWork(
        str(record.get("name")),
        analysis,
        TableId(fingerprint, text("digest"), sheet, record.get("served") is True),
        samples=text("samples"),
        remarks=() if record.get("version") == VERSION else (OTHER_VERSION,),
        read_as=frozenset([fingerprint, *map(str, typed(record.get("read_as", []), list, _WHAT))]),
    )


# A tab that comes back


def snapshot(session: Session) -> str:
    by_table = {key: _record(session, key) for key in session.workspace.by_table}
    return to_json({"format": FORMAT, "desks": by_table, "current": session.workspace.current})


def _workspace_from(text: str, first: Workspace) -> Workspace:
    """Return a snapshot's work. Examples and the served file are open, and uploads are awaited."""
    document = from_json(text, _WHAT)
    # Up to format 2, a snapshot had no number.
    version = typed(document.get("format", 2), int, _WHAT)
    workspace, current = first, first.current
    for name, record in typed(document.get("desks"), dict, _WHAT).items():
        work = replace(_work_from(typed(record, dict, _WHAT), version), keeps_choices=True)
        served = first.work
        if work.table and served.table and _is_same_file(work.table, served.table):
            work = replace(work, table=replace(work.table, served=True), file=served.file)
        elif work.table:
            work = replace(work, table=replace(work.table, served=False))
        elif name not in EXAMPLES:
            continue
        workspace = workspace.at(work.table.key if work.table else name, work)
        if name == document.get("current"):
            current = workspace.current
    return workspace.at(current, workspace.by_table[current])


def _is_same_file(stored: TableId, served: TableId) -> bool:
    if stored.digest:
        return stored.served and stored.digest == served.digest
    return stored.fingerprint == served.fingerprint


def resumed(token: str, text: str) -> Session:
    """Return a session of its own with the work that a tab had. A duplicated tab gets a copy."""
    session = Session()
    session.history.notices.clear()
    if earlier := VISITORS.hand_over(token, session):
        session.history.take_over(earlier.history)
        session.view = replace(earlier.view)
        return session
    session.history.start_at(_workspace_from(text, session.workspace))
    back = "" if session.awaited else " Your recipes, pins and note are back."
    session.notify(RESTARTED + back)
    return session


# The record of each table


def storage_names(key: str, work: TableWork) -> list[str]:
    """List the names under which a table's record is stored.

    The file's digest alone finds the sheet that was used last. The fingerprints find the same table
    in a file that was saved again, and the records of earlier releases.
    """
    if work.table is None:
        return [key]
    digest, sheet = work.table.digest, work.table.sheet
    by_bytes = [digest, f"{digest} {sheet or ''}"] if digest else []
    return [*by_bytes, *sorted(work.read_as)]


def _is_untouched(session: Session) -> bool:
    """Whether the work is as its table would open anyway."""
    key, work = session.workspace.current, session.workspace.work
    if key in EXAMPLES:
        return work.analysis == example_work(key).analysis
    if STARTUP.work and work.table == STARTUP.work.table:
        return work.analysis == STARTUP.work.analysis
    return (
        len(work.read_as) == 1 and work.analysis == first_work(session.history.tables[key]).analysis
    )


def to_store(session: Session) -> dict[str, Any] | None:
    """What tab.js stores for the table on screen. A table that is not open gets nothing back."""
    if session.awaited:
        return None
    key, work = session.workspace.current, session.workspace.work
    return {
        "names": storage_names(key, work),
        "file": work.file and work.name,
        "opening": work.opening,
        "blank": _is_untouched(session),
        "work": to_json(_record(session, key)),
    }


def _merged(base: Analysis, ours: Analysis, theirs: Analysis) -> tuple[Analysis, list[str]]:
    """Return our analysis, with what either side did to the pins and the note since `base`."""
    kept = [pin for pin in ours.pins if pin in theirs.pins or pin not in base.pins]
    added = [pin for pin in theirs.pins if pin not in ours.pins and pin not in base.pins]
    notices = []
    if theirs.note == base.note or (ours.note != base.note and theirs.note in ours.note):
        note = ours.note
    elif ours.note == base.note or ours.note in theirs.note:
        note = theirs.note
    else:
        note = f"{ours.note}\n\n{theirs.note}"
        notices.append("This browser had another note on this table. The note now has both.")
    if gone := [f"“{pin.name}”" for pin in ours.pins if pin not in kept]:
        notices.append(f"Another tab removed the pin {listing(gone)}. Undo reverses this.")
    if ours.note not in note:
        notices.append("Another tab changed the note. Undo reverses this.")
    return replace(ours, pins=(*kept, *added), note=note), notices


def _read(text: str) -> TableWork:
    return _work_from(from_json(text, _WHAT), FORMAT)


def _is_of_another_sheet(stored: TableWork, work: TableWork) -> bool:
    if not (stored.table and work.table and work.file):
        return False
    return stored.table.sheet != work.table.sheet and stored.table.sheet in work.file.sheets


def recall(session: Session, stored: TableWork) -> None:
    """Put stored work on screen, with its reading options. Present pins and notes stay."""
    key, work = session.workspace.current, session.workspace.work
    joined, notices = _merged(Analysis(), work.analysis, stored.analysis)
    reading = replace(stored.analysis.reading, sheet=work.analysis.reading.sheet)
    analysis = replace(stored.analysis, pins=joined.pins, note=joined.note, reading=reading)
    work = replace(work, analysis=analysis, remarks=stored.remarks, keeps_choices=True)
    opened = None
    if work.file and work.table and stored.table:
        table = replace(work.table, fingerprint=stored.table.fingerprint)
        read_as = work.read_as | stored.read_as
        work = replace(work, table=table, samples=stored.samples, read_as=read_as)
        if work.file and not work.awaits_samples:
            work, opened, misfits = opening.resumed(work, work.file, session.history.read)
            notices += misfits
    if work.analysis != session.workspace.work.analysis:
        session.history.asides.append(f"Your work on {work.name} from last time is here.")
    with session.changing_table():
        session.history.change(session.workspace.at(key, work), opened, typed=True)
    session.view.offer = None
    session.notify(*work.remarks, *notices)


def merge(session: Session, stored_text: str, seen_text: str | None) -> None:
    """Take in a stored record. `seen_text` is the one before it, if this opening has seen one."""
    work, stored = session.workspace.work, _read(stored_text)
    first_sight = seen_text is None and not work.keeps_choices
    # A workbook opens on the sheet that was used last, unless the user has named one.
    if _is_of_another_sheet(stored, work) and (work.analysis.reading.sheet or not first_sight):
        return
    if first_sight:
        with session.history.as_part_of_last_step():
            if work.file and stored.table and _is_of_another_sheet(stored, work):
                session.open_sheet(work.file, stored.table.sheet)
            recall(session, stored)
        return
    base = _read(seen_text) if seen_text else None
    before = base.analysis if base and not _is_of_another_sheet(base, work) else Analysis()
    analysis, notices = _merged(before, work.analysis, stored.analysis)
    if analysis != work.analysis:
        source = "another tab" if seen_text else "last time"
        session.history.asides.append(f"Your work on {work.name} from {source} is here.")
    work = replace(work, analysis=analysis, read_as=work.read_as | stored.read_as)
    session.history.change(session.workspace.at(session.workspace.current, work), typed=True)
    session.notify(*notices)


def offer_namesake(session: Session, stored_text: str) -> None:
    """Offer an earlier release's work on a file of this name.

    That release knew a table only by its fingerprint, which a corrected misread changes. So this
    may be the same file or another, and the user decides.
    """
    session.view.offer = Offer(_read(stored_text), whole=True)


def accept(session: Session, offer: Offer) -> None:
    session.view.offer = None
    if offer.whole:
        recall(session, offer.work)
    else:
        session.use_recipes_of(offer.work)
