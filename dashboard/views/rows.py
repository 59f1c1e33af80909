"""Data check's view of one side's rows: which are unusual and why, and their exclusion."""

import pandas as pd
import streamlit as st

from dashboard.charts.inference_plots import distance_plot
from dashboard.controls import sides, tables, widgets
from dashboard.session.state import Session
from pca_core import Fit
from pca_core.data.dataset import find_rows
from pca_core.inference.unusual_rows import (
    MIN_ROWS_TO_RANK,
    most_unusual,
    plot_distances,
    row_table,
)
from pca_core.wording import count

_LISTED = 500
_SHARES = ("Missing", "Share of PC1", "Share of PC2")


def _marked(session: Session, fitted: Fit) -> list[int]:
    """Return the positions in the fit of the marked rows that it has."""
    found = pd.Index(fitted.rows.positions).get_indexer(find_rows(fitted.data, session.view.marked))
    return [int(position) for position in found if position >= 0]


def _scope(fitted: Fit, listed: int) -> str:
    """Say which rows the table lists."""
    measured = len(fitted.rows.positions)
    if fitted.data.on_dask:
        return (
            f"The {listed:,} most unusual rows in a sample of {measured:,}. Shares are of that "
            "sample. Rows of a Dask table cannot be excluded by name."
        )
    which = "Every fitted row" if listed == measured else f"{listed:,} of {measured:,} rows"
    return f"{which}, the most unusual first. Click a heading to sort, or tick rows to exclude."


def show(session: Session, side: str, fitted: Fit) -> None:
    sides.heading(side, fitted)
    if fitted.n_rows < MIN_ROWS_TO_RANK:
        st.info(f"It takes {MIN_ROWS_TO_RANK} rows for one to be unusual.")
        return
    marked = _marked(session, fitted)
    listed = tuple(dict.fromkeys([*most_unusual(fitted, _LISTED), *marked]))[: tables.MOST_ROWS]
    table = row_table(fitted, listed)
    ticked = [k for k, position in enumerate(listed) if position in marked]

    def clicked() -> None:
        points = st.session_state["row plot"]["selection"]["row"]
        session.view.mark_too(point["row"] for point in points)

    def tick(places: list[int]) -> None:
        session.view.mark(map(str, table.index[places]))

    def exclude() -> None:
        session.exclude_rows(side, table.index[ticked].tolist())
        session.view.mark(())

    figure = distance_plot(side, plot_distances(fitted), listed, [listed[k] for k in ticked])
    widgets.draw(figure, titled=False, key="row plot", on_select=clicked)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(widgets.small(_scope(fitted, len(listed))))
        if not fitted.data.on_dask:
            rows = count(len(ticked), "row") if ticked else "ticked rows"
            reach = "both sides" if session.has_one_table else f"side {side}"
            st.button(
                f"Exclude {rows} from {reach}",
                "once exclude rows",
                on_click=widgets.action(exclude),
                disabled=not ticked,
            )
    tables.grid(table, _SHARES, **widgets.ticked_rows("ticked rows", ticked, tick))
