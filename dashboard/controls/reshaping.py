"""Controls that read the open file in another shape."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.controls import tables, widgets
from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session
from dashboard.session.work import File
from pca_core import InputError
from pca_core.reading.options import ReadOptions
from pca_core.wording import listing


def reread(session: Session, file: File, options: ReadOptions, **changes: Any) -> None:
    """Read with other options. They can give other columns, which the roles may not fit."""
    changed = replace(options, **changes)
    try:
        session.reread(file, changed)
    except InputError:
        named = [
            *options.labels,
            *options.measurements,
            *filter(None, [options.names, options.subject or None]),
        ]
        fresh = replace(
            changed,
            labels=(),
            measurements=(),
            names=None,
            subject=changed.subject and None,
        )
        if fresh == changed:
            raise
        session.reread(file, fresh)
        if named:
            session.notify(f"The roles chosen for {listing(named)} no longer apply.")


def sample_sheet(session: Session, file: File, options: ReadOptions) -> None:
    def join(name: str, content: bytes) -> None:
        reread(session, replace(file, samples=File(name, content)), options)

    about = (
        "A small table that says what each sample is. It is matched by name, and its columns "
        "become labels."
    )
    widgets.upload("Sample sheet", "sample sheet", join, help=about)
    if file.samples:
        without = action(reread, session, replace(file, samples=None), options)
        st.button(plain(f"Take {file.samples.name} out"), on_click=without)


def family_menu(session: Session, file: File, options: ReadOptions) -> None:
    origin = session.data.origin
    if len(origin.families) > 1:
        widgets.choose_one(
            "The measure to analyze",
            "read columns",
            origin.families,
            origin.family,
            lambda pattern: reread(session, file, options, columns=pattern),
            none="Other columns",
            help="The file has several measures of the same samples. A PCA takes one.",
            width=400,
        )


def remedy_buttons(session: Session, file: File, options: ReadOptions) -> None:
    for each in session.data.origin.suggestions:
        change = action(reread, session, file, options, **each.options)
        st.button(each.action, type="primary", on_click=change)


def awaits_shape(session: Session) -> bool:
    """Whether the table looks turned or long, and the visitor has not chosen to keep it so."""
    kept = session.settings("compare").get("as_is")
    return bool(session.data.origin.suggestions and session.work.desk.file and not kept)


def ask_for_shape(session: Session) -> None:
    """Draw what stands in place of a verdict, which would be about the wrong rows."""
    file, options = session.work.desk.file, session.analysis.reading
    assert file
    st.subheader("Compare", anchor=False)
    widgets.answer("A PCA needs one row for each sample. This table seems to have another shape.")
    for each in session.data.origin.suggestions:
        st.markdown(plain(each.note))
    with st.container(horizontal=True):
        remedy_buttons(session, file, options)
        st.button("Keep it as it is", on_click=partial(session.adjust, "compare", as_is=True))
    family_menu(session, file, options)
    with st.container(width=400):
        sample_sheet(session, file, options)
    st.caption("The table as it stands:")
    tables.grid(session.data.frame.head(5))
