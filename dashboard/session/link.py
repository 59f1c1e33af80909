"""The address bar. A link holds names and numbers only: never a path, and never code."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from urllib.parse import quote

from dashboard.session.state import FIRST_EXAMPLE, OWN, STARTUP, Session
from pca_core import InputError
from pca_core.data.examples import EXAMPLES
from pca_core.data.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis
from pca_core.saving.carrying import adapt
from pca_core.saving.plain_data import from_json, reading_from, recipe_from, to_json

TOO_LONG = "too-long"
# Proxies commonly refuse an address of over 8,000 bytes.
_LONGEST_VALUE = 3_000


def write(session: Session, page: str) -> dict[str, str]:
    analysis = session.analysis
    link = (
        {"data": session.data.fingerprint[:16]}
        if session.current == OWN
        else {"example": session.current}
    )
    if analysis.reading != ReadOptions():
        link["reading"] = to_json(analysis.reading)
    link |= {"a": to_json(analysis.a), "b": to_json(analysis.b), "color": analysis.color or ""}
    if session.components != (0, 1):
        link["axes"] = "-".join(str(k + 1) for k in session.components)
    if session.settings.get(page):
        link["settings"] = to_json(session.settings[page])
    return {
        key: value if len(quote(value)) <= _LONGEST_VALUE else TOO_LONG
        for key, value in link.items()
    }


def read(link: Mapping[str, str], page: str) -> Session:
    """A new visitor's session. A bad value falls back to its default, with a notice."""
    session = Session(notices=list(STARTUP.notices))
    if STARTUP.table:
        session.tables[OWN] = STARTUP.table
        session.current = OWN
    wanted = link.get("example")
    if wanted is not None and wanted not in EXAMPLES:
        session.notices.append(f"The link names an example, {wanted[:40]}, that does not exist.")
    session.choose(wanted if wanted in EXAMPLES else OWN if STARTUP.table else FIRST_EXAMPLE)
    fingerprint = "" if wanted else link.get("data", "")
    waiting = bool(fingerprint) and not (
        STARTUP.table and session.data.fingerprint.startswith(fingerprint)
    )
    analysis = Analysis() if waiting else session.analysis

    def take(key: str, use: Callable[[str], object]) -> None:
        try:
            if link.get(key) == TOO_LONG:
                raise InputError("It was too long for a link; a saved analysis can hold it.")
            if key in link:
                use(link[key])
        except InputError as error:
            session.notices.append(f"The link's value for “{key}” was ignored. {error}")

    changes: dict[str, object] = {}

    def recipe(key: str, text: str) -> None:
        changes[key] = given = recipe_from(from_json(text, "It"))
        if not waiting:
            changes[key], dropped = adapt(given, session.data, True)
            session.notices += dropped

    def color(name: str) -> None:
        if name and not waiting and name not in session.data.frame.columns:
            raise InputError(f"There is no column {name[:40]}.")
        changes["color"] = name or None

    def axes(text: str) -> None:
        if not (match := re.fullmatch(r"([1-9][0-9]?)-([1-9][0-9]?)", text)):
            raise InputError("It should name two components, as in 1-3.")
        session.components = int(match[1]) - 1, int(match[2]) - 1

    take("a", lambda text: recipe("a", text))
    take("b", lambda text: recipe("b", text))
    take("color", color)
    take("axes", axes)
    take("settings", lambda text: session.settings.update({page: from_json(text, "It")}))
    if waiting:
        take("reading", lambda text: changes.update(reading=reading_from(from_json(text, "It"))))
        session.awaited = replace(analysis, **changes), fingerprint  # type: ignore[arg-type]
    else:
        session.update(**changes)
    return session
