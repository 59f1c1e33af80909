"""The work that a browser stores, and how it comes back. tab.js has the browser's part.

A *record* is a desk without its file. `localStorage` has one for each table, which all tabs share:
tab.js overwrites only a record that its tab has seen, and sends any other here to be merged first.
Each tab also keeps a token that finds its session after a reload, and a *snapshot* of all its desks
in case the server has lost that session.
"""

from dataclasses import replace
from typing import Any

from dashboard.session import opening
from dashboard.session.history import STARTUP
from dashboard.session.state import Session
from dashboard.session.view import Offer
from dashboard.session.visitors import VISITORS
from dashboard.session.work import Desk, TableId, Work, example_desk, first_desk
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
    desk = session.work.desks[key]
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": desk.name,
        **(vars(desk.table) if desk.table else {}),
        "read_as": sorted(desk.read_as),
        "samples": desk.samples,
        "analysis": replace(desk.analysis, tried=session.most_tried(key)).document(),
    }


def _desk_from(record: dict[str, Any], version: int) -> Desk:
    """Read a record of any release. Before format 4, only its fingerprint identified a table."""

    def text(key: str) -> str | None:
        return str(record[key]) if record.get(key) else None

    document = typed(record.get("analysis"), dict, _WHAT)
    if not (fingerprint := text("fingerprint")):
        return Desk(str(record.get("name")), Analysis.from_document(document, FORMAT))
    version = typed(record.get("format", version), int, _WHAT)
    analysis = Analysis.from_document(document, version)
    if version < 3:
        # Those releases knew no subjects, so their steps took the rows as independent.
        analysis = replace(analysis, reading=replace(analysis.reading, subject=False))
    sheet = text("sheet") or analysis.reading.sheet
    return Desk(
        str(record.get("name")),
        analysis,
        TableId(fingerprint, text("digest"), sheet, record.get("served") is True),
        samples=text("samples"),
        remarks=() if record.get("version") == VERSION else (OTHER_VERSION,),
        read_as=frozenset([fingerprint, *map(str, typed(record.get("read_as", []), list, _WHAT))]),
    )


# A tab that comes back


def snapshot(session: Session) -> str:
    desks = {key: _record(session, key) for key in session.work.desks}
    return to_json({"format": FORMAT, "desks": desks, "current": session.work.current})


def _work_from(text: str, first: Work) -> Work:
    """Return a snapshot's desks. Examples and the served file are open, and uploads are awaited."""
    document = from_json(text, _WHAT)
    # Up to format 2, a snapshot had no number.
    version = typed(document.get("format", 2), int, _WHAT)
    work, current = first, first.current
    for name, record in typed(document.get("desks"), dict, _WHAT).items():
        desk = replace(_desk_from(typed(record, dict, _WHAT), version), keeps_choices=True)
        served = first.desk
        if desk.table and served.table and _is_same_file(desk.table, served.table):
            desk = replace(desk, table=replace(desk.table, served=True), file=served.file)
        elif desk.table:
            desk = replace(desk, table=replace(desk.table, served=False))
        elif name not in EXAMPLES:
            continue
        work = work.at(desk.table.key if desk.table else name, desk)
        if name == document.get("current"):
            current = work.current
    return work.at(current, work.desks[current])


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
        session.tried = dict(earlier.tried)
        return session
    session.history.start_at(_work_from(text, session.work))
    back = "" if session.awaited else " Your recipes, pins and note are back."
    session.notify(RESTARTED + back)
    return session


# The record of each table


def storage_names(key: str, desk: Desk) -> list[str]:
    """List the names under which a desk's record is stored.

    The file's digest alone finds the sheet that was used last. The fingerprints find the same table
    in a file that was saved again, and the records of earlier releases.
    """
    if desk.table is None:
        return [key]
    digest, sheet = desk.table.digest, desk.table.sheet
    by_bytes = [digest, f"{digest} {sheet or ''}"] if digest else []
    return [*by_bytes, *sorted(desk.read_as)]


def _is_untouched(session: Session) -> bool:
    """Whether the desk is as its table would open anyway."""
    key, desk = session.work.current, session.work.desk
    if key in EXAMPLES:
        return desk.analysis == example_desk(key).analysis
    if STARTUP.desk and desk.table == STARTUP.desk.table:
        return desk.analysis == STARTUP.desk.analysis
    return (
        len(desk.read_as) == 1 and desk.analysis == first_desk(session.history.tables[key]).analysis
    )


def to_store(session: Session) -> dict[str, Any] | None:
    """What tab.js stores for the table on screen. A table that is not open gets nothing back."""
    if session.awaited:
        return None
    key, desk = session.work.current, session.work.desk
    return {
        "names": storage_names(key, desk),
        "file": desk.file and desk.name,
        "opening": desk.opening,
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
    tried = max(ours.tried, theirs.tried)
    return replace(ours, pins=(*kept, *added), note=note, tried=tried), notices


def _read(text: str) -> Desk:
    return _desk_from(from_json(text, _WHAT), FORMAT)


def _is_of_another_sheet(stored: Desk, desk: Desk) -> bool:
    if not (stored.table and desk.table and desk.file):
        return False
    return stored.table.sheet != desk.table.sheet and stored.table.sheet in desk.file.sheets


def recall(session: Session, stored: Desk) -> None:
    """Put stored work on the desk, with its reading options. The desk's own pins and note stay."""
    key, desk = session.work.current, session.work.desk
    joined, notices = _merged(Analysis(), desk.analysis, stored.analysis)
    reading = replace(stored.analysis.reading, sheet=desk.analysis.reading.sheet)
    analysis = replace(stored.analysis, pins=joined.pins, note=joined.note, reading=reading)
    desk = replace(desk, analysis=analysis, remarks=stored.remarks, keeps_choices=True)
    opened = None
    if desk.file and desk.table and stored.table:
        table = replace(desk.table, fingerprint=stored.table.fingerprint)
        read_as = desk.read_as | stored.read_as
        desk = replace(desk, table=table, samples=stored.samples, read_as=read_as)
        if desk.file and not desk.awaits_samples:
            desk, opened, misfits = opening.resumed(desk, desk.file, session.history.read)
            notices += misfits
    if desk.analysis != session.work.desk.analysis:
        session.history.asides.append(f"Your work on {desk.name} from last time is here.")
    with session.changing_table():
        session.history.change(session.work.at(key, desk), opened, typed=True)
    session.view.offer = None
    session.notify(*desk.remarks, *notices)


def merge(session: Session, stored_text: str, seen_text: str | None) -> None:
    """Take in a stored record. `seen_text` is the one before it, if this opening has seen one."""
    desk, stored = session.work.desk, _read(stored_text)
    first_sight = seen_text is None and not desk.keeps_choices
    # A workbook opens on the sheet that was used last, unless the user has named one.
    if _is_of_another_sheet(stored, desk) and (desk.analysis.reading.sheet or not first_sight):
        return
    if first_sight:
        with session.history.as_part_of_last_step():
            if desk.file and stored.table and _is_of_another_sheet(stored, desk):
                session.open_sheet(desk.file, stored.table.sheet)
            recall(session, stored)
        return
    base = _read(seen_text) if seen_text else None
    before = base.analysis if base and not _is_of_another_sheet(base, desk) else Analysis()
    analysis, notices = _merged(before, desk.analysis, stored.analysis)
    if analysis != desk.analysis:
        source = "another tab" if seen_text else "last time"
        session.history.asides.append(f"Your work on {desk.name} from {source} is here.")
    desk = replace(desk, analysis=analysis, read_as=desk.read_as | stored.read_as)
    session.history.change(session.work.at(session.work.current, desk), typed=True)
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
        recall(session, offer.desk)
    else:
        session.use_recipes_of(offer.desk)
