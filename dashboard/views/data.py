"""The table as it was read, and the ways to read it differently."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dashboard.controls import layout, tables, widgets
from dashboard.controls.widgets import Change, action, bound, plain
from dashboard.session.state import Session
from dashboard.session.work import File
from pca_core import InputError
from pca_core.data.examples import EXAMPLES
from pca_core.data.labels import AMOUNT, GROUPS, GUESS, roles_of
from pca_core.data.two_tables import reading_notes
from pca_core.reading.delimited import SEPARATORS
from pca_core.reading.options import BELOW_LIMIT, ReadOptions
from pca_core.steps.fills import MISSING, Fill
from pca_core.steps.recipe import with_fill
from pca_core.wording import capitalized, count, listing

_AUTOMATIC = "Automatic"
_FIRST_LABELS = 10
_ROLES = {GUESS: _AUTOMATIC, GROUPS: "Groups", AMOUNT: "An amount"}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "shift_jis", "gb18030")


def _options(session: Session, file: File, options: ReadOptions) -> None:
    def setter(field: str) -> Change:
        def change(value: Any) -> None:
            changed = replace(options, **{field: value})
            try:
                session.open(file, changed)
            except InputError:
                if field == "labels" or not options.labels:
                    raise
                # Other options can give other columns, without the labels chosen so far.
                session.open(file, replace(changed, labels=()))
                session.notify(f"No longer marked as labels: {listing(options.labels)}.")

        return change

    def menu(label: str, field: str, labels: dict[Any, str], **more: Any) -> None:
        value = getattr(options, field)
        labels = labels if value is None else {value: str(value)} | labels
        st.selectbox(
            label,
            list(labels),
            None,
            lambda key: labels.get(key, key),
            placeholder=_AUTOMATIC,
            **more,
            **bound(f"read {field}", value, setter(field)),
        )

    st.markdown(f"**Reading options for {plain(file.name)}**")
    if session.refused:
        st.caption(plain(f"With these options it cannot be read. {session.refused.reason}"))
        st.button(plain(f"Discard {file.name}"), on_click=session.dismiss_refused)
    with st.container(horizontal=True):
        about = "The line with the column names. 0 means that there is none."
        st.number_input(
            "Header row",
            0,
            value=None,
            placeholder=_AUTOMATIC,
            help=about,
            **bound("read header_row", options.header_row, setter("header_row")),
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
        features = () if session.refused else session.data.features
        about = "Such as a group coded 1, 2, 3. A label can color the plots, but is not fitted."
        widgets.choose_some(
            "Numeric columns that are labels",
            "read labels",
            features,
            options.labels,
            lambda names: setter("labels")(roles_of(options.labels, names)),
            help=about,
        )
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
    roles = roles_of(options.labels)
    with st.container(horizontal=True):
        for name in list(roles)[:_FIRST_LABELS]:
            widgets.menu(
                plain(f"{name} is"),
                f"read role {name}",
                _ROLES,
                roles[name],
                partial(lambda name, role: setter("labels")(roles | {name: role}), name),
            )


def _shape_options(session: Session, file: File, options: ReadOptions) -> None:
    def reread(**changes: Any) -> None:
        session.open(file, replace(options, **changes))

    def join_sheet(name: str, content: bytes) -> None:
        session.open(replace(file, samples=File(name, content)), options)

    def pivot(names: list[str]) -> None:
        st.session_state["pivot names"] = names
        if len(names) in (0, 3):
            reread(pivot=names or None, labels=())

    sheet, more = st.columns(2, gap="medium")
    with sheet:
        about = (
            "A small table that says what each sample is. It is matched by name, and its columns "
            "become labels."
        )
        widgets.upload("Sample sheet", "sample sheet", join_sheet, help=about)
        if file.samples:
            without = action(session.open, replace(file, samples=None), options)
            st.button(plain(f"Take {file.samples.name} out"), on_click=without)
    with more:
        widgets.menu(
            "Read a value such as <0.5 as",
            "read below_limit",
            BELOW_LIMIT,
            options.below_limit,
            lambda value: reread(below_limit=value),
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
        f"{count(len(data.features), 'numeric column')}.{labels}"
    )
    offered = {each.note for each in data.origin.suggestions}
    said = [note for note in reading_notes(data) if note not in offered]
    preview, notes = layout.halves() if layout.is_narrow() else st.columns([2, 1], gap="medium")
    with preview:
        first = data.frame.columns.isin(data.labels[:_FIRST_LABELS])
        order = np.argsort(~first, kind="stable")
        tables.grid(data.frame.iloc[:, order], digits=10, height=300)
    with notes.container(height=400 if len(said) > 8 else "content", key="scrolls"):
        st.markdown("**What reading skipped or changed**")
        about = [EXAMPLES[session.work.current].about] if session.work.current in EXAMPLES else []
        st.markdown("\n".join(f"- {plain(note)}" for note in said) or "Nothing.")
        st.caption(plain(" ".join(about)))
        if data.numbers.gaps.any() and not session.analysis.a.fills_gaps:
            fills = {key: capitalized(text) for key, text in MISSING.items() if key != "drop"}
            widgets.pick(
                "Fill the gaps on both sides",
                "fill",
                fills,
                lambda key: session.fix_both(lambda recipe: with_fill(recipe, Fill(key))),
            )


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
