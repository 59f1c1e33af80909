"""The table as it was read, and the ways to read it differently."""

from typing import Any

import numpy as np
import streamlit as st

from dashboard.controls import layout, tables, widgets
from dashboard.controls.reading import (
    family_menu,
    feature_names_menu,
    reread,
    role_editor,
    sample_sheet,
    subject_menu,
)
from dashboard.controls.widgets import Change, action, bound, plain
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core.data.derived import reading_notes
from pca_core.data.examples import EXAMPLES
from pca_core.reading.delimited import SEPARATORS
from pca_core.reading.options import BELOW_LIMIT, ReadOptions
from pca_core.steps.fills import MISSING, Fill
from pca_core.steps.recipe import with_fill
from pca_core.wording import capitalized, count, listing

_AUTOMATIC = "Automatic"
_FIRST_LABELS = 10
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "shift_jis", "gb18030")


def _options(session: Session, file: File, options: ReadOptions) -> None:
    def setter(field: str) -> Change:
        if field == "sheet":
            return lambda name: session.open_sheet(file, name)
        return lambda value: reread(session, file, options, **{field: value})

    def menu(label: str, field: str, labels: dict[Any, str], **more: Any) -> None:
        value = getattr(options, field)
        labels = labels if value is None else {value: str(value)} | labels
        widgets.menu(label, f"read {field}", labels, value, setter(field), _AUTOMATIC, **more)

    st.markdown(f"**Reading options for {plain(file.name)}**")
    if session.refused:
        st.caption(plain(f"With these options it cannot be read. {session.refused.reason}"))
        st.button(plain(f"Discard {file.name}"), on_click=session.dismiss_refused)
    with st.container(horizontal=True):
        about = "The line with the column names. 0 means that there is none."
        widgets.optional_number(
            "Header row",
            "read header_row",
            options.header_row,
            setter("header_row"),
            placeholder=_AUTOMATIC,
            help=about,
        )
        menu("Decimal mark", "decimal", {".": "point", ",": "comma"})
        if file.sheets:
            menu("Sheet", "sheet", {name: name for name in file.sheets})
        else:
            menu("Separator", "separator", dict(SEPARATORS))
            menu(
                "Encoding", "encoding", {name: name for name in _ENCODINGS}, accept_new_options=True
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # A sample sheet decides that by itself.
        if not file.samples:
            st.checkbox(
                "Samples are in columns",
                help="Transpose the table.",
                **bound("read transpose", options.transpose, setter("transpose")),
            )
        about = (
            "The columns lie along an axis, as wavelengths do. Weights are then drawn as curves."
        )
        st.checkbox(
            "Columns are ordered",
            help=about,
            **bound("read ordered", session.data.ordered, setter("ordered")),
        )


def _shape_options(session: Session, file: File, options: ReadOptions) -> None:
    def pivot(names: list[str]) -> None:
        st.session_state["pivot names"] = names
        if len(names) in (0, 3):
            reread(session, file, options, pivot=names or None, labels=())

    sheet, more = st.columns(2, gap="medium")
    with sheet:
        sample_sheet(session, file, options)
    with more:
        widgets.menu(
            "Read a value such as <0.5 as",
            "read below_limit",
            BELOW_LIMIT,
            options.below_limit,
            lambda value: reread(session, file, options, below_limit=value),
        )
        chosen = st.session_state.get("pivot names", [])
        chosen = chosen if 0 < len(chosen) < 3 else options.pivot or []
        columns = options.pivot or session.data.frame.columns
        widgets.choose_some(
            "Long table: its row, column and value",
            "read pivot",
            columns,
            chosen,
            pivot,
            max_selections=3,
        )


def _preview(session: Session) -> None:
    data = session.data
    labels = f" The labels are: {listing(data.labels, 5)}." if data.labels else ""
    widgets.answer(
        f"{data.name} has {count(data.n_rows, 'row')} and "
        f"{count(len(data.features), 'measurement')}.{labels}"
    )
    offered = {each.note for each in data.origin.suggestions}
    read_notes = [note for note in reading_notes(data) if note not in offered]
    preview, notes = layout.halves(ratio=2)
    with preview:
        if session.reading and not session.refused:
            family_menu(session, *session.reading)
        feature_names_menu(session)
        role_editor(session)
        if session.reading and not session.refused:
            subject_menu(session, *session.reading)
    with notes.container(height=400 if len(read_notes) > 8 else "content", key="scrolls"):
        st.markdown("**What reading skipped or changed**")
        st.markdown(widgets.bullets(read_notes) or "Nothing.")
        if example := EXAMPLES.get(session.workspace.current):
            st.caption(plain(example.about))
        if data.numbers.n_missing.any() and not session.choices.a.fills_missing:
            fills = {key: capitalized(text) for key, text in MISSING.items() if key != "drop"}
            widgets.pick(
                "Fill the missing values on both sides",
                "fill",
                fills,
                lambda key: session.fix_both(lambda recipe: with_fill(recipe, Fill(key))),
            )
    first = data.frame.columns.isin(data.labels[:_FIRST_LABELS])
    tables.grid(data.frame.iloc[:, np.argsort(~first, kind="stable")], digits=10, height=220)


def show(session: Session) -> None:
    st.subheader("Data", anchor=False)
    if not session.awaited:
        _preview(session)
    if session.reading:
        _options(session, *session.reading)
        _shape_options(session, *session.reading)

    def paste() -> None:
        if st.session_state["pasted"].strip():
            session.open(File("Pasted cells", st.session_state["pasted"].encode(errors="replace")))

    with st.expander("Paste cells from a spreadsheet"), st.form("paste", border=False):
        st.text_area("Cells, with the column names in the first row", key="pasted")
        st.form_submit_button("Use these cells", on_click=action(paste))
