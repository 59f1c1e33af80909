"""One finished result: the figure as it is saved, its words, and the other downloads."""

import streamlit as st

from dashboard.charts.figure import Figure
from dashboard.charts.result_figure import SIZES, Size, result_caption, result_figure
from dashboard.controls import drawing, layout, reading, sides, tables, widgets
from dashboard.controls.drawing import style
from dashboard.controls.widgets import bound, plain
from dashboard.export.images import Image, image
from dashboard.session.state import Session
from dashboard.views import downloads
from pca_core import Fit, InputError
from pca_core.comparing.sides import OTHER_SIDE
from pca_core.errors import caught
from pca_core.inference.stability import may_be_noise
from pca_core.narrating.figures import index_rows
from pca_core.narrating.result import methods
from pca_core.saving.spreadsheet import stem

_CONTROLS_PIXELS = 270


def _image(figure: Figure, size: Size) -> Image:
    """Draw the figure, unless it is the one that this visitor saw last."""
    wanted = figure.standalone(size.pixels), size
    last: tuple[object, Image] | None = st.session_state.get("result image")
    if last is None or last[0] != wanted:
        last = st.session_state["result image"] = wanted, image(*wanted)
    return last[1]


def _preview(session: Session, figure: Figure) -> None:
    drawn = session.choices
    size = SIZES[drawn.size]
    saved = caught(_image, figure, size)
    if isinstance(saved, InputError):
        st.warning(plain(saved))
        return
    name = f"{stem(session.data)}-figure"
    with st.container(horizontal=True, gap="xsmall"):
        downloads.download("PNG, 300 dpi", saved.png, f"{name}.png", primary=True)
        downloads.download("PDF", saved.pdf, f"{name}.pdf")
        downloads.download("SVG", saved.svg, f"{name}.svg")
    st.image(saved.svg(), width=size.pixels)


def _controls(session: Session, fits: dict[str, Fit]) -> None:
    drawn = session.choices
    widgets.radio(
        "Side",
        "side",
        {side: side for side in "AB"},
        drawn.side,
        lambda side: session.restyle(side=side),
        horizontal=True,
    )
    if drawn.side in fits:
        sides.heading(drawn.side, fits[drawn.side])
    st.text_input(
        "Title",
        placeholder="No title",
        **bound("title", drawn.title or "", lambda text: session.restyle(title=text or None)),
    )
    labels = {key: size.label for key, size in SIZES.items()}
    widgets.menu("Size", "size", labels, drawn.size, lambda key: session.restyle(size=key))
    st.toggle("Show both sides", **style(session, "both", drawn.both))
    drawing.switches(session, {s: f for s, f in fits.items() if drawn.both or s == drawn.side})
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Axes", icon=":material/open_with:"):
            drawing.axes(session, fits, drawn.side)
        legend = sides.color_of(session).legend
        if legend and legend.groups:
            with st.popover("Colors", icon=":material/palette:"):
                drawing.group_colors(session, legend)


def _words(session: Session, fitted: Fit, figure: Figure) -> None:
    choices = session.choices
    widgets.copyable("Caption", result_caption(choices, session.data, figure))
    among = choices.chosen_among(choices.side)
    widgets.copyable(
        "Methods", methods(fitted, choices.color, choices.axes, among=among, test=choices.test)
    )
    if choices.color:
        st.toggle("Report the permutation test", **style(session, "test", choices.test))


def _index(session: Session, fits: dict[str, Fit], side: str) -> None:
    other = OTHER_SIDE[side]
    ends = st.expander("Top and bottom rows", key="index", on_change="rerun")
    if not ends.open:
        return
    with ends:
        for component, place in zip(session.choices.axes, layout.halves(), strict=True):
            table = index_rows(fits[side], fits.get(other), component)
            headings = [f"PC{component + 1}", "Rank", f"Rank in {other}"]
            if len(table):
                with place:
                    shown = table.set_axis(headings, axis=1).dropna(axis=1, how="all")
                    tables.grid(shown, height="content")
        if session.data.on_dask:
            st.caption("For a Dask table, these are the rows of its sample.")


def _result(session: Session, fits: dict[str, Fit]) -> None:
    side = session.choices.side
    with st.container(horizontal=True, gap="medium"):
        preview = st.container(gap="xsmall")
        with st.container(width=_CONTROLS_PIXELS, gap="xsmall"):
            _controls(session, fits)
    if side in fits:
        figure = result_figure(session.choices, session.data)
        with preview:
            _preview(session, figure)
            if may_be_noise(fits[side]):
                st.warning(
                    "Unrelated columns could give a PC1 this strong by chance, so the axes may "
                    "mean nothing. Stability has the figures."
                )
        _words(session, fits[side], figure)
        _index(session, fits, side)


def show(session: Session) -> None:
    if reading.awaits_shape(session):
        reading.ask_for_shape(session)
        # A saved analysis can answer that question, so the downloads stay.
        fits = sides.fitted_sides(session)
    else:
        st.subheader("Result", anchor=False)
        fits = sides.fitted_sides(session)
        _result(session, fits)
    downloads.show(session, fits)
