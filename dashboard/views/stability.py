"""How much of each side is sampling noise."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.charts import bars, curves
from dashboard.controls import layout, sides, widgets
from dashboard.controls.widgets import draw, plain
from dashboard.session.state import Session
from pca_core import Fit, Stability, stability
from pca_core.comparing import evidence
from pca_core.inference.stability import noise_floor
from pca_core.narrating import sampling_noise

Results = dict[str, tuple[Fit, Stability]]


def _components(fits: dict[str, Fit], results: Results) -> None:
    # Parallel analysis runs here, under a progress bar. The results then find it in the cache.
    for side, (fitted, _) in results.items():
        with widgets.progress(f"Shuffling the columns of {side}") as report:
            stability(fitted.data, fitted.recipe, progress=report)
    for column, (side, fitted) in zip(layout.halves(), fits.items(), strict=False):
        with column.container(gap="xsmall"):
            sides.heading(side, fitted)
            shares = evidence.all_shares(fitted)
            if side not in results:
                title = f"{fitted.share_of.capitalize()} explained"
                draw(bars.bars(title, shares.to_frame(side), "share"))
                continue
            result = results[side][1]
            draw(
                bars.scree(
                    side, shares, result.share_intervals, result.chance_shares, result.n_components
                ),
                titled=False,
            )
            st.markdown(widgets.bullets(sampling_noise.components(fitted, result)))
    if not results:
        return
    st.caption(
        "Bars: each component's share, with its 95% interval. Dashed line: what shuffled columns "
        "reach by chance 5% of the time (parallel analysis). Pale bars do not clear it. "
        "Shuffling keeps each column's spread, so unless the columns are standardized, a wide one "
        "alone can reach the line."
    )


def _intervals(fitted: Fit, result: Stability, component: str) -> tuple[pd.Series, pd.Series]:
    """Return the ends of the weights' intervals, mirrored where the plots are."""
    low, high = result.weights_low[component], result.weights_high[component]
    return (-high, -low) if int(component[2:]) - 1 in fitted.flipped else (low, high)


def _span(results: Results, component: str) -> bars.Span:
    """Return the axis range that covers 0 and both sides' intervals for the weights."""
    ends = [0.0]
    for fitted, result in results.values():
        if component in result.weights_low:
            low, high = _intervals(fitted, result, component)
            ends += [low.min(), high.max()]
    return float(min(ends)), float(max(ends))


def _weights(results: Results) -> None:
    names = max((list(result.angle_limits.index) for _, result in results.values()), key=len)
    name = st.radio("Component", names, horizontal=True, label_visibility="collapsed")
    span = _span(results, name)
    for column, (side, (fitted, result)) in zip(layout.halves(), results.items(), strict=False):
        with column:
            sides.heading(side, fitted)
            if name not in result.weights_low:
                st.info(f"{side} has no {name} large enough to resample.")
                continue
            st.markdown(plain(sampling_noise.weights(fitted, result, name)))
            weights = evidence.weights_of(fitted, int(name[2:]) - 1)
            low, high = _intervals(fitted, result, name)
            if fitted.has_ordered_columns:
                draw(curves.weight_band(side, weights, low, high, fitted.data), titled=False)
            else:
                intervals = low.to_frame(side), high.to_frame(side)
                table = weights.to_frame(side)
                figure = bars.bars("Weights", table, "number", intervals=intervals, span=span)
                draw(figure, titled=False)
    st.caption("Weights with their 95% intervals.")


def show(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Stability", anchor=False, help=sides.TERMS)
    fits = sides.fitted_sides(session)
    if not fits:
        return
    with widgets.progress("Resampling") as report:
        floor = noise_floor(fits, report, patient=True)
    results = {side: (fits[side], result) for side, result in floor.results.items()}
    widgets.answer(sampling_noise.stability_headline(floor))
    if results:
        st.caption(plain(sampling_noise.score_limits(floor)))
    if doubts := sampling_noise.caveats(floor):
        say = st.warning if floor.distrusted else st.markdown
        say(plain(" ".join(doubts)))
    if not results:
        _components(fits, results)
        return
    views = {
        "How many components": partial(_components, fits, results),
        "Weights": partial(_weights, results),
    }
    widgets.tabs("stability", views)
