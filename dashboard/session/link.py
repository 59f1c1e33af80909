"""The address bar. A link holds names and numbers only: never a path, and never code."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from dashboard.session.history import STARTUP
from dashboard.session.state import Session
from dashboard.session.work import FIRST_EXAMPLE, OWN, SERVED, awaiting, example_desk
from pca_core.arguments import Choice, Text, changed_fields, kinds_of
from pca_core.data.examples import EXAMPLES
from pca_core.data.limits import MAX_LINK_VALUE
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.saving.aesthetics import Aesthetics
from pca_core.saving.analysis import Analysis
from pca_core.saving.carrying import adapt
from pca_core.saving.plain_data import from_json, parsed, reading_from, recipe_from, to_json

TOO_LONG = "too-long"
# Proxies commonly refuse an address of over 8,000 bytes.
_LONGEST_VALUE = 3_000
_FINGERPRINT_DIGITS = 16


def _of_work(session: Session) -> dict[str, str]:
    analysis = session.analysis
    if session.work.current in EXAMPLES:
        link = {"example": session.work.current}
    else:
        link = {"data": session.work.desk.fingerprint[:_FINGERPRINT_DIGITS]}
        if samples := session.work.desk.samples:
            link["samples"] = samples
    if analysis.reading != ReadOptions():
        link["reading"] = to_json(analysis.reading)
    link |= {"a": to_json(analysis.a), "b": to_json(analysis.b)}
    # An absent color means the table's usual one, so none has to be said.
    for name, value in ({"color": ""} | changed_fields(analysis.aesthetics)).items():
        link[name] = value if isinstance(value, str) else to_json(value)
    if analysis.against or session.data.origin.second:
        link["against"] = analysis.against or ""
    if session.view.components != (0, 1):
        link["axes"] = "-".join(str(k + 1) for k in session.view.components)
    return link


def write(session: Session, page: str) -> dict[str, str]:
    link = {} if session.view.stands_alone(page) else _of_work(session)
    if settings := session.view.of_page(page):
        link["settings"] = to_json(settings)
    return {
        key: value if len(quote(value)) <= _LONGEST_VALUE else TOO_LONG
        for key, value in link.items()
    }


def _open_table(session: Session, link: Mapping[str, str]) -> None:
    if (wanted := link.get("example")) is not None:
        if wanted in EXAMPLES:
            session.choose(wanted)
        else:
            session.notify(f"The link names an example, {wanted[:40]}, that does not exist.")
    elif fingerprint := link.get("data"):
        desks = session.work.desks
        for key in (session.work.current, *desks):
            if desks[key].fingerprint.startswith(fingerprint):
                session.choose(key)
                return
        analysis = desks[OWN].analysis if OWN in desks else Analysis()
        analysis = replace(analysis, reading=ReadOptions())
        desk = awaiting("The link's file", analysis, fingerprint, link.get("samples"))
        session.history.change(session.work.at(OWN, desk))
    else:
        session.choose(SERVED if STARTUP.desk else FIRST_EXAMPLE)


def _defaults(key: str) -> dict[str, Any]:
    """What a link means where it is silent."""
    analysis = Analysis()
    if key in EXAMPLES:
        analysis = example_desk(key).analysis
    elif key == SERVED and STARTUP.desk:
        analysis = STARTUP.desk.analysis
    return {name: getattr(analysis, name) for name in ("a", "b", "aesthetics", "against")}


def _apply(session: Session, link: Mapping[str, str], page: str) -> None:
    changes = {}
    if link.keys() - {"settings"}:
        _open_table(session, link)
        session.view.show_axes((0, 1))
        changes = _defaults(session.work.current)

    def take(key: str, use: Callable[[str], object]) -> None:
        try:
            if link.get(key) == TOO_LONG:
                raise InputError("It was too long for a link; a saved analysis can hold it.")
            if key in link:
                use(link[key])
        except InputError as error:
            session.notify(f"The link's value for “{key}” was ignored. {error}")

    def recipe(key: str, text: str) -> None:
        changes[key] = recipe_from(from_json(text, "It"))
        table = session.data.origin.second if key == "b" and changes["against"] else session.data
        if table and not session.awaited:
            changes[key], dropped = adapt(changes[key], table, True)
            session.notify(*dropped)

    def aesthetic(key: str, text: str) -> None:
        is_text = isinstance(kinds_of(Aesthetics)[key], Text | Choice)
        value = (text or None) if is_text else parsed(text, "It")
        drawn = replace(changes["aesthetics"], **{key: value})
        if not session.awaited and drawn.for_table(session.data) != drawn:
            raise InputError(f"There is no column {text[:40]}.")
        changes["aesthetics"] = drawn

    def axes(text: str) -> None:
        if not (match := re.fullmatch(r"([1-9][0-9]?)-([1-9][0-9]?)", text)):
            raise InputError("It should name two components, as in 1-3.")
        session.view.show_axes((int(match[1]) - 1, int(match[2]) - 1))

    take("against", lambda name: changes.update(against=name or None))
    take("a", lambda text: recipe("a", text))
    take("b", lambda text: recipe("b", text))
    for name in kinds_of(Aesthetics):
        take(name, partial(aesthetic, name))
    take("axes", axes)
    take("settings", lambda text: session.view.set_page(page, from_json(text, "It")))
    if session.awaited:
        take("reading", lambda text: changes.update(reading=reading_from(from_json(text, "It"))))
    session.update(False, **changes)


def follow(session: Session, link: Mapping[str, str], page: str) -> None:
    """Show what a link says. A bad value is ignored, with a notice."""
    link = {key: text if len(text) <= MAX_LINK_VALUE else TOO_LONG for key, text in link.items()}
    if link != write(session, page):
        with session.history.one_step():
            _apply(session, link, page)
    if link.keys() & {"a", "b"}:
        session.keep_recipes()


def read(link: Mapping[str, str], page: str) -> Session:
    """A new visitor's session."""
    session = Session()
    session.view.show_axes(session.work.desk.analysis.components)
    follow(session, link, page)
    session.history.start_at(session.work)
    session.history.asides.clear()
    return session
