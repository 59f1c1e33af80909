"""The evidence below Compare's score plots."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.charts import comparison_figures as charts
from dashboard.charts.small_multiples import strips
from dashboard.controls import layout, sides, tables, widgets
from dashboard.controls.widgets import draw, plain, tagged
from dashboard.session.state import Session
from pca_core import Comparison, Fit
from pca_core.comparing import evidence
from pca_core.fitting.fit import LEADING
from pca_core.inference.stability import noise_floor
from pca_core.narrating.figures import axes_summary
from pca_core.narrating.sampling_noise import with_limit
from pca_core.narrating.verdict import Verdict
from pca_core.wording import correlation


def _each_side(c: Comparison, view: Callable[[str, Fit], None]) -> None:
    for column, side, fitted in zip(layout.halves(), "AB", (c.a, c.b), strict=True):
        with column:
            view(side, fitted)


def _figures(c: Comparison, verdict: Verdict, components: tuple[int, int]) -> None:
    for side, fitted in (("A", c.a), ("B", c.b)):
        about_color = separation.summary if (separation := verdict.separations.get(side)) else ""
        summary = axes_summary(fitted, components)
        st.markdown(f"{tagged(side, side)}: {plain(summary)} {plain(about_color)}")
    with widgets.progress("Resampling") as report:
        floor = noise_floor({"A": c.a, "B": c.b}, report)
    st.markdown(plain(with_limit(verdict.facts, floor)))

    def trail(side: str, fitted: Fit) -> None:
        steps = (
            f"- {plain(step)}: {rows:,} rows, {columns:,} columns"
            for step, rows, columns in evidence.what_is_left(fitted)
        )
        st.markdown("\n".join([tagged(side, f"What is left in {side}"), *steps]))

    if any(len(evidence.what_is_left(fitted)) > 1 for fitted in (c.a, c.b)):
        _each_side(c, trail)


def _map(c: Comparison) -> None:
    if c.n_shared_rows < 2:
        st.info("The sides have no two rows in common, so their scores cannot be compared.")
    else:
        draw(charts.component_map(c), titled=False)


def _tracked(side: str, fitted: Fit) -> None:
    if figure := charts.tracked(side, fitted):
        draw(figure)
    else:
        st.info(
            f"{side} has no label with groups, and no outcome outside the fit, to hold against it."
        )


def _numbers(c: Comparison) -> None:
    kind = st.radio(
        "Table",
        ["Eigenvalues", "Weights", "Loadings", "Scores", "Angles"],
        horizontal=True,
        label_visibility="collapsed",
    )

    if kind == "Eigenvalues":
        _each_side(c, _eigenvalues)
    elif kind == "Angles":
        tables.grid(c.angles.to_frame("Degrees between A's and B's weights"), width="content")
        if c.rv is not None:
            st.caption(
                f"The RV coefficient of the PC1-PC2 scores is {correlation(c.rv)}. It mostly "
                "reflects PC1."
            )
    else:
        tables.grid(_by_component(c, kind))
        st.caption(
            f"Result has all digits, and what lies beyond {LEADING} components or "
            f"{tables.MOST_ROWS:,} rows."
        )


def _eigenvalues(side: str, fitted: Fit) -> None:
    st.markdown(tagged(side, side))
    tables.grid(evidence.spectrum(fitted), shares=("Share", "Cumulative"))


def _by_component(c: Comparison, kind: str) -> pd.DataFrame:
    if kind != "Scores":
        return evidence.weights_side_by_side(c, LEADING, as_loadings=kind == "Loadings")
    first = (each.rows.index[: tables.MOST_ROWS].astype(str) for each in (c.a, c.b))
    names = dict.fromkeys(name for each in first for name in each)
    return evidence.scores_of({"A": c.a, "B": c.b}, names, range(LEADING))


def _moved(session: Session, c: Comparison, component: str) -> None:
    if c.n_shared_rows < 2 or int(component[2:]) > c.rank_within(int(component[2:])):
        st.info(f"The sides have no scores on {component} for the same rows.")
        return
    table = evidence.moved_most(c, component)
    if table.empty:
        st.info(f"Every row keeps its rank on {component}.")
        return
    names = table.index.astype(str)

    def ticked(rows: list[int]) -> None:
        others = [name for name in session.view.marked if name not in names]
        session.view.mark([*others, *names[rows]])

    marked = [k for k, name in enumerate(names) if name in session.view.marked]
    st.caption(f"Rank 1 is the highest score on {component}. Tick a row to mark it in both plots.")
    # The browser keeps ticks by position, so other rows need another table.
    key = widgets.once("moved", list(names))
    tables.grid(table, width="content", **widgets.ticked_rows(key, marked, ticked))


def _weights(session: Session, c: Comparison) -> str:
    """Draw the variance and one component's weights, and return that component's name."""
    left, right = layout.halves()
    with left:
        draw(charts.variance(c))
    with right:
        slot = st.container()
        offered = dict.fromkeys([*range(5), *session.choices.axes])
        names = [f"PC{k + 1}" for k in offered if k < max(c.a.most_components, c.b.most_components)]
        chosen = st.radio("Component", names, horizontal=True, label_visibility="collapsed")
        with slot:
            draw(charts.weights(c, int(chosen[2:]) - 1))
    return chosen


def show(session: Session, c: Comparison, verdict: Verdict) -> None:
    color = sides.color_of(session)
    for figure in (*strips(c, color, layout.width()), *charts.spectra(c, color, layout.width())):
        draw(figure)
    details = st.expander("Details", key="details open", on_change="rerun")
    if not details.open:
        return
    with details:
        chosen = _weights(session, c)
        views = {
            "Figures": partial(_figures, c, verdict, session.choices.axes),
            "A's components and B's": partial(_map, c),
            "What they track": partial(_each_side, c, _tracked),
            "Rows that moved": partial(_moved, session, c, chosen),
            "The numbers": partial(_numbers, c),
        }
        widgets.tabs("details", views)
