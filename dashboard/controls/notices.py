"""What stands above every page."""

import streamlit as st

from dashboard.controls.reading import remedy_buttons, sample_sheet
from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session
from pca_core.wording import count, listing

_PAGES_OF_BOTH_SIDES = ("compare", "check", "preview", "stability", "export")


def _offer_other_reading(session: Session) -> None:
    """One click to the shape that the file seems to need."""
    if session.refused or not session.reading:
        return
    if suggestions := session.data.origin.suggestions:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(plain(" ".join(each.note for each in suggestions)))
            remedy_buttons(session, *session.reading)


def needs_file(session: Session, page: str) -> bool:
    """Whether the page has nothing to show until the awaited file is uploaded."""
    rescuing = page == "data" and session.refused is not None
    return session.awaited and not rescuing and not session.stands_alone(page)


def _ask_for_file(session: Session) -> None:
    analysis = session.analysis
    kept = ["both recipes"]
    if analysis.pins:
        kept.append(count(len(analysis.pins), "pin"))
    if analysis.note:
        kept.append("the note")
    work = session.workspace.work
    if work.file and work.awaits_samples:
        st.info(plain(f"This work on {work.name} needs the sample sheet {work.samples}. Add it."))
        with st.container(width=400):
            sample_sheet(session, work.file, analysis.reading)
        without = action(session.reread, work.file, analysis.reading)
        st.button("Go on without it", on_click=without)
        return
    sheet = f" Then add the sample sheet {plain(work.samples)}." if work.samples else ""
    st.info(
        f"{plain(work.name)} is not open in this tab. Upload it again in the sidebar: "
        f"{listing(kept)} are kept.{sheet}"
    )


def show(session: Session, page: str) -> None:
    history = session.history
    for notice in history.take_notices():
        st.warning(plain(notice))
    while history.asides:
        st.toast(plain(history.asides.pop(0)), icon=":material/undo:")
    if needs_file(session, page):
        _ask_for_file(session)
    elif page in ("data", "check"):
        _offer_other_reading(session)
    data = session.data
    alone = page not in _PAGES_OF_BOTH_SIDES and not session.stands_alone(page)
    if session.choices.against and alone and not session.awaited:
        st.caption(plain(f"This page uses side A's table, {data.name}."))
    if data.on_dask and page not in ("compare", "export"):
        st.caption(
            f"This page uses a sample of at most {len(data.frame):,} of the {data.n_rows:,} rows."
        )
