"""The rows that are marked in Compare's plots."""

from collections.abc import Mapping

import streamlit as st

from dashboard.controls import tables
from dashboard.controls.widgets import action, bound
from dashboard.session.state import Session
from pca_core import Fit, InputError
from pca_core.comparing import evidence
from pca_core.diagnostics.fixes import without_rows
from pca_core.wording import count

_MOST_FOUND = 200


def _search(session: Session) -> None:
    def find(typed: str) -> None:
        text = typed.strip()
        if not text:
            return
        tables_of_sides = dict.fromkeys(map(session.table, "AB"))
        found = [
            n for data in tables_of_sides for n in evidence.rows_named(data, text, _MOST_FOUND)
        ]
        if not found:
            raise InputError(f"No row's name contains “{text}”.")
        session.view.mark_too(found)

    st.text_input(
        "Find a row",
        placeholder="Find a row by name",
        icon=":material/search:",
        label_visibility="collapsed",
        width=340,
        **bound("find", "", find),
    )


def show(session: Session, fits: Mapping[str, Fit]) -> None:
    marked = session.view.marked

    def exclude() -> None:
        session.fix_both(without_rows(list(marked)))
        session.view.mark(())

    with st.container(horizontal=True, vertical_alignment="center"):
        _search(session)
        if not marked:
            return
        st.button(f"Exclude {count(len(marked), 'row')} from both sides", on_click=action(exclude))
        st.button("Clear the marks", on_click=action(session.view.mark, ()))
    st.markdown(f"**Marked: {count(len(marked), 'row')}.**")
    table = evidence.scores_of(fits, marked, session.choices.axes)
    tables.grid(table, height=min(len(table), 10) * 33 + 36)
