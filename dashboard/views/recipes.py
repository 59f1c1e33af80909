"""Every sensible recipe at once."""

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.charts import bars, points
from dashboard.charts.colors import Color
from dashboard.controls import sides, widgets
from dashboard.controls.widgets import action, draw, plain
from dashboard.session.state import Session
from pca_core.uncertainty.sweep import Entry, Sweep, sweep
from pca_core.wording import count


def _about(session: Session, result: Sweep, number: int, entry: Entry) -> None:
    label = session.analysis.color
    text = f"**{number}. {entry.name}**"
    if label and (shares := result.label_share(entry, label)) is not None:
        text += f"  \nR²: PC1 {shares[0]:.1%}, PC2 {shares[1]:.1%}"
    st.markdown("  \n".join(f":small[{line}]" for line in text.split("  \n")))
    with st.container(horizontal=True, gap="xsmall"):
        for side in "AB":
            chosen = session.recipe(side) == entry.recipe
            st.button(
                f"Is {side}" if chosen else f"Use as {side}",
                key=f"use {number} as {side}",
                disabled=chosen,
                size="small",
                on_click=action(session.use, side, entry.recipe, "compare"),
            )


def _agreement(result: Sweep, order: list[int]) -> None:
    names = [f"{n}. {result.entries[i].name}" for n, i in enumerate(order, 1)]
    table = pd.DataFrame(
        result.agreement[np.ix_(order, order)], names, [str(n + 1) for n in range(len(order))]
    )
    shades = table.where(result.same[np.ix_(order, order)], table / 3)
    about = (
        "The weaker of the two correlations between the best-matching axes of two score plots. "
        "Dark cells are the pairs that Compare calls the same picture, also across groups."
    )
    draw(bars.heat_map("How far the recipes agree", table, "correlation", about, shades))


def show(session: Session) -> None:
    st.subheader("All recipes", anchor=False, help=sides.TERMS)
    with widgets.progress("Fitting every recipe") as report:
        result = sweep(session.data, session.analysis.a, report)
    color = Color(result.data, session.analysis.color)
    order = [i for picture in result.pictures for i in picture]
    with st.container(gap="xsmall"):
        widgets.answer(result.headline)
        st.markdown(plain(f"{result.always} {result.depends}"))
        if color.column and result.label_share(result.entries[0], color.column) is not None:
            name = plain(color.column)
            st.caption(f"R² is the share of a component's variance that “{name}” accounts for.")
        for k, picture in enumerate(result.pictures, 1):
            st.markdown(f"**Group {k}:** {count(len(picture), 'recipe')} with one picture")
            for start in range(0, len(picture), points.PER_ROW):
                some = picture[start : start + points.PER_ROW]
                first = k == 1 and not start and color.legend is not None
                draw(
                    points.thumbnails([result.entries[i] for i in some], color, first), titled=False
                )
                for column, i in zip(st.columns(points.PER_ROW, gap=None), some, strict=False):
                    with column.container(gap="xxsmall"):
                        _about(session, result, order.index(i) + 1, result.entries[i])
    st.caption(
        "Each plot shows PC1 across and PC2 up, for at most about 300 rows. All recipes keep side "
        "A's other steps. None is the right one: each rests on other assumptions."
    )
    if len(order) > 1:
        _agreement(result, order)
    if result.skipped:
        st.markdown(
            "\n".join(["**Skipped**", *(f"- {plain(reason)}" for reason in result.skipped)])
        )
