"""The table of a table's columns, in which their roles are changed."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from dashboard.controls.tables import MOST_ROWS
from dashboard.controls.widgets import action
from dashboard.session.state import Session
from pca_core import InputError
from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.data.labels import AMOUNT, GROUPS, ID, MEASUREMENT, ROW_NAME, TIME
from pca_core.wording import count

_TITLES = {
    MEASUREMENT: "Measurement",
    ROW_NAME: "Row name",
    GROUPS: "Groups",
    AMOUNT: "Amount",
    ID: "ID",
    TIME: "Time",
}
_ROLES = {title: role for role, title in _TITLES.items()}
_ABOUT_ROLES = (
    "Only measurements are fitted. The other columns can name or color the rows. Double-click a "
    "role to change it, for both sides."
)
_SEARCH_FROM = 30
_VISIBLE_ROWS = 8


def _range(cells: pd.Series) -> str:
    cells = cells.dropna()
    if cells.empty:
        return ""
    if is_number_type(cells.dtype):
        return f"{cells.min():,.7g} to {cells.max():,.7g}"
    levels = cells.unique()
    first = ", ".join(str(level) for level in levels[:3])
    return first if len(levels) <= 3 else f"{count(len(levels), 'value')}: {first}, …"


def summary(data: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Tabulate the role, the gaps and the range of some columns."""
    rows = []
    for name in names:
        cells = data.frame[name] if name in data.frame.columns else data.frame.index.to_series()
        rows.append((name, _TITLES[data.role(name)], int(cells.isna().sum()), _range(cells)))
    return pd.DataFrame(rows, columns=["Column", "Role", "Gaps", "Range"])


def give_role(session: Session, name: str, role: str) -> None:
    file = session.work.desk.file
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


def show(session: Session) -> None:
    data = session.data
    file = session.work.desk.file
    # The few labels come first, or thousands of measurements would hide them.
    names = sorted(data.roles, key=data.is_numeric)
    if len(names) > _SEARCH_FROM:
        sought = st.text_input(
            "Find a column", placeholder="Find a column", label_visibility="collapsed"
        ).casefold()
        names = [name for name in names if sought in name.casefold()]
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
    st.data_editor(
        summary(data, shown),
        column_config={"Role": role},
        disabled=["Column", "Gaps", "Range"] if file else True,
        hide_index=True,
        height=300 if len(shown) > _VISIBLE_ROWS else "content",
        key=key,
        on_change=action(change),
    )
    cut = f" Shown are {len(shown):,} of {len(names):,} columns." if names != shown else ""
    st.caption((_ABOUT_ROLES if file else "Only measurements are fitted.") + cut)
