"""The choices of how scores are drawn, which Compare and Result share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from dashboard.charts.colors import Legend
from dashboard.charts.score_plots import has_arrows, has_lines, has_names
from dashboard.controls import widgets
from dashboard.controls.widgets import action, bound, plain
from dashboard.session.state import Session
from pca_core import Fit
from pca_core.saving.choices import MOST_COMPONENTS


def n_components(fits: Mapping[str, Fit]) -> int:
    """How many components the menus offer."""
    return min(max((each.most_components for each in fits.values()), default=0), MOST_COMPONENTS)


def style(session: Session, name: str, current: Any) -> dict[str, Any]:
    """Arguments for a control that sets one field of the choices."""
    return bound(name, current, lambda value: session.restyle(**{name: value}))


def axes(session: Session, fits: Mapping[str, Fit], side: str) -> None:
    """Draw each axis's menu, and a button that flips it on `side`."""
    names = {k: f"PC{k + 1}" for k in range(max(n_components(fits), 2))}
    for i, label in enumerate(("Across", "Up")):
        component = session.choices.axes[i]
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            widgets.menu(label, f"axis {i}", names, component, partial(session.set_axis, i))
            st.button(
                "Flip",
                key=f"flip {i}",
                help=f"Mirror this axis in {side}, and in the other side if it is alike there. A "
                "component's sign is arbitrary. Every download follows.",
                disabled=side not in fits,
                on_click=action(session.flip, side, component),
            )


def switches(session: Session, fits: Mapping[str, Fit], with_ends: bool = True) -> None:
    """Draw the switches for what stands beside these fits' dots and, `with_ends`, their axes."""
    drawn = session.choices
    st.toggle(
        "Arrows",
        help="Up to six columns with the largest loadings.",
        **style(session, "arrows", any(has_arrows(each, drawn.arrows) for each in fits.values())),
    )
    st.toggle(
        "Row names",
        help="Of many rows, the outermost get theirs, as far as there is room.",
        **style(session, "names", any(has_names(each, drawn.names) for each in fits.values())),
    )
    st.toggle(
        "Ellipses",
        help="Each holds about 95% of its group. They need ten rows in every group.",
        **style(session, "ellipses", drawn.ellipses),
    )
    if with_ends:
        st.toggle(
            "Name the axes' ends",
            help="A second line under each axis says what lies at its two ends.",
            **style(session, "ends", drawn.ends),
        )
    if any(each.rows.cleaned.count < each.data.n_rows for each in fits.values()):
        st.toggle(
            "Draw left-out rows",
            help="The rows that the recipe leaves out are projected, and drawn as hollow marks. "
            "They count in no component, verdict or ellipse.",
            **style(session, "left_out", drawn.left_out),
        )
    if subject := session.data.subject:
        st.toggle(
            "Join each subject's rows",
            help=plain(f"A line for each {subject}, in the table's order."),
            **style(session, "lines", has_lines(session.data, drawn.lines)),
        )


def group_colors(session: Session, legend: Legend) -> None:
    """Draw a color picker for each group."""

    def recolor(group: str, color: str) -> None:
        session.restyle(colors={**session.choices.colors, group: color})

    for k, (group, color) in enumerate(legend.colors.items()):
        st.color_picker(plain(group), **bound(f"group color {k}", color, partial(recolor, group)))
    st.button(
        "Use the default colors",
        help="Readers with red-green color blindness can tell them apart.",
        disabled=not session.choices.colors,
        on_click=action(session.restyle, colors={}),
    )
