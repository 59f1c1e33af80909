"""One finished result: the figure as it is saved, its words, and the other downloads."""

from functools import partial

import streamlit as st

from dashboard.charts.figure import Figure
from dashboard.charts.result_figure import (
    FIGURES,
    SIZES,
    Size,
    drawn_sides,
    result_figure,
    result_methods,
    whole_ranking,
    words_in,
)
from dashboard.controls import drawing, reading, sides, widgets
from dashboard.controls.drawing import style
from dashboard.controls.widgets import bound, plain
from dashboard.export import spreadsheets
from dashboard.export.images import Image, image
from dashboard.session.state import Session
from dashboard.views import downloads, new_rows, words
from pca_core import Fit, InputError
from pca_core.errors import caught
from pca_core.fitting.projected import left_out_rows
from pca_core.inference.stability import may_be_noise
from pca_core.saving.spreadsheet import stem

_CONTROLS_PIXELS = 270
_WIDEST_PREVIEW = 800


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
    name = f"{stem(session.data)}-{drawn.figure}"
    with st.container(horizontal=True, gap="xsmall"):
        downloads.download("PNG, 300 dpi", saved.png, f"{name}.png", primary=True)
        downloads.download("PDF", saved.pdf, f"{name}.pdf")
        downloads.download("SVG", saved.svg, f"{name}.svg")
        if drawn.figure == "ranking":
            ranks = partial(spreadsheets.for_excel, whole_ranking(drawn, session.data))
            downloads.download("All ranks as CSV", ranks, f"{name}.csv")
    st.image(saved.svg(), width=min(size.pixels, _WIDEST_PREVIEW))


def _set(session: Session, name: str, value: str) -> None:
    session.restyle(**{name: value})


def _controls(session: Session, fits: dict[str, Fit]) -> None:
    drawn = session.choices
    widgets.radio(
        "Side",
        "side",
        {side: side for side in "AB"},
        drawn.side,
        partial(_set, session, "side"),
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
    widgets.menu("Size", "size", labels, drawn.size, partial(_set, session, "size"))
    if drawn.figure == "ranking":
        rows = {"ends": "Both ends", "all": "All"}
        widgets.radio(
            "Rows", "ranked", rows, drawn.ranked, partial(_set, session, "ranked"), horizontal=True
        )
    else:
        st.toggle("Show both sides", **style(session, "both", drawn.both))
    if drawn.figure == "scores":
        shown = {side: each for side, each in fits.items() if drawn.both or side == drawn.side}
        drawing.switches(session, shown)
    with st.container(horizontal=True, gap="xsmall"):
        if drawn.figure != "variance":
            with st.popover("Axes", icon=":material/open_with:"):
                drawing.axes(session, fits, drawn.side)
        legend = sides.color_of(session).legend
        if drawn.figure == "scores" and legend and legend.groups:
            with st.popover("Colors", icon=":material/palette:"):
                drawing.group_colors(session, legend)


def _texts(session: Session, fitted: Fit, figure: Figure) -> None:
    choices = session.choices
    widgets.copyable("Caption", figure.caption)
    widgets.copyable("Methods", result_methods(choices, fitted, choices.words))
    if choices.color and choices.figure != "ranking":
        st.toggle("Report the permutation test", **style(session, "test", choices.test))


def _figure(session: Session) -> Figure:
    """Draw the chosen figure, with the rows that this visitor has marked or added."""
    choices, data = session.choices, session.data
    fits = drawn_sides(choices, data) if choices.figure == "scores" else {}
    new = {side: rows for side, each in fits.items() if (rows := new_rows.projected(session, each))}
    return result_figure(choices, data, session.view.marked, new)


def _result(session: Session, fits: dict[str, Fit]) -> None:
    side = session.choices.side
    with st.container(horizontal=True, gap="medium"):
        preview = st.container(gap="xsmall")
        with st.container(width=_CONTROLS_PIXELS, gap="xsmall"):
            _controls(session, fits)
    if side in fits:
        figure = _figure(session)
        with preview:
            _preview(session, figure)
            if session.choices.figure == "scores" and session.choices.left_out:
                for note in left_out_rows(fits[side]).notes:
                    st.warning(plain(note))
            if may_be_noise(fits[side]):
                st.warning(
                    "Unrelated columns could give a PC1 this strong by chance, so the axes may "
                    "mean nothing. Stability has the figures."
                )
        with st.expander("Change the words"):
            words.show(session, words_in(figure, session.choices, session.data))
        if session.choices.figure == "scores":
            with st.expander("Add new rows"):
                new_rows.show(session, fits[side])
        _texts(session, fits[side], figure)


def show(session: Session) -> None:
    if reading.awaits_shape(session):
        reading.ask_for_shape(session)
        # A saved analysis can answer that question, so the downloads stay.
        fits = sides.fitted_sides(session)
    else:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.subheader("Result", anchor=False, width="content")
            widgets.radio(
                "Figure",
                "figure",
                FIGURES,
                session.choices.figure,
                partial(_set, session, "figure"),
                horizontal=True,
                label_visibility="collapsed",
            )
        fits = sides.fitted_sides(session)
        _result(session, fits)
    downloads.show(session, fits)
