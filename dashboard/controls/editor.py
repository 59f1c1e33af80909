"""The editor of one side's recipe. It stands in the sidebar, so that both plots stay in view."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.cleaning import Editable, cleaning_controls, scaling_controls
from dashboard.controls.fields import new_step, step_controls
from dashboard.controls.widgets import action, tagged
from dashboard.session.state import Session
from pca_core.steps import REGISTRY
from pca_core.steps.contract import Step
from pca_core.steps.recipe import Recipe

_LINKS_SHOWN = 4


def chain_of_steps(side: str, recipe: Recipe) -> None:
    """The steps in order, short enough for one line."""
    titles = [step.title for step in recipe.pipeline]
    if len(titles) > _LINKS_SHOWN:
        titles = [*titles[: _LINKS_SHOWN - 1], f"{len(titles) - _LINKS_SHOWN + 1} more"]
    if titles:
        badges = (f":{widgets.SIDE_COLORS[side]}-badge[{title}]" for title in titles)
        st.markdown("›".join(badges), width="content")


def _icon(
    side: Editable, name: str, about: str, k: int, act: Callable[[], None], disabled: bool = False
) -> None:
    st.button(
        "",
        icon=f":material/{name}:",
        key=side.key(f"{about} {k}"),
        help=about,
        type="tertiary",
        disabled=disabled,
        on_click=action(act),
    )


def _step(side: Editable, k: int, step: Step) -> None:
    session = side.session
    opened = session.open_step == k
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{step.title}**",
            icon=":material/expand_more:" if opened else ":material/chevron_right:",
            key=side.key(f"Open {k}"),
            type="tertiary",
            on_click=partial(session.edit_side, side.side, None if opened else k),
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
    def add(name: str) -> None:
        step = new_step(REGISTRY[name], side.data, side.session.analysis.color)
        side.session.add_step(side.side, step)

    titles = {name: kind.title for name, kind in REGISTRY.items()}
    widgets.pick("Add a step", side.key("add"), titles, add)


def editor(session: Session, name: str) -> None:
    side = Editable(session, name)
    other = "B" if name == "A" else "A"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(tagged(name, f"Steps of {name}"), width="content")
        st.space("stretch")
        st.button("Done", on_click=partial(session.edit_side, None))
    for k, step in enumerate(side.recipe.pipeline):
        _step(side, k, step)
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
