"""Scenarios about the values themselves: their origin, a typo, skew and gaps."""

import numpy as np
import pandas as pd

from pca_core import verdict
from pca_core.choices import MISSING, SCALINGS, TRANSFORMS
from pca_core.comparison import Comparison
from pca_core.dataset import Dataset
from pca_core.decomposition import Fit, fit
from pca_core.errors import InputError
from pca_core.examples import STANDARDIZED
from pca_core.moments import Array, column_norms
from pca_core.recipe import Recipe
from pca_core.scenarios import model
from pca_core.scenarios.model import Exhibit, Parameter, Scenario, Settings, Side
from pca_core.spectrum import angles_between
from pca_core.wording import capitalized, count, degrees, listing, percent


def _origin_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = model.table_of(data) - settings["origin"] * fit(data)._rows.moments.mean
    return Side("Centered", data), Side(
        "Not centered", model.altered(data, table), Recipe(center=False)
    )


def _toward_mean(fitted: Fit) -> Array:
    mean = (fitted._rows.moments.mean * fitted._scaled.multiplier)[:, None]
    return np.asarray(mean / (column_norms(mean)[0] or 1))


def _origin_takeaway(c: Comparison, settings: Settings) -> str:
    if c._unchanged:
        return (
            "Both sides are the same, because the origin is at the mean, which is all that "
            "centering does."
        )
    if settings["origin"] == 1:
        return (
            "The origin is at the mean, so centering changes nothing. The difference is the "
            "scaling's."
        )
    to_mean = angles_between(_toward_mean(c.b), c.b._vectors[:, :1])[0]
    return (
        f"Without centering, PC1 lies {to_mean:.1f}° from the direction of the mean and "
        f"{c.angles['PC1']:.1f}° from the centered PC1. Its {percent(c.b._shares[0])} is a share "
        "of the sum of squares, not of variance."
    )


def _origin_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    weights = pd.DataFrame({"A": c.a._vectors[:, 0], "B": c.b._vectors[:, 0]}, list(c.a.columns))
    if settings["origin"] != 1:
        mean = _toward_mean(c.b)[:, 0]
        weights["Direction of the mean"] = mean * (1 if mean @ weights["B"] >= 0 else -1)
    about = "The farther the origin is from the cloud, the closer B comes to the mean's direction."
    return [Exhibit("bars", "The weights of PC1", weights, about)]


CENTERING = Scenario(
    "Centering",
    "What happens without centering?",
    (
        model.slider(
            "origin",
            "Origin, from zero (0%) to the mean (100%)",
            [k / 10 for k in range(-10, 21)],
            0,
            "{:.0%}",
        ),
    ),
    _origin_sides,
    _origin_takeaway,
    _origin_exhibits,
    equal_axes=True,
)


def _typo_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = model.table_of(data).copy()
    table.iloc[settings["row"], data._place[settings["column"]]] *= settings["factor"]
    return Side("As it is", data), Side("With the typo", model.altered(data, table))


def _typo_column(data: Dataset) -> str:
    """The narrowest column in which the default typo outweighs PC1, or else its largest cell."""
    sizes = model.table_of(data).iloc[0][model.by_spread(data)].abs()
    steering = sizes[9 * sizes > fit(data)._sd[0] * np.sqrt(data.n_rows)]
    return str(steering.index[-1] if len(steering) else sizes.idxmax())


def _typo_turns(c: Comparison) -> pd.Series:
    recipes = {capitalized(scaling.label): Recipe(scale=key) for key, scaling in SCALINGS.items()}
    return pd.Series(
        {
            k: Comparison(fit(c.a.data, r), fit(c.b.data, r))._angles(1)[0]
            for k, r in recipes.items()
        }
    )


def _typo_takeaway(c: Comparison, settings: Settings) -> str:
    if model.table_of(c.a.data).equals(model.table_of(c.b.data)):
        return (
            "Both tables are the same, because that cell is 0 or the factor is 1. Choose another."
        )
    turns = _typo_turns(c)
    return (
        f"One cell turns PC1 by {turns['Unscaled']:.1f}° unscaled, {turns['Standardized']:.1f}° "
        f"standardized and {turns['Robust-scaled']:.1f}° under robust scaling, which despite its "
        "name does not protect a PCA."
    )


OUTLIER = Scenario(
    "One outlier",
    "How much can one mistyped cell do?",
    (
        model.column("Column", _typo_column),
        Parameter(
            "row",
            "Row",
            "menu",
            lambda data: dict(enumerate(map(str, data.frame.index[: model.MENU_ENTRIES]))),
            lambda _: 0,
        ),
        model.slider("factor", "Mistyped by a factor of", (0.1, 1, 2, 5, 10, 100, 1000), 10),
    ),
    _typo_sides,
    _typo_takeaway,
    lambda c, _: [
        Exhibit(
            "bars",
            "How far the typo turns PC1 under each scaling, in degrees",
            _typo_turns(c).to_frame("Turn"),
            "An outlier widens the standard deviation and the range, which shrinks its own column. "
            "It leaves the quartiles alone, and so keeps its full pull.",
        )
    ],
)


def _logged(data: Dataset, transform: str) -> Recipe:
    able = TRANSFORMS[transform].accepts(np.minimum(fit(data)._rows.moments.low, 1))
    if not able.any():
        advice = "Choose log(1 + x)." if transform == "log" else "Try the Iris petals case."
        raise InputError(f"Every column has values {TRANSFORMS[transform].refused}. {advice}")
    names = np.array(data.features, object)[able]
    return Recipe(transform=transform if able.all() else dict.fromkeys(names, transform))


def _skewness(values: pd.Series) -> float:
    return float(np.nan_to_num((values / (values.abs().max() or 1)).skew()))


def _skew_takeaway(c: Comparison, settings: Settings) -> str:
    name, data = settings["column"], c.a.data
    if not isinstance(c.b.recipe.transform, str) and name not in c.b.recipe.transform:
        return (
            f"{name} has values {TRANSFORMS[settings['transform']].refused}, so it stays as it is. "
            f"{verdict.picture(c)}"
        )
    before, after = (_skewness(side.preprocessed()[name]) for side in (c.a, c.b))
    rescaled = fit(data, c.b.recipe.replace(units={name: 0.001}))
    turn = Comparison(c.b, rescaled)._angles(1)[0]
    rule = (
        "A log cancels units"
        if settings["transform"] == "log"
        else "Unlike a log, log(1 + x) depends on units"
    )
    return (
        f"The skewness of {name} goes from {before:.1f} to {after:.1f}; 0 is symmetric. {rule}: "
        f"dividing that column by 1,000 turns B's PC1 by {degrees(turn)}."
    )


def _skew_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    exhibits, name = [], settings["column"]
    for side, fitted, title in (("A", c.a, "Raw"), ("B", c.b, "Transformed")):
        values = fitted._rows.column(fitted.columns.index(name))
        low, span = values.min(), np.ptp(values) or 1
        counts, edges = np.histogram((values - low) / span, 24, (0, 1))
        bins = pd.DataFrame(
            {"from": low + span * edges[:-1], "to": low + span * edges[1:], side: counts}
        )
        exhibits.append(Exhibit("histogram", f"{title}: {name}", bins))
    return exhibits


def _most_skewed(data: Dataset) -> str:
    table = model.table_of(data)[model.by_spread(data)]
    # Nearly constant columns are the most skewed of all, and show nothing.
    ranks = {n: (c.min() >= 0, c.median() > c.min(), _skewness(c)) for n, c in table.items()}
    return str(max(ranks, key=ranks.__getitem__))


SKEW = Scenario(
    "Skew and logarithms",
    "What does a logarithm change?",
    (
        Parameter(
            "transform",
            "Transform",
            "menu",
            lambda _: {key: TRANSFORMS[key].label for key in ("log", "log1p")},
            lambda data: "log1p" if fit(data)._rows.moments.low.min() == 0 else "log",
        ),
        model.column("Column to look at", _most_skewed),
    ),
    lambda data, s: (Side("Raw", data), Side("Logged", data, _logged(data, s["transform"]))),
    _skew_takeaway,
    _skew_exhibits,
)


def _gap_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = model.table_of(data)
    chance = np.random.default_rng(0).random(table.shape)
    order = np.argsort(
        chance if settings["where"] == "random" else -table.to_numpy(), axis=0, kind="stable"
    )
    blank = np.zeros(table.shape, bool)
    np.put_along_axis(blank, order[: round(settings["share"] * len(table))], True, axis=0)
    gappy = model.altered(data, table.mask(blank))
    return Side("Complete", data), Side("With gaps", gappy, Recipe(missing=settings["method"]))


def _mean_correlation(data: Dataset, recipe: Recipe, names: list[str]) -> float:
    matrix = model.covariances(fit(data, recipe.replace(scale="standard")), names).to_numpy()
    return float(np.abs(matrix[np.triu_indices(len(names), 1)]).mean()) if len(names) > 1 else 0.0


def _gap_takeaway(c: Comparison, settings: Settings) -> str:
    if not c.b.data._gaps.any():
        return "Both tables are the same, because no cell is blanked. Raise the share."
    turn = degrees(c.angles["PC1"])
    if settings["method"] == "drop":
        lost = c.a.n_rows - c.b.n_rows
        return (
            f"Blanking {settings['share']:.0%} of the cells costs {lost:,} of "
            f"{count(c.a.n_rows, 'row')}, and turns PC1 by {turn}."
        )
    names = model.by_spread(c.a.data, 50)
    before, after = (_mean_correlation(side.data, side.recipe, names) for side in (c.a, c.b))
    return (
        f"With {MISSING[settings['method']]}, PC1 turns {turn}, and the average absolute "
        f"correlation between columns goes from {before:.2f} to {after:.2f}."
    )


def _gap_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    names, failed = model.by_spread(c.a.data, 50), []
    rows = {"Complete table": (c.a.n_rows, 0.0, _mean_correlation(c.a.data, STANDARDIZED, names))}
    for method, words in MISSING.items():
        try:
            fitted = fit(c.b.data, c.b.recipe.replace(missing=method))
        except InputError:
            failed.append(words)
            continue
        turn = Comparison(fit(c.a.data, c.b.recipe.replace(missing="drop")), fitted)._angles(1)[0]
        rows[capitalized(words)] = (
            fitted.n_rows,
            turn,
            _mean_correlation(fitted.data, fitted.recipe, names),
        )
    table = pd.DataFrame(
        rows, ["Rows", "Turn of PC1 (degrees)", "Average absolute correlation"]
    ).T.round(2)
    about = "A mean or median ignores the other columns, so it weakens the correlations."
    return [
        Exhibit(
            "table",
            "Every method against the complete table",
            table,
            about + f" Not possible here: {listing(failed)}." * bool(failed),
        )
    ]


GAPS = Scenario(
    "Missing values",
    "Should gaps be dropped or filled?",
    (
        model.slider(
            "share", "Cells to blank", (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5), 0.1, "{:.0%}"
        ),
        model.menu("where", "Which cells", {"random": "at random", "largest": "the largest first"}),
        Parameter("method", "Method", "menu", lambda _: MISSING, lambda _: "mean"),
    ),
    _gap_sides,
    _gap_takeaway,
    _gap_exhibits,
)
