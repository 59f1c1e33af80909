"""A visitor who comes back: after a reload, a sleep, or a restart of the server.

Their tab keeps a secret token, which finds the session, and a copy of the work without its table.
"""

from dataclasses import replace

from dashboard.session.state import Session
from dashboard.session.stored import record
from dashboard.session.visitors import VISITORS
from dashboard.session.work import OWN, SERVED, Work, awaiting, example_desk
from pca_core.data.examples import EXAMPLES
from pca_core.saving.analysis import FORMAT, analysis_from
from pca_core.saving.plain_data import from_json, to_json, typed

RESTARTED = "The server was restarted, or this tab was away for too long."


def snapshot(session: Session) -> str:
    desks = {key: record(session, key) for key in session.work.desks}
    return to_json({"format": FORMAT, "desks": desks, "current": session.work.current})


def _work_from(text: str, first: Work) -> Work:
    document = from_json(text, "The tab's copy")
    # Up to format 2, the copy had no number.
    version = typed(document.get("format", 2), int, "The tab's copy")
    desks = dict(first.desks)
    current = first.current
    for key, value in typed(document.get("desks"), dict, "The tab's copy").items():
        kept = typed(value, dict, "The tab's copy")
        work = typed(kept.get("analysis"), dict, "The tab's copy")
        analysis = analysis_from(work, FORMAT if key in EXAMPLES else version)
        fingerprint = str(kept.get("fingerprint"))
        is_current = key == document.get("current")
        if key in EXAMPLES:
            desks[key] = replace(example_desk(key), analysis=analysis)
        elif key == SERVED and key in desks and desks[key].fingerprint == fingerprint:
            reading = desks[key].analysis.reading
            desks[key] = replace(desks[key], analysis=replace(analysis, reading=reading))
        elif is_current or key == OWN:
            key = OWN
            samples = str(kept["samples"]) if kept.get("samples") else None
            desks[key] = awaiting(str(kept.get("name")), analysis, fingerprint, samples)
        if is_current:
            current = key
    return Work(desks, current)


def resumed(token: str, text: str) -> Session:
    """A session of its own with the work that a tab had. A duplicated tab gets a copy."""
    session = Session()
    session.history.notices.clear()
    if earlier := VISITORS.take(token):
        session.history.take_over(earlier.history)
        session.view = replace(earlier.view)
        session.tried = dict(earlier.tried)
        session.decided = set(earlier.decided)
        return session
    session.history.start_at(_work_from(text, session.work))
    session.decided = {desk.opening for desk in session.work.desks.values()}
    if session.awaited:
        session.notify(RESTARTED)
    else:
        session.notify(f"{RESTARTED} Your recipes, pins and note are back.")
    return session
