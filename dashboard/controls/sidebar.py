"""The data, the color and the way around."""

from itertools import chain

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.editor import editor
from dashboard.controls.widgets import action, plain
from dashboard.session.state import OWN, File, Session
from pca_core.data.examples import EXAMPLES
from pca_core.teaching.scenarios import SCENARIOS
from pca_core.wording import count

GROUPS = {
    "Your data": ("compare", "recipes", "data", "check", "stability", "export"),
    "Explain it": ("how", "scenarios"),
}


def _data(session: Session) -> None:
    def upload() -> None:
        file = st.session_state["upload"]
        if not file:
            session.refused = None
        elif file.file_id != st.session_state.get("upload opened"):  # See `widgets.bound`.
            st.session_state["upload opened"] = file.file_id
            session.open(File(file.name, file.getvalue()))

    def color(name: str | None) -> None:
        if name is not None and name not in session.data.frame.columns:
            session.data.row_labels.text(name)
        session.update(color=name)

    data = session.data
    own = session.tables.get(OWN)
    titles = ({OWN: own.data.name} if own else {}) | {k: e.title for k, e in EXAMPLES.items()}
    if session.awaited:
        st.selectbox(
            "Data",
            list(titles),
            None,
            titles.__getitem__,
            placeholder="Or open an example",
            **widgets.bound("instead", None, session.choose),
        )
    else:
        about = EXAMPLES[session.current].about if session.current in EXAMPLES else None
        widgets.menu("Data", "table", titles, session.current, session.choose, help=about)
    larger = (
        "CSV, Excel, Parquet, Stata or SPSS, also as .gz or .zip. Past the size limit, start the "
        "dashboard on the file: `pca-lens FILE`."
    )
    st.file_uploader("Your own table", key="upload", on_change=action(upload), help=larger)
    if not session.awaited:
        names = chain(data.labels, data.features)
        widgets.choose_one("Color by", "color", names, session.analysis.color, color, "Nothing")


def show(session: Session, current: str) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            if session.editing and current == "compare" and not session.awaited:
                editor(session, session.editing)
            st.subheader("PCA Lens", anchor=False)
        _data(session)
        for title, pages in GROUPS.items():
            st.caption(title)
            with st.container(gap="xxsmall"):
                for page in pages:
                    label = None
                    if page == "data" and session.data.notes:
                        label = f"Data ({count(len(session.data.notes), 'note')})"
                    st.page_link(session.pages[page], label=label, width="stretch")
        if current in SCENARIOS:
            with st.container(gap="xxsmall"):
                for page in SCENARIOS:
                    st.page_link(session.pages[page], width="stretch")
        if session.analysis.pins:
            st.caption("Pins")
        for i, pin in enumerate(session.analysis.pins):
            st.button(
                plain(pin.name),
                key=f"return {i}",
                icon=":material/keep:",
                type="tertiary",
                on_click=action(session.return_to, pin),
            )
