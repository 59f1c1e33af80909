"""The editor of one side's recipe. It stands in the sidebar, so that both plots stay in view."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.recipe_fields import Editable, cleaning_controls, scaling_controls
from dashboard.controls.step_fields import column_field, new_step, step_controls
from dashboard.controls.widgets import action, tagged
from dashboard.session.state import Session
from pca_core.comparing.plotted_rows import default_color
from pca_core.exploring.starting_points import starting_points
from pca_core.steps import REGISTRY
from pca_core.steps.contract import Step
from pca_core.steps.order import caution
from pca_core.steps.recipe import Recipe
from pca_core.wording import capitalized


def order_warning(recipe: Recipe) -> None:
    if mistake := caution(recipe.pipeline):
        about = f"{mistake.message} Edit the steps to swap them."
        st.markdown(":red-badge[:material/warning: Order]", width="content", help=about)


def _icon(
    side: Editable, name: str, about: str, k: int, act: Callable[[], None], disabled: bool = False
) -> None:
    step = side.recipe.pipeline[k]
    st.button(
        "",
        icon=f":material/{name}:",
        key=widgets.once(side.key(f"{about} {k}"), step),
        help=about,
        type="tertiary",
        disabled=disabled,
        on_click=action(act),
    )


def _step(side: Editable, k: int, step: Step) -> None:
    session = side.session
    opened = session.view.open_step == k
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{step.title}**",
            icon=":material/expand_more:" if opened else ":material/chevron_right:",
            key=side.key(f"Open {k}"),
            type="tertiary",
            on_click=partial(session.view.edit_side, side.side, None if opened else k),
        )
        st.space("stretch")
        last = k == len(side.recipe.pipeline) - 1
        _icon(
            side,
            "arrow_upward",
            "Earlier",
            k,
            partial(session.move_step, side.side, k, k - 1),
            k == 0,
        )
        _icon(
            side,
            "arrow_downward",
            "Later",
            k,
            partial(session.move_step, side.side, k, k + 1),
            last,
        )
        _icon(side, "close", "Remove", k, partial(session.replace_step, side.side, k, None))
    if opened:
        st.caption(f"This assumes that {step.assumes}.")
        key = side.key(f"step {k} {type(step).__name__}")
        step_controls(step, key, side.data, partial(session.replace_step, side.side, k))


def _add(side: Editable) -> None:
    session = side.session

    def add(name: str, column: str | None) -> None:
        session.add_step(side.side, new_step(REGISTRY[name], column))

    def chosen(name: str) -> None:
        # The color is what the user wants to see, so no step starts by removing it.
        column = default_color(side.data, other_than=session.color)
        if column is None and column_field(REGISTRY[name]):
            session.view.ask_for_column(name)
        else:
            add(name, column)

    if (name := session.view.adding) and (field := column_field(REGISTRY[name])):
        widgets.choose_one(
            f"{REGISTRY[name].title}: {field.label.lower()}",
            side.key("new column"),
            (*side.data.labels, *side.data.features),
            None,
            partial(add, name),
            placeholder="Choose a column",
        )
    titles = {name: kind.title for name, kind in REGISTRY.items()}
    widgets.pick("Add a step", side.key("add"), titles, chosen)


def _start(side: Editable) -> None:
    points = {point.name: point for point in starting_points(side.data, side.recipe)}
    titles = {name: f"{capitalized(point.kind.value)}: {name}" for name, point in points.items()}

    def start(name: str) -> None:
        side.session.use(side.side, points[name].onto(side.recipe))
        side.session.view.edit_side(side.side)

    widgets.pick("Start from…", side.key("start"), titles, start)


def _caution(side: Editable) -> None:
    if mistake := caution(side.recipe.pipeline):
        st.warning(mistake.message)
        swap = action(side.session.use_steps, side.side, mistake.mended)
        st.button("Swap them", key=side.key("swap"), on_click=swap)


def editor(session: Session, name: str) -> None:
    side = Editable(session, name)
    other = "B" if name == "A" else "A"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(tagged(name, f"Steps of {name}"), width="content")
        st.space("stretch")
        st.button("Done", on_click=partial(session.view.edit_side, None))
    _start(side)
    for k, step in enumerate(side.recipe.pipeline):
        _step(side, k, step)
    _caution(side)
    _add(side)
    st.button(
        f"Copy {name} to {other}",
        icon=":material/content_copy:",
        type="tertiary",
        disabled=side.recipe == session.recipe(other),
        on_click=action(session.use, other, side.recipe),
    )
    st.caption("Before the steps")
    cleaning_controls(side)
    st.caption("After the steps")
    scaling_controls(side)
    st.divider()
