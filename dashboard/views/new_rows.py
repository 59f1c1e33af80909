"""Result's file of new rows: the upload, and each row's scores, T² and Q."""

import streamlit as st

from dashboard.controls import tables, widgets
from dashboard.controls.widgets import plain
from dashboard.export.spreadsheets import for_excel
from dashboard.session.new_rows import NewRows
from dashboard.session.state import Session
from dashboard.session.workspace import File
from dashboard.views.downloads import download
from pca_core import Fit, InputError
from pca_core.errors import caught
from pca_core.fitting.projected import Projected
from pca_core.inference.unusual_rows import new_distances
from pca_core.saving.spreadsheet import stem


def _uploaded(session: Session) -> NewRows | None:
    rows = session.view.new_rows
    return rows if rows and rows.fingerprint == session.data.fingerprint else None


def _project(session: Session, rows: NewRows, fitted: Fit) -> Projected:
    if fitted.data is session.data.pairing.second:
        raise InputError(
            f"{fitted.data.name} was processed elsewhere, so new rows cannot be given its steps. "
            "Side A takes them."
        )
    return rows.on(fitted)


def projected(session: Session, fitted: Fit) -> Projected | None:
    """Return the uploaded rows on this fit; None if there are none, or it cannot take them."""
    rows = _uploaded(session)
    found = caught(_project, session, rows, fitted) if rows else None
    return None if isinstance(found, InputError) else found


def _list(session: Session, rows: Projected) -> None:
    for note in rows.notes:
        st.warning(plain(note))
    result = new_distances(rows, session.choices.axes)
    if len(rows):
        st.markdown(widgets.small(" ".join(result.notes)))
        tables.grid(result.table.dropna(axis=1, how="all"))
        name = f"{stem(session.data)}-new-rows.csv"
        download("New rows, CSV", lambda: for_excel(result.table), name)


def show(session: Session, fitted: Fit) -> None:
    def receive(name: str, content: bytes) -> None:
        work = session.workspace.work
        samples = work.file.samples if work.file else None
        session.view.new_rows = NewRows.read(
            File(name, content), session.data, work.analysis.reading, samples
        )

    def remove() -> None:
        session.view.new_rows = None

    widgets.upload("New rows, to draw without fitting them", "new rows", receive)
    st.caption(
        "The file is read as the table was. It is not stored: links, pins and saved analyses leave "
        "it out, and it goes when you open another table."
    )
    if not (rows := _uploaded(session)):
        return
    st.button(plain(f"Take {rows.name} out"), "remove new rows", on_click=widgets.action(remove))
    if rows.notes:
        st.caption(plain(" ".join(rows.notes)))
    found = caught(_project, session, rows, fitted)
    if isinstance(found, InputError):
        st.warning(plain(found))
    else:
        _list(session, found)
