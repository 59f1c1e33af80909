"""Controls for how a file is read: its shape, its columns' roles, its subjects and B's table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.controls import tables, widgets
from dashboard.controls.tables import MOST_ROWS
from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core import InputError
from pca_core.data.annotations import annotation_names
from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.data.labels import AMOUNT, GROUPS, ID, MEASUREMENT, ROW_NAME, TIME
from pca_core.data.subjects import LONGEST_RUN
from pca_core.reading.options import ReadOptions
from pca_core.wording import count, listing

_ROLE_TITLES = {
    MEASUREMENT: "Measurement",
    ROW_NAME: "Row name",
    GROUPS: "Groups",
    AMOUNT: "Amount",
    ID: "ID",
    TIME: "Time",
}
_ROLES = {title: role for role, title in _ROLE_TITLES.items()}
_ABOUT_ROLES = (
    "Only measurements are fitted. The other columns can name or color the rows. Double-click a "
    "role to change it, for both sides."
)
_SEARCH_FROM = 30
_VISIBLE_ROWS = 8

# Numbers, so that no column's name can be taken for one of them. From 2 on, they are `replicates`.
_FOUND, _NONE = 0, 1
_MOST_SUBJECT_COLUMNS = 200
_ABOUT_SUBJECT = (
    "The mouse, patient or sample that several rows were measured on. Rows of one subject are not "
    "independent, so chance is judged by subjects. To offer a measurement here, make it an ID."
)


def reread(session: Session, file: File, options: ReadOptions, **changes: Any) -> None:
    """Read the file again with changed options.

    Other options can give other columns. If the roles that the user chose no longer fit them,
    those roles are dropped, with a notice.
    """
    changed = replace(options, **changes)
    try:
        session.reread(file, changed)
    except InputError:
        named = [
            *options.labels,
            *options.measurements,
            *filter(None, [options.names, options.subject or None]),
            *(["replicates"] if options.replicates else []),
        ]
        fresh = replace(
            changed,
            labels=(),
            measurements=(),
            names=None,
            subject=changed.subject and None,
            replicates=changes.get("replicates"),
        )
        if fresh == changed:
            raise
        session.reread(file, fresh)
        if named:
            session.notify(f"The roles chosen for {listing(named)} no longer apply.")


def sample_sheet(session: Session, file: File, options: ReadOptions) -> None:
    """Draw the uploader of a sample sheet, and a button that removes the one in use."""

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
    """Draw a menu of the file's measures, if it has several for the same samples."""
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


def feature_names_menu(session: Session) -> None:
    """Draw a menu of the text columns that can name a transposed table's features."""
    if columns := annotation_names(session.data):
        widgets.choose_one(
            "Name the features by",
            "features by",
            columns,
            session.choices.features_by,
            lambda column: session.restyle(features_by=column),
            none="The file's first column",
            help="For figures, captions and the methods. Recipes keep the first column's names.",
            width=400,
        )


def remedy_buttons(session: Session, file: File, options: ReadOptions) -> None:
    """Draw a button for each other way of reading that the file suggests."""
    for each in session.data.origin.suggestions:
        change = action(reread, session, file, options, **each.options)
        st.button(each.action, type="primary", on_click=change)


def awaits_shape(session: Session) -> bool:
    """Return whether the table looks transposed or long, and the user has not chosen to keep it."""
    kept = session.settings("compare").get("as_is")
    return bool(session.data.origin.suggestions and session.workspace.work.file and not kept)


def ask_for_shape(session: Session) -> None:
    """Ask how to reshape the table. Until then, any verdict would be about the wrong rows."""
    file, options = session.workspace.work.file, session.analysis.reading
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


def _range(cells: pd.Series) -> str:
    cells = cells.dropna()
    if cells.empty:
        return ""
    if is_number_type(cells.dtype):
        return f"{cells.min():,.7g} to {cells.max():,.7g}"
    levels = cells.unique()
    first = ", ".join(str(level) for level in levels[:3])
    return first if len(levels) <= 3 else f"{count(len(levels), 'value')}: {first}, …"


def column_summary(data: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Tabulate the role, the missing values and the range of some columns."""
    rows = []
    for name in names:
        cells = data.frame[name] if name in data.frame.columns else data.frame.index.to_series()
        rows.append((name, _ROLE_TITLES[data.role(name)], int(cells.isna().sum()), _range(cells)))
    return pd.DataFrame(rows, columns=["Column", "Role", "Missing values", "Range"])


def give_role(session: Session, name: str, role: str) -> None:
    """Read the file again with another role for a column. Raises if it cannot take that role."""
    file = session.workspace.work.file
    assert file
    try:
        session.reread(file, session.analysis.reading.with_role(name, role))
    except InputError:
        reason = session.refused.reason if session.refused else ""
        # The file itself is fine, so there is nothing to rescue.
        session.dismiss_refused()
        raise InputError(f"{name} keeps its role. {reason}") from None
    if role == MEASUREMENT and not session.data.is_numeric(name):
        session.undo()
        raise InputError(f"{name} cannot be a measurement: it was not read as numbers.")


def role_editor(session: Session) -> None:
    """Draw the table of columns, in which their roles can be changed."""
    data = session.data
    file = session.workspace.work.file
    # The few labels come first, or thousands of measurements would hide them.
    names = sorted(data.roles, key=data.is_numeric)
    other = session.choices.feature_names
    if len(names) > _SEARCH_FROM:
        sought = st.text_input(
            "Find a column", placeholder="Find a column", label_visibility="collapsed"
        ).casefold()
        names = [name for name in names if sought in f"{name} {other.get(name, '')}".casefold()]
    shown = names[:MOST_ROWS]
    # The editor keeps its edits by position, so each edit ends it and starts a new one.
    edits = st.session_state.get("role edits", 0)
    key = f"roles {edits}"

    def change() -> None:
        st.session_state["role edits"] = edits + 1
        for row, cells in st.session_state[key]["edited_rows"].items():
            if role := _ROLES.get(cells.get("Role")):
                give_role(session, shown[int(row)], role)

    role = st.column_config.SelectboxColumn(options=list(_ROLES), required=True, help=_ABOUT_ROLES)
    summary = column_summary(data, shown)
    if other:
        summary.insert(1, "Shown as", [other.get(name, name) for name in shown])
    st.data_editor(
        summary,
        column_config={"Role": role},
        disabled=["Column", "Shown as", "Missing values", "Range"] if file else True,
        hide_index=True,
        height=300 if len(shown) > _VISIBLE_ROWS else "content",
        key=key,
        on_change=action(change),
    )
    cut = f" Shown are {len(shown):,} of {len(names):,} columns." if names != shown else ""
    st.caption((_ABOUT_ROLES if file else "Only measurements are fitted.") + cut)


def subject_menu(session: Session, file: File, options: ReadOptions) -> None:
    """Draw the menu that chooses the subjects: a column, every N rows, or none."""
    data = session.data
    chosen = options.replicates or (_FOUND if options.subject is None else options.subject or _NONE)
    found = f"Automatic: {data.subject or 'none found'}" if chosen == _FOUND else "Automatic"
    choices: dict[int | str, str] = {_FOUND: found, _NONE: "None: the rows are independent"}
    made = data.guesses.made_labels
    choices |= {name: name for name in data.labels[:_MOST_SUBJECT_COLUMNS] if name not in made}
    if options.subject:
        choices[options.subject] = options.subject
    lengths = () if data.on_dask else range(2, min(LONGEST_RUN + 1, data.n_rows))
    for n in (*lengths, options.replicates):
        if n and data.n_rows % n == 0:
            choices[n] = f"Every {n} rows"

    def change(new: int | str) -> None:
        subject = new if isinstance(new, str) else False if new == _NONE else None
        replicates = new if isinstance(new, int) and new > _NONE else None
        reread(session, file, options, subject=subject, replicates=replicates)

    widgets.menu("Subject", "subject", choices, chosen, change, help=_ABOUT_SUBJECT)


def second_table_menu(session: Session) -> None:
    """Draw the menu that gives side B a version of the table that was processed elsewhere."""

    def upload(name: str, content: bytes) -> None:
        st.session_state["second menu"] = False
        session.open_second(File(name, content))

    menu = st.popover(
        "Table",
        icon=":material/upload_file:",
        help="Compare with a version of the table that was processed elsewhere.",
        type="tertiary",
        key="second menu",
        on_change="rerun",
    )
    if not menu.open:
        return
    second = session.data.pairing.second
    against = session.choices.against
    name = against or (second.name if second else None)
    with menu:
        widgets.upload("A second table, processed elsewhere", "second", upload)
        st.caption("Its rows and columns are matched with A's by name, and it takes A's labels.")
        if name:
            widgets.menu(
                "Side B fits",
                "against",
                {False: session.data.name, True: name},
                against is not None,
                lambda on: session.use_second_table(name if on else None),
            )
