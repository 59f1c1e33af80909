"""The four core scenarios: what a column's units, constancy and copies do."""

import numpy as np
import pandas as pd

from pca_core import verdict
from pca_core.choices import SCALINGS
from pca_core.comparison import Comparison
from pca_core.dataset import Dataset
from pca_core.decomposition import Fit, fit
from pca_core.examples import STANDARDIZED
from pca_core.moments import column_norms
from pca_core.recipe import DEFAULT, Recipe
from pca_core.scenarios import model
from pca_core.scenarios.model import (
    Exhibit,
    Parameter,
    Scenario,
    Settings,
    Side,
    both,
    is_standardized,
)
from pca_core.tipping import tipping_point, tipping_words, unit_sweep
from pca_core.wording import count, degrees, listing, number, percent, weighted_sum


def variance_shares(fitted: Fit) -> pd.Series:
    norms = column_norms(fitted._scaled.centered_factor)
    squares = (norms / norms.max()) ** 2
    return pd.Series(squares / squares.sum(), list(fitted.columns))


def pc1_shares(fitted: Fit) -> pd.Series:
    return fitted.eigenvectors["PC1"] ** 2


def _variance_bars(c: Comparison) -> Exhibit:
    return Exhibit(
        "bars", "Each column's share of the total variance", both(c, variance_shares), unit="share"
    )


def _eigenvalues(c: Comparison) -> Exhibit:
    table = pd.concat({"A": c.a.eigenvalues, "B": c.b.eigenvalues}, axis=1, sort=False)
    return Exhibit(
        "table", "Eigenvalues", table, f"The rank is {c.a.rank} in A and {c.b.rank} in B."
    )


def _turn(c: Comparison) -> str:
    return degrees(c.angles["PC1"])


def _default_factors(data: Dataset) -> dict[str, float]:
    """The classic factors for two columns; otherwise enough for a middling column to take over."""
    names = model.by_spread(data)
    if len(names) <= 2:
        return dict(zip(names, (10.0, 0.01), strict=False))
    sd, name = fit(data)._rows.moments.sd, names[len(names) // 2]
    return {
        name: 10.0
        ** min(np.ceil(np.log10(2 * fit(data)._sd[0]) - np.log10(sd[data._place[name]])), 100)
    }


def _units_takeaway(c: Comparison, settings: Settings) -> str:
    if is_standardized(c.a) and is_standardized(c.b):
        return "Both sides are the same, because standardizing divides each unit factor out again."
    if c._unchanged:
        return "Both sides are the same, because no column grew or shrank against the others."
    before, after = (variance_shares(side) for side in (c.a, c.b))
    if is_standardized(c.b):
        return (
            "Standardized, B no longer depends on its units. Scaling alone turns PC1 by "
            f"{_turn(c)}."
        )
    name = (after - before).idxmax()
    cause = (
        "The units, with the scaling of A,"
        if is_standardized(c.a)
        else "With the same measurements, units alone"
    )
    return (
        f"{cause} turn PC1 by {_turn(c)}: {name} goes from {percent(before[name])} to "
        f"{percent(after[name])} of the total variance."
    )


def _units_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data, name = c.a.data, settings["column"]
    points = {n: tipping_point(data, n) for n in dict.fromkeys([*model.by_spread(data, 6), name])}
    exhibits = [_variance_bars(c)]
    if (point := points[name]) is not None:
        curves = unit_sweep(data, name, DEFAULT, point)
        curves = curves[list(dict.fromkeys([name, *curves.max().nlargest(5).index]))]
        title = "Each column's share of PC1, unscaled, as one unit changes"
        curves = curves.rename_axis(f"Unit factor of {name}")
        exhibits.append(
            Exhibit("curves", title, curves, tipping_words(name, point), "share", point)
        )
    listed = pd.DataFrame({"Unit factor": points}, dtype=float)
    listed["In words"] = [tipping_words(n, p) for n, p in points.items()]
    about = "The factor at which a column holds half of the unscaled PC1."
    return [*exhibits, _eigenvalues(c), Exhibit("table", "Tipping points", listed, about)]


UNITS = Scenario(
    "Unit rescaling",
    "Does the result depend on the units?",
    (
        Parameter("factors", "Unit factors", "factors", model.column_options, _default_factors),
        model.column("Tipping point of", lambda data: list(_default_factors(data))[-1]),
    ),
    lambda data, s: (
        Side("In the original units", data),
        Side("In new units", data, Recipe(units=s["factors"])),
    ),
    _units_takeaway,
    _units_exhibits,
    lambda plain, scaled: (
        f"Yes. New units turn PC1 by {_turn(plain)} unscaled, and by {_turn(scaled)} standardized."
    ),
    equal_axes=True,
)

_CONSTANTS = {
    "one-hot": {"animal": 0.0, "vegetable": 1.0, "mineral": 0.0},
    "tenth": {"constant": 0.1},
}


def _constant_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    added: dict[str, object] = dict(_CONSTANTS[settings["constants"]])
    name, value = next(iter(_CONSTANTS[settings["constants"]].items()))
    added[name] = value + settings["noise"] * np.random.default_rng(0).normal(size=data.n_rows)
    return Side("As it is", data), Side("With constants", model.extended(data, added))


def _constant_takeaway(c: Comparison, settings: Settings) -> str:
    added = c.b.columns[len(c.a.columns) :]
    if settings["noise"]:
        share = percent(variance_shares(c.b)[added[0]])
        text = (
            f"Standardizing inflates the trace of noise in {added[0]} to a full column: {share} of "
            "the variance."
            if is_standardized(c.b)
            else (
                f"Unscaled, the noise in {added[0]} holds {share} of the variance. Standardize B "
                "to see it become a full column."
            )
        )
    elif c._unchanged:
        text = (
            f"Both sides are the same, because a constant has no variance: {listing(added)} "
            f"get{'s' * (len(added) == 1)} weight 0."
        )
    else:
        text = f"The constants get weight 0. The turn of {_turn(c)} comes from the scaling alone."
    own = [name for name, sd in zip(c.a.columns, c.a._rows.moments.sd, strict=True) if not sd]
    return text + f" The table already has {count(len(own), 'constant')}: {listing(own)}." * bool(
        own
    )


def _constant_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    shown = [*model.by_spread(c.a.data, 5), *c.b.columns[len(c.a.columns) :]]
    bars = _variance_bars(c)
    weights = c.b.eigenvectors.loc[shown].iloc[:, : min(c.b.rank, 5)]
    return [
        Exhibit("bars", bars.title, bars.table.loc[shown], unit="share"),
        _eigenvalues(c),
        Exhibit("table", "Weights in B", weights),
    ]


CONSTANTS = Scenario(
    "Zero-variance columns",
    "What does a column that never changes do?",
    (
        model.menu(
            "constants",
            "Constants to add",
            {"one-hot": "animal, vegetable, mineral = 0, 1, 0", "tenth": "one column of 0.1"},
        ),
        model.slider("noise", "Noise in the first of them", (0, 1e-9, 1e-6, 1e-3, 0.1), 0),
    ),
    _constant_sides,
    _constant_takeaway,
    _constant_exhibits,
    lambda plain, scaled: (
        f"Nothing to cure: PC1 turns {_turn(plain)} unscaled and {_turn(scaled)} standardized. "
        "But standardizing inflates any noise in them."
    ),
)


def _copy_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    name, rng = settings["column"], np.random.default_rng(0)
    copy = model.table_of(data)[name] * settings["factor"]
    spread = fit(data)._rows.moments.sd[data._place[name]] * abs(settings["factor"])
    added = {
        f"copy{f' {k + 1}' * (settings['count'] > 1)}": copy
        + settings["noise"] * spread * rng.normal(size=len(copy))
        for k in range(settings["count"])
    }
    return Side("As it is", data), Side(
        "With the copy" if len(added) == 1 else "With the copies", model.extended(data, added)
    )


def _copy_takeaway(c: Comparison, settings: Settings) -> str:
    name, copies = settings["column"], list(c.b.columns[len(c.a.columns) :])
    before, after = pc1_shares(c.a)[name], pc1_shares(c.b)[[name, *copies]].sum()
    text = (
        f"Copies add weight: the share of PC1 held by {name} goes from {percent(before)} to "
        f"{percent(after)}, copies included."
    )
    if percent(before) == percent(after):
        text = (
            f"Copies add weight, but the share of PC1 held by {name} stays {percent(after)}. "
            "Try another column, or standardize both sides."
        )
    if settings["noise"]:
        return (
            f"{text} With noise the copy is not exact, and the rank goes from {c.a.rank} to "
            f"{c.b.rank}."
        )
    return f"{text} It adds no dimension: the rank stays {c.b.rank}."


def _copy_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    exhibits = [
        Exhibit("bars", "Each column's share of PC1", both(c, pc1_shares), unit="share"),
        _eigenvalues(c),
    ]
    if not settings["noise"]:
        pair = [settings["column"], c.b.columns[len(c.a.columns)]]
        alone = fit(model.altered(c.b.data, model.table_of(c.b.data)[pair]), c.b.recipe)
        if alone.n_rows > 2:
            null = alone.eigenvectors["PC2"]
            equation = weighted_sum(zip(null, pair, strict=True))
            about = (
                f"After preprocessing, {equation} = 0 in every row, so this component's scores are "
                "all 0."
            )
            exhibits.append(Exhibit("table", "The null component", null.to_frame("Weight"), about))
    return exhibits


COPIES = Scenario(
    "Perfectly correlated columns",
    "What does a copy of a column do?",
    (
        model.column("Column to copy"),
        model.slider("factor", "Factor", (-1, 0.1, 0.5, 0.8, 1, 2, 10), 0.8),
        model.slider("count", "Copies", (1, 2, 3, 5, 10), 1),
        model.slider("noise", "Noise", (0, 0.01, 0.1, 0.5, 1), 0, "{:.0%}"),
    ),
    _copy_sides,
    _copy_takeaway,
    _copy_exhibits,
    lambda plain, scaled: (
        f"No. The copy still counts twice: PC1 turns {_turn(plain)} unscaled and {_turn(scaled)} "
        "standardized."
    ),
)


def _matrix_takeaway(c: Comparison, settings: Settings) -> str:
    if is_standardized(c.a) == is_standardized(c.b):
        return (
            "Both sides are the same, because both use the "
            f"{'correlation' if is_standardized(c.a) else 'covariance'} matrix."
        )
    if c._unchanged:
        return (
            "Both sides are the same, because all the varying columns already have the same spread."
        )
    name = model.by_spread(c.a.data, len(c.a.columns))[-1]
    before, after = (
        percent(variance_shares(fit(c.a.data, r))[name]) for r in (DEFAULT, STANDARDIZED)
    )
    return (
        f"Covariance assumes that {SCALINGS['none'].assumes}. Correlation assumes that "
        f"{SCALINGS['standard'].assumes}: {name} goes from {before} to {after} of the variance."
    )


def _matrix_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data = c.a.data
    names = sorted(model.by_spread(data, 13), key=data._place.__getitem__)
    of_z_scores = model.covariances(fit(data, STANDARDIZED), names)
    table = model.table_of(data)[names]
    gap = float((of_z_scores - (table / table.abs().max()).corr()).abs().max().max())
    some = f" Shown are the {len(names)} widest columns." * (len(names) < len(data.features))
    return [
        Exhibit(
            "matrix",
            "Covariance matrix",
            model.covariances(fit(data), names),
            "Unscaled PCA decomposes this." + some,
        ),
        Exhibit(
            "matrix",
            "Correlation matrix",
            of_z_scores,
            "Standardized PCA decomposes this. It is the covariance matrix of the z-scores: "
            "computed "
            f"both ways, the two differ by at most {number(gap, 1)}.",
            "correlation",
        ),
        _variance_bars(c),
        _eigenvalues(c),
    ]


def _matrix_cure(plain: Comparison, scaled: Comparison) -> str:
    c = Comparison(plain.a, scaled.a)
    return f"It is the choice itself: PC1 turns {_turn(c)}. {verdict.picture(c)}"


MATRICES = Scenario(
    "Covariance versus correlation",
    "Which matrix should the PCA decompose?",
    (),
    lambda data, _: (Side("", data), Side("", data)),
    _matrix_takeaway,
    _matrix_exhibits,
    _matrix_cure,
    standardized=(False, True),
)
