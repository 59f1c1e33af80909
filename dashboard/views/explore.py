"""Many reasonable recipes at once, and whether a conclusion survives them."""

from functools import partial
from itertools import chain

import streamlit as st

from dashboard.charts.colors import Color, shared_legend
from dashboard.charts.inference_plots import specification_curve
from dashboard.charts.small_multiples import thumbnail
from dashboard.controls import layout, sides, widgets
from dashboard.controls.widgets import action, bound, draw, plain
from dashboard.session.state import Session
from pca_core.exploring import exploration
from pca_core.exploring.search import Search, search
from pca_core.inference.separation import axes_in_words
from pca_core.steps.changes import changes_between

PAGE = "recipes"
_MOST_COMPONENTS = 10
_PER_ROW = 4


def _question(session: Session) -> tuple[str | None, str | None, int]:
    """The columns to show and to hide, and the number of components."""
    data = session.data
    given = session.settings(PAGE)
    color = session.color
    names = []
    for key, label, default in (("show", "Should show", color), ("hide", "Should not show", None)):
        name = given.get(key, default)
        name = name if isinstance(name, str) and name in data.frame.columns else None
        change = partial(_adjust, session, key)
        widgets.choose_one(
            label, f"explore {key}", chain(data.labels, data.features), name, change, "Nothing"
        )
        names.append(name)
    size = given.get("components")
    size = size if type(size) is int and 1 <= size <= _MOST_COMPONENTS else 2
    st.number_input(
        "Components",
        1,
        _MOST_COMPONENTS,
        width=140,
        **bound("explore components", size, partial(_adjust, session, "components")),
    )
    return names[0], names[1], size


def _adjust(session: Session, key: str, value: object) -> None:
    if isinstance(value, str):
        session.data.row_labels.column(value)
    session.adjust(PAGE, **{key: value, "chosen": None})


def _sides(session: Session) -> str:
    """The sides that fit the table which is explored."""
    return "A" if session.choices.against else "AB"


def _use_buttons(session: Session, found: Search, k: int, key: str) -> None:
    candidate = found.candidates[k]
    axes = found.axes(k)

    def use(side: str) -> None:
        """Use the recipe, and give Compare the same question and axes."""
        with session.history.one_step():
            session.use_explored(side, candidate.recipe, len(found.candidates))
            if found.shown:
                session.restyle(color=found.shown[0].by.name)
            session.show_axes(axes)

    with st.container(horizontal=True, gap="xsmall"):
        for side in _sides(session):
            chosen = not changes_between(session.recipe(side), candidate.recipe)
            chosen &= session.choices.axes == axes
            st.button(
                f"Is {side}" if chosen else f"Use as {side}",
                key=f"use {key} as {side}",
                disabled=chosen,
                size="small",
                on_click=action(use, side),
            )


def _curve(session: Session, found: Search) -> None:
    choose = session.setter(PAGE, "chosen")

    def clicked() -> None:
        for point in st.session_state["explore curve"]["selection"]["recipe"]:
            choose(point["position"])

    chosen = session.settings(PAGE).get("chosen")
    if type(chosen) is not int or chosen not in found.order:
        chosen = found.order[0] if found.suggested is None else found.suggested
    curve, one = layout.halves(ratio=3)
    with curve:
        width = layout.width() if layout.is_narrow() else layout.width() * 3 // 4
        figure = specification_curve(found, chosen, width)
        draw(figure, titled=False, key="explore curve", on_select=clicked)
    with one.container(gap="xsmall"):
        names = {k: f"{rank}. {found.candidates[k].name}" for rank, k in enumerate(found.order, 1)}
        widgets.menu(
            "Recipe", "explore chosen", names, chosen, choose, label_visibility="collapsed"
        )
        separation = found.shown[chosen]
        candidate = found.candidates[chosen]
        color = Color(found.data, separation.by.name, recipes=(found.candidates[0].recipe,))
        draw(thumbnail(candidate, color, found.axes(chosen)), titled=False)
        about = exploration.about_candidate(found, chosen)
        st.markdown(widgets.small(f"{candidate.recipe.describe()}. {about}"))
        _use_buttons(session, found, chosen, "chosen")


def _pictures(session: Session, found: Search) -> None:
    """One plot for each picture, from its simplest recipe."""
    colored = found.shown[0].by.name if found.shown else session.color
    color = Color(found.data, colored, recipes=(found.candidates[0].recipe,))
    groups = [sorted(group, key=lambda k: found.candidates[k].n_steps) for group in found.pictures]
    st.markdown("**One plot for each picture**")
    if legend := shared_legend(color, layout.width()):
        draw(legend, titled=False)
    for start in range(0, len(groups), _PER_ROW):
        some = groups[start : start + _PER_ROW]
        for number, (column, group) in enumerate(
            zip(st.columns(_PER_ROW, gap="small"), some, strict=False), start + 1
        ):
            first, *others = (found.candidates[k] for k in group)
            with column.container(gap="xxsmall"):
                axes = found.axes(group[0])
                draw(thumbnail(first, color, axes), titled=False)
                on = f", on {axes_in_words(axes)}" if axes != (0, 1) else ""
                alike = f" and {len(others)} alike" if others else ""
                about = plain("; ".join(each.name for each in others)) or None
                st.markdown(f":small[**{plain(first.name)}**{on}{alike}]", help=about)
                _use_buttons(session, found, group[0], str(number))
    st.caption(
        "Each shows PC1 across and PC2 up unless it names others, in standard deviations. All "
        f"recipes keep side {_sides(session)[-1]}'s choice of rows and columns."
    )


def show(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Explore", anchor=False, help=sides.TERMS)
        wanted, unwanted, size = _question(session)
    own = tuple(session.recipe(side) for side in _sides(session))
    with widgets.progress("Fitting every recipe") as report:
        found = search(
            session.data, own[-1], wanted, unwanted, size, 0, own, report, session.choices.axes
        )
    with st.container(gap="xsmall"):
        widgets.answer(exploration.search_headline(found))
        st.markdown(widgets.small(" ".join(exploration.advice(found))))
        if found.further:
            needed = max(found.further[1].components) + 1
            st.button(
                f"Look at {needed} components",
                key="explore further",
                on_click=action(_adjust, session, "components", needed),
            )
        if found.shown:
            _curve(session, found)
        if details := exploration.details(found):
            st.expander("Details").markdown(plain(" ".join(details)))
        _pictures(session, found)
    if found.skipped:
        st.markdown(f"**Left out**\n{widgets.bullets(found.skipped)}")
