"""The recipes, pins and note that a browser stores for each table, shared by all of its tabs.

tab.js overwrites only a record that its tab has seen. Any other comes here to be merged first.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dashboard.session.history import STARTUP
from dashboard.session.opening import carried_to
from dashboard.session.state import Session
from dashboard.session.visitors import VISITORS
from dashboard.session.work import OWN, SERVED, Desk, Intended, Opened, example_desk, first_desk
from pca_core.data.examples import EXAMPLES
from pca_core.errors import InputError
from pca_core.saving.analysis import FORMAT, Analysis, analysis_from, as_document
from pca_core.saving.plain_data import from_json, to_json, typed
from pca_core.wording import listing

_WHAT = "The browser's copy"


@dataclass(frozen=True)
class Record:
    analysis: Analysis
    fingerprint: str = ""
    read_as: frozenset[str] = frozenset()
    samples: str | None = None


def record(session: Session, key: str) -> dict[str, Any]:
    """A desk's work without its table."""
    desk = session.work.desks[key]
    analysis, fingerprint = desk.analysis, desk.fingerprint
    if desk.intended and desk.intended.samples:
        # Until the sheet is back, the desk shows only a part of the work.
        analysis = replace(desk.intended.analysis, pins=analysis.pins, note=analysis.note)
        fingerprint = desk.intended.fingerprint
    return {
        "format": FORMAT,
        "name": desk.name,
        "fingerprint": fingerprint,
        "read_as": sorted(desk.read_as),
        "samples": desk.samples,
        "analysis": as_document(analysis) | {"tried": session.most_tried(key)},
    }


def _record_from(text: str, key: str) -> Record:
    document = from_json(text, _WHAT)
    version = FORMAT if key in EXAMPLES else typed(document.get("format"), int, _WHAT)
    return Record(
        analysis_from(typed(document.get("analysis"), dict, _WHAT), version),
        str(document.get("fingerprint")),
        frozenset(map(str, typed(document.get("read_as", []), list, _WHAT))),
        str(document["samples"]) if document.get("samples") else None,
    )


def _is_blank(session: Session) -> bool:
    """Whether the desk is as its table would open anyway."""
    key, desk = session.work.current, session.work.desk
    if key in EXAMPLES:
        return desk.analysis == example_desk(key).analysis
    if key == SERVED and STARTUP.desk:
        return desk.analysis == STARTUP.desk.analysis
    return not desk.read_as and desk.analysis == first_desk(session.history.tables[key]).analysis


def to_store(session: Session) -> dict[str, Any] | None:
    """What tab.js stores for the table on screen. A table that is not open gets nothing back."""
    if session.awaited:
        return None
    key, desk = session.work.current, session.work.desk
    return {
        "names": [key] if key in EXAMPLES else sorted(desk.fingerprints),
        "opening": desk.opening,
        "blank": _is_blank(session),
        "work": to_json(record(session, key)),
    }


def _merged(base: Analysis, ours: Analysis, theirs: Analysis) -> tuple[Analysis, list[str]]:
    """Our recipes, with what either side did to the pins and the note since `base`."""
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
    tried = max(ours.tried, theirs.tried)
    return replace(ours, pins=(*kept, *added), note=note, tried=tried), notices


def _takes_stored_recipes(session: Session) -> bool:
    """A link's recipes win, and so do those of an analysis on the command line."""
    if session.work.current == SERVED and STARTUP.desk and STARTUP.opened:
        given, usual = STARTUP.desk.analysis, first_desk(STARTUP.opened).analysis
        if (given.a, given.b) != (usual.a, usual.b):
            return False
    return session.work.desk.opening not in session.decided


def _as_left(
    session: Session, analysis: Analysis, stored: Record
) -> tuple[Desk, Opened | None, list[str]]:
    """The desk with the stored recipes, and an upload with its stored reading options."""
    key, desk, left = session.work.current, session.work.desk, stored.analysis
    if key in EXAMPLES:
        analysis = replace(analysis, a=left.a, b=left.b, aesthetics=left.aesthetics)
        return replace(desk, analysis=analysis), None, []
    opened = session.history.tables[key]
    if key == OWN and left.reading != opened.options:
        with (
            suppress(InputError),
            VISITORS.reading(session.history),
        ):  # The options may need the sample sheet.
            opened = opened.file.read(left.reading)
    intended = Intended(left, stored.fingerprint, samples=stored.samples)
    analysis = replace(analysis, against=left.against)
    recalled, notices = carried_to(opened, analysis, intended, by_hand=False)
    return recalled.continuing(desk), opened, notices


def merge(session: Session, stored_text: str, seen_text: str | None) -> None:
    """Take in a stored record. `seen_text` is the one before it, if this opening has seen one."""
    key, desk = session.work.current, session.work.desk
    stored = _record_from(stored_text, key)
    base = _record_from(seen_text, key).analysis if seen_text else Analysis()
    analysis, notices = _merged(base, desk.analysis, stored.analysis)
    merged, opened = replace(desk, analysis=analysis), None
    if seen_text is None and _takes_stored_recipes(session):
        merged, opened, misfits = _as_left(session, analysis, stored)
        notices += misfits
    if gone := [f"“{pin.name}”" for pin in desk.analysis.pins if pin not in analysis.pins]:
        notices.append(f"Another tab removed the pin {listing(gone)}. Undo reverses this.")
    if desk.analysis.note not in analysis.note:
        notices.append("Another tab changed the note. Undo reverses this.")
    if merged.analysis != desk.analysis:
        source = "another tab" if seen_text else "last time"
        session.history.asides.append(f"Your work on {desk.name} from {source} is here.")
    merged = merged.also_read_as(stored.read_as | {stored.fingerprint})
    session.history.change(session.work.at(key, merged), opened, typed=True)
    session.keep_recipes()
    session.notify(*(each for each in notices if each not in session.history.notices))
