"""The data, the color and the way around."""

from itertools import chain

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.editor import editor
from dashboard.controls.widgets import action, plain
from dashboard.session import stored
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core import InputError
from pca_core.data import labels
from pca_core.data.derived import reading_notes
from pca_core.data.examples import EXAMPLES
from pca_core.saving.carrying import pin_for
from pca_core.scenarios import SCENARIOS
from pca_core.wording import count

PAGES = ("compare", "scenarios", "data", "check", "recipes", "stability", "export", "how")


def _data(session: Session) -> None:
    def upload(name: str, content: bytes) -> None:
        if name.lower().endswith(".json"):
            session.restore(content)
        else:
            session.open(File(name, content))

    def color(name: str | None) -> None:
        if name is not None and name not in session.data.frame.columns:
            session.data.row_labels.text(name)
        session.restyle(color=name)

    data = session.data
    current = session.workspace.current
    by_table = session.workspace.open_tables() | {current: session.workspace.work}
    titles = {key: by_table[key].title for key in sorted(by_table) if key not in EXAMPLES}
    titles |= {key: each.title for key, each in EXAMPLES.items()}
    about = EXAMPLES[current].about if current in EXAMPLES else None
    widgets.menu("Data", "table", titles, current, session.choose, help=about)
    larger = (
        "CSV, Excel, Parquet, Stata or SPSS, also as .gz or .zip. Past the size limit, start the "
        "dashboard on the file: `pca-lens FILE`. A saved analysis (.json) is applied to the table."
    )
    widgets.upload("Your own table", "upload", upload, help=larger)
    _offer(session)
    if not session.awaited:
        names = chain(data.labels, data.features)
        widgets.choose_one("Color by", "color", names, session.color, color, "Nothing")
        _shape(session)


def _offer(session: Session) -> None:
    """Offer work that was done on another table. None of it comes along unasked."""
    if offer := session.view.offer:
        name = plain(offer.work.title)
        st.button(
            f"Use the work stored for an earlier {name}"
            if offer.whole
            else f"Use the recipes of {name}",
            key="offer",
            size="small",
            on_click=action(stored.accept, session, offer),
        )


def _shape(session: Session) -> None:
    """Offer a second label with groups, if the table has one."""
    data, chosen = session.data, session.choices.shape

    def shape(name: str | None) -> None:
        if name is not None and data.row_labels.is_continuous(name):
            raise InputError(f"{name} is continuous, and shapes need groups.")
        session.restyle(shape=name)

    names = [
        name
        for name in data.labels
        if name != session.color
        and data.role(name) in (labels.GROUPS, labels.TIME)
        and not data.row_labels.is_continuous(name)
    ]
    if names or chosen:
        widgets.choose_one("Shape by", "shape", names, chosen, shape, "The same as color")


def _header(session: Session) -> None:
    history = session.history
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.markdown("**PCA Lens**", width="stretch")
        st.button(
            "Undo",
            icon=":material/undo:",
            type="tertiary",
            on_click=action(session.undo),
            disabled=not history.past,
        )
        st.button(
            "Redo", type="tertiary", on_click=action(session.redo), disabled=not history.undone
        )


def _close(session: Session) -> None:
    def close() -> None:
        st.session_state["close menu"] = False
        session.close()

    if session.workspace.current in EXAMPLES or session.awaited:
        return
    menu = st.popover("Close this table", type="tertiary", key="close menu", on_change="rerun")
    if menu.open:
        stays = "stays, since the server was started on it"
        file = session.workspace.work.file
        table = "leaves this session" if file and file.is_upload else stays
        menu.markdown(
            f"{plain(session.workspace.work.name)} {table}. Its recipes, pins and note are "
            "removed from this browser, and Undo's history is emptied. This cannot be undone."
        )
        menu.button("Close and remove", type="primary", on_click=action(close))


def _pins(session: Session) -> None:
    if session.awaited or not session.analysis.pins:
        return
    st.caption("Pins")
    for pin in session.analysis.pins:
        left_out = pin_for(pin, session.data)[1]
        st.button(
            plain(f"{pin.name} (does not fit)" if left_out else pin.name),
            key=f"return {id(pin)}",
            help=plain(" ".join(left_out)) or None,
            icon=":material/keep:",
            type="tertiary",
            on_click=action(session.return_to, pin),
        )


def show(session: Session, current: str) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            _header(session)
            if session.view.editing and current == "compare" and not session.awaited:
                editor(session, session.view.editing)
        _data(session)
        with st.container(gap="xxsmall"):
            for page in PAGES:
                label = session.pages[page].title
                if page == "data" and (notes := reading_notes(session.data)):
                    label = f"Data ({count(len(notes), 'note')})"
                if page == "scenarios" and current in SCENARIOS:
                    # Streamlit highlights only the link to the very page that is open.
                    label = f"**{label}**"
                st.page_link(session.pages[page], label=label, width="stretch")
        _pins(session)
        _close(session)
