"""The table in which the user changes the words of the figure, its caption and the methods."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.charts.result_figure import result_methods
from dashboard.controls.tables import MOST_ROWS
from dashboard.controls.widgets import action
from dashboard.session.state import Session
from pca_core.fitting.fit import Fit
from pca_core.words import Entry, Offered, entries

_YOURS = "Your word"
_VISIBLE_ROWS = 12


def _entries(session: Session, offered: Offered) -> list[Entry]:
    """List the figure's words, and then those that only the methods paragraph has."""
    choices = session.choices
    fitted = session.sides.attempts["AB".index(choices.side)]
    if not isinstance(fitted, Fit):
        return entries(choices.words, offered)
    return entries(choices.words, offered, partial(result_methods, choices, fitted))


@dataclass
class _Editor:
    """The entries and the mapping that an editor began with, and the mapping that it `made`."""

    shown: list[Entry]
    first: Mapping[str, str]
    made: Mapping[str, str]
    key: str = field(default_factory=lambda: f"words {secrets.token_hex(4)}")


def _editor(shown: list[Entry], rename: Mapping[str, str]) -> _Editor:
    """Return the editor on screen, or a new one if its rows or the words changed from outside.

    It must outlive its own edits, or a word that is typed while the figure is redrawn would be
    lost. It keeps them by position, so it must not outlive anything else.
    """
    last: _Editor | None = st.session_state.get("words editor")
    if (
        last is None
        or last.key not in st.session_state
        or last.made != rename
        or [(e.key, e.default) for e in last.shown] != [(e.key, e.default) for e in shown]
    ):
        last = st.session_state["words editor"] = _Editor(shown, rename, rename)
    return last


def show(session: Session, offered: Offered) -> None:
    """Draw the table for the words that a figure has `offered`."""
    editor = _editor(_entries(session, offered)[:MOST_ROWS], session.choices.rename)

    def change() -> None:
        rename = editor.first
        for row, cells in st.session_state[editor.key]["edited_rows"].items():
            if _YOURS in cells:
                rename = editor.shown[int(row)].changed(rename, cells[_YOURS] or "")
        session.restyle(rename=rename)
        editor.made = session.choices.rename

    rows = [(each.kind, each.default, each.own) for each in editor.shown]
    st.data_editor(
        pd.DataFrame(rows, columns=["What", "Word", _YOURS]),
        column_config={_YOURS: st.column_config.TextColumn(width="medium")},
        disabled=["What", "Word"],
        hide_index=True,
        height=460 if len(rows) > _VISIBLE_ROWS else "content",
        placeholder="",
        key=editor.key,
        on_change=action(change),
    )
    st.caption("Type under Your word, or paste a column there. Empty a cell to restore its word.")
