"""The address bar. A link holds names and numbers only: never a path, and never code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

from dashboard.session.history import STARTUP, first_workspace
from dashboard.session.state import SCENARIO_PAGES, Session
from dashboard.session.workspace import TableId, TableWork, example_choices
from pca_core.data.examples import EXAMPLES
from pca_core.data.limits import MAX_LINK_VALUE
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Settings, read_start, written_start
from pca_core.saving.carrying import adapted_choices
from pca_core.saving.choices import LINK_PARAMETERS, Choices
from pca_core.saving.plain_data import from_json, reading_from, to_json

TOO_LONG = "too-long"
# Proxies commonly refuse an address of over 8,000 bytes.
_LONGEST_VALUE = 3_000
# 64 bits tell a visitor's tables apart, and keep the link short.
_FINGERPRINT_DIGITS = 16


def _of_work(session: Session) -> dict[str, str]:
    work = session.workspace.work
    if work.table is None:
        link = {"example": session.workspace.current}
    else:
        link = {"data": work.table.fingerprint[:_FINGERPRINT_DIGITS]}
        if work.samples:
            link["samples"] = work.samples
    if work.analysis.reading != ReadOptions():
        link["reading"] = to_json(work.analysis.reading)
    if session.data.pairing.second:
        link["against"] = ""
    return link | work.analysis.choices.link()


def write(session: Session, page: str) -> dict[str, str]:
    link = {} if session.stands_alone(page) else _of_work(session)
    settings: Settings = session.settings(page)
    if page in SCENARIO_PAGES and not session.stands_alone(page):
        settings = written_start(settings, session.choices)
    if settings:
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
        for key, work in reversed(list(session.workspace.by_table.items())):
            if work.table and work.table.fingerprint.startswith(fingerprint):
                session.choose(key)
                return
        table = TableId(fingerprint)
        work = TableWork("The link's file", Analysis(), table, samples=link.get("samples"))
        with session.changing_table():
            session.history.change(session.workspace.at(table.key, work))
    else:
        session.choose(first_workspace().current)


def _unsaid(session: Session) -> Choices:
    """What a link means where it is silent."""
    key = session.workspace.current
    if key in EXAMPLES:
        return example_choices(key)
    if STARTUP.work and key == first_workspace().current:
        return STARTUP.work.analysis.choices
    return Choices()


@contextmanager
def _ignoring_if_bad(session: Session, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        session.notify(f"The link's value for “{key}” was ignored. {error}")


def _value(link: Mapping[str, str], key: str) -> str:
    if link[key] == TOO_LONG:
        raise InputError("It was too long for a link; a saved analysis can hold it.")
    return link[key]


def _take_choices(session: Session, link: Mapping[str, str]) -> None:
    choices = _unsaid(session)
    for key in filter(link.__contains__, LINK_PARAMETERS):
        with _ignoring_if_bad(session, key):
            changed = choices.with_parameter(key, _value(link, key))
            if not session.awaited and changed.without_absent_labels(session.data) != changed:
                raise InputError(f"There is no column {link[key][:40]}.")
            choices = changed
    if not session.awaited:
        choices, left_out = adapted_choices(choices, session.data, same_rows=True)
        session.notify(*left_out)
    elif "reading" in link:
        with _ignoring_if_bad(session, "reading"):
            session.update(reading=reading_from(from_json(_value(link, "reading"), "It")))
    session.update(False, choices=choices)


def follow(session: Session, link: Mapping[str, str], page: str) -> None:
    """Show what a link says. A bad value is ignored, with a notice."""
    link = {key: text if len(text) <= MAX_LINK_VALUE else TOO_LONG for key, text in link.items()}
    if link != write(session, page):
        with session.history.one_step():
            if link.keys() - {"settings"}:
                _open_table(session, link)
                _take_choices(session, link)
            if "settings" in link:
                with _ignoring_if_bad(session, "settings"):
                    session.set_page(page, from_json(_value(link, "settings"), "It"))
            if page in SCENARIO_PAGES and link.keys() & {"a", "b"}:
                session.set_page(page, read_start(session.settings(page), session.choices))
    if link.keys() & {"a", "b"}:
        workspace = session.workspace
        session.history.change(
            workspace.at(workspace.current, replace(workspace.work, keeps_choices=True))
        )


def read(link: Mapping[str, str], page: str) -> Session:
    """A new visitor's session."""
    session = Session()
    follow(session, link, page)
    session.history.start_at(session.workspace)
    session.history.asides.clear()
    return session
