"""The table in which the user changes the words of the figure, its caption and the methods."""

import pandas as pd
import streamlit as st

from dashboard.controls.tables import MOST_ROWS
from dashboard.controls.widgets import action
from dashboard.session.state import Session
from pca_core.fitting.fit import Fit
from pca_core.narrating.result import methods
from pca_core.words import Entry, Offered, entries

_YOURS = "Your word"
_VISIBLE_ROWS = 12


def _entries(session: Session, offered: Offered) -> list[Entry]:
    """List the figure's words, and then those that only the methods paragraph has."""
    choices = session.choices
    fitted = session.sides.attempts["AB".index(choices.side)]
    if not isinstance(fitted, Fit):
        return entries(choices.words, offered)
    return entries(
        choices.words,
        offered,
        lambda words: methods(fitted, choices.color, choices.axes, words=words),
    )


def show(session: Session, offered: Offered) -> None:
    """Draw the table for the words that a figure has `offered`."""
    shown = _entries(session, offered)[:MOST_ROWS]
    table = pd.DataFrame(
        [(each.kind, each.default, each.own) for each in shown], columns=["What", "Word", _YOURS]
    )
    # The editor keeps its edits by position. It is replaced whenever the table changes, by an edit
    # or from outside, so that no old edit comes back or lands in another row.
    edits = st.session_state.get("word edits", 0)
    key = f"words {edits} {hash(tuple(shown))}"

    def change() -> None:
        st.session_state["word edits"] = edits + 1
        rename = session.choices.rename
        for row, cells in st.session_state[key]["edited_rows"].items():
            if _YOURS in cells:
                rename = shown[int(row)].changed(rename, cells[_YOURS] or "")
        session.restyle(rename=rename)

    st.data_editor(
        table,
        column_config={_YOURS: st.column_config.TextColumn(width="medium")},
        disabled=["What", "Word"],
        hide_index=True,
        height=460 if len(shown) > _VISIBLE_ROWS else "content",
        key=key,
        on_change=action(change),
    )
    st.caption("Type under Your word, or paste a column there. An empty cell changes nothing.")
