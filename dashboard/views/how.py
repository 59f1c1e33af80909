"""How PCA works, on two columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dashboard.charts import bars, curves
from dashboard.charts import how_pca_works as pictures
from dashboard.charts.figure import Figure
from dashboard.controls import layout, sides, tables, widgets
from dashboard.controls.widgets import bound, draw, plain
from dashboard.session.state import Session
from pca_core import Dataset, Fit, Recipe
from pca_core.data.examples import example, five_points
from pca_core.scenarios import geometry, starting_recipe
from pca_core.scenarios.geometry import TEXTBOOK_MATRIX, Plane, in_full
from pca_core.steps.recipe import cleaning
from pca_core.wording import count, listing, percent

# The pixels of the first screen that are not a plot's, down and across.
_TAKEN_DOWN, _TAKEN_ACROSS = 440, 110


def _formulas(*lines: str) -> None:
    with st.expander("The formulas", type="compact"):
        st.markdown("\n\n".join(lines))


def _side() -> int:
    return min(layout.plot_height(_TAKEN_DOWN), layout.side_width() - _TAKEN_ACROSS)


def _draw(figure: Figure, **options: Any) -> None:
    draw(pictures.sized(figure, _side()), titled=False, **options)


def _draw_with_slider(
    session: Session, name: str, default: float, end: int, picture: Callable[[float], Figure]
) -> None:
    """Draw a picture whose slider starts at the setting `name`, and changes it."""
    state = st.session_state
    angle: Any = session.settings("how").get(name)
    angle = angle if type(angle) in (int, float) and 0 <= angle <= end else default
    # Another start or size rebuilds the chart, which ends a drag and resets the slider. So the
    # start stays while the same chart is on the page and the angle is the one that it reported.
    chart = f"how {name} {_side()} {layout.is_narrow()}"
    start, reported = state.get(f"how {name}", (None, None))
    if angle != reported or f"{chart} from {start}" not in state:
        start = angle
        state[f"how {name}"] = start, angle
    key = f"{chart} from {start}"

    def turned() -> None:
        for point in state[key]["selection"]["turn"]:
            state[f"how {name}"] = start, point["angle"]
            session.adjust("how", **{name: point["angle"]})

    _draw(picture(start), key=key, on_select=turned)


def _center(plane: Plane) -> None:
    across, up = map(in_full, plane.covariance.diagonal())
    st.markdown(
        "Subtracting each column's mean (the cross) moves the cloud to the origin. Its shape "
        f"does not change: the variance stays {across} across, and {up} up."
    )
    _draw(pictures.center(plane))
    _formulas(r"$x_i \to x_i - \bar x$, and the variance is $\sum_i (x_i - \bar x)^2 / (n - 1)$.")


def _project(session: Session, plane: Plane) -> None:
    st.markdown(
        "Each point drops onto the line at a right angle. The spread along the line is kept, and "
        "the rest is lost. PC1 is the line that keeps most: "
        f"{in_full(float(plane.variance_along(plane.best_angle)), 6)}, at {plane.best_angle:.3f}°."
    )
    _draw_with_slider(session, "angle", 0, 180, partial(pictures.project, plane))
    _formulas(
        r"With $w = (\cos\theta, \sin\theta)$, a point $x$ lands at the dot product $x \cdot w$. "
        r"The variance kept is $w^\top C w$, where $C$ is the covariance matrix."
    )


def _solve(session: Session, plane: Plane) -> None:
    left, right = layout.halves()
    with left:
        if plane.is_round:
            st.markdown("This cloud is round: every line keeps as much, and is an eigenvector.")
        else:
            st.markdown(
                f"Trying angle after angle finds the best line at **{plane.search():.4f}°**. The "
                f"covariance matrix's leading eigenvector lies at **{plane.best_angle:.4f}°**: "
                "the same line, with no search."
            )
        st.markdown(
            "A matrix M turns most vectors w. An **eigenvector** is one that it only stretches, by "
            "a factor λ. Turn w onto a dashed line to see it."
        )
        textbook = session.is_on("how", "textbook")
        matrices = {False: "The covariance matrix", True: plain("[[2, -4], [-1, -1]]")}
        widgets.radio(
            "Matrix M", "how textbook", matrices, textbook, session.setter("how", "textbook")
        )
        if textbook:
            sent = (
                f"{point} to ({', '.join(map(in_full, TEXTBOOK_MATRIX @ point))})"
                for point in ((1, 1), (3, 2))
            )
            st.markdown(f"It sends {listing(sent)}. Only the first stays on its line.")
        else:
            st.caption("The two arrows are drawn at different scales, so that both can be seen.")
        _formulas(
            r"Maximize $w^\top C w$ with $w^\top w = 1$.",
            r"At the maximum, the gradient of $w^\top C w - \lambda (w^\top w - 1)$ is zero, so "
            r"$C w = \lambda w$.",
            r"The variance is then $w^\top C w = \lambda$: the largest eigenvalue.",
        )
    with right:
        matrix = TEXTBOOK_MATRIX if textbook else plane.covariance
        _draw_with_slider(session, "w", 45, 360, partial(pictures.matrix_action, matrix, textbook))


def _rotate(plane: Plane) -> None:
    st.markdown(
        "Turning the cloud until PC1 lies flat gives the scores. They are uncorrelated: the cloud "
        "no longer tilts. A score is a weighted sum of the centered values. "
        f"{plain(plane.first_score())}"
    )
    _draw(pictures.rotate(plane))
    _formulas(
        r"The scores are $T = X W$. Their covariance matrix $W^\top C W$ is diagonal, and holds "
        r"the eigenvalues."
    )


def _reduce(session: Session, plane: Plane, whole: Fit) -> None:
    lost = percent(float(geometry.variance_lost(plane.fitted).iloc[1]))
    st.markdown(
        "Keeping PC1 alone puts each point (circle) on the line (diamond). For these two columns, "
        f"that loses {lost} of the variance."
    )
    left, right = layout.halves()
    with left:
        _draw(pictures.reduce(plane))
        _formulas(
            r"$\hat X = T_k W_k^\top$ plus the means. The variance lost is the sum of the "
            r"eigenvalues left out."
        )
    with right:
        most = min(whole.most_components, 50)
        kept = session.settings("how").get("kept")
        kept = min(kept, most) if type(kept) is int and kept >= 0 else 1
        st.slider(
            "Components kept, of the whole table",
            0,
            most,
            **bound("how kept", kept, session.setter("how", "kept")),
        )
        errors = (
            geometry.variance_lost(whole)
            .iloc[: most + 1]
            .rename_axis("Components kept")
            .to_frame("Lost")
        )
        draw(curves.curves("Variance lost", errors, mark=kept, height=max(_side() - 270, 100)))
        columns = geometry.lost_by_column(whole, kept)
        columns = columns.nlargest(5).to_frame("Lost")
        draw(
            bars.bars(
                f"The columns that lose most with {count(kept, 'component')}", columns, "share"
            )
        )


def _other_tools(whole: Fit) -> None:
    st.markdown(
        "The same PCA can print differently. This is the whole table "
        f"({plain(whole.recipe.describe())}) as each convention shows it. Look here for a "
        "colleague's figure."
    )
    tables.as_text(geometry.other_tools(whole).map(partial(in_full, digits=6)))
    st.markdown(
        "A component's **sign** is arbitrary. Variances divide by **n or n - 1**. **Loadings** are "
        "weights times the component's standard deviation, though many tools use one word for both."
    )
    if whole.data in (example("iris"), example("iris-petals")):
        old = listing(f"{value:.8f}" for value in geometry.older_iris(example("iris")))
        st.caption(
            f"Older tutorials print {old} for the Iris petals. They divide by n, and use a copy of "
            "the data in which the 35th and 38th flowers both read 4.9, 3.1, 1.5, 0.1."
        )


def _columns(session: Session, data: Dataset, recipe: Recipe) -> list[str]:
    defaults = geometry.clearest_pair(data, recipe)
    chosen = list[str]()
    for key, label, default in zip("xy", ("Across", "Up"), defaults, strict=True):
        given = session.settings("how").get(key)
        chosen.append(given if given in data.features else default)
        widgets.choose_one(
            label, f"how {key}", data.features, chosen[-1], session.setter("how", key)
        )
    return chosen


def show(session: Session) -> None:
    settings = session.settings("how")
    sources = {"data": session.data, "petals": example("iris-petals"), "five": five_points()}
    table = settings["table"] if settings.get("table") in list(sources) else "data"
    data = sources[table]
    standardize = session.is_on("how", "standardize")
    st.subheader("How PCA works", anchor=False, help=sides.TERMS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {"data": "The selected data", "petals": "Iris petals", "five": "Five points"}
        widgets.menu(
            "Table",
            "how table",
            labels,
            table,
            lambda key: session.adjust("how", table=key, x=None, y=None),
        )
        recipe = (starting_recipe(session.choices, {}) if table == "data" else Recipe()).replace(
            scale="standard" if standardize else "none"
        )
        x, y = _columns(session, data, recipe)
        st.checkbox(
            "Standardize",
            help=sides.STANDARDIZE,
            **bound("how standardize", standardize, session.setter("how", "standardize")),
        )
    plane = geometry.plane(data, x, y, recipe)
    whole = Fit.of(data, recipe)
    views = {
        "1\\. Center": partial(_center, plane),
        "2\\. Project": partial(_project, session, plane),
        "3\\. Solve": partial(_solve, session, plane),
        "4\\. Rotate": partial(_rotate, plane),
        "5\\. Reduce": partial(_reduce, session, plane, whole),
        "6\\. Other tools' numbers": partial(_other_tools, whole),
    }
    titles = list(views)
    picture = settings.get("picture")
    place = picture - 1 if type(picture) is int and 0 < picture <= len(titles) else 0

    def turn_to(title: str) -> None:
        session.adjust("how", picture=titles.index(title) + 1)

    widgets.tabs("how", views, titles[place], turn_to)
    if table == "data" and cleaning(recipe).changes():
        st.caption("These pictures use the rows, codes and fills that are chosen on Compare.")
    if table == "five":
        tables.grid(data.frame.T.rename(columns=str), width="content")
    elif len(plane.drawn[0]) < plane.fitted.n_rows:
        st.caption(
            f"Drawn: a fixed sample of {len(plane.drawn[0])} of the {plane.fitted.n_rows:,} rows "
            "behind the figures."
        )
