"""Scenarios that add columns: constants and copies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.evidence import both
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit, component_names
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import (
    Exhibit,
    Scenario,
    Settings,
    Shift,
    Side,
    eigenvalue_table,
    is_standardized,
    pc1_shares,
    variance_bars,
    variance_shares,
)
from pca_core.wording import count, listing, percent, weighted_sum

_CONSTANTS = {
    "one-hot": {"animal": 0.0, "vegetable": 1.0, "mineral": 0.0},
    "tenth": {"constant": 0.1},
}


def _constant_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    added: dict[str, object] = dict(_CONSTANTS[settings["constants"]])
    name, value = next(iter(_CONSTANTS[settings["constants"]].items()))
    added[name] = value + settings["noise"] * np.random.default_rng(0).normal(size=data.n_rows)
    return Side("As it is", data), Side("With constants", parts.extended(data, added))


@dataclass(frozen=True)
class ConstantFacts:
    """The effect of adding constant columns.

    `noise_share` is the first added column's share of the variance; None without noise.
    """

    standardized: bool
    added: tuple[str, ...]
    noise_share: float | None
    already_constant: tuple[str, ...]


def _constant_facts(c: Comparison, settings: Settings) -> ConstantFacts:
    added = c.b.columns[len(c.a.columns) :]
    share = float(variance_shares(c.b)[added[0]]) if settings["noise"] else None
    own = tuple(name for name, sd in zip(c.a.columns, c.a.moments.sd, strict=True) if not sd)
    return ConstantFacts(is_standardized(c.a), added, share, own)


def _constant_takeaway(facts: ConstantFacts) -> str:
    added = facts.added
    if facts.noise_share is None:
        verb = "gets" if len(added) == 1 else "get"
        text = (
            f"Both sides are the same, because a constant has no variance: {listing(added)} "
            f"{verb} weight 0."
        )
    elif facts.standardized:
        text = (
            f"Standardizing inflates the trace of noise in {added[0]} to a full column: "
            f"{percent(facts.noise_share)} of the variance."
        )
    else:
        text = (
            f"The noise in {added[0]} holds {percent(facts.noise_share)} of the variance. "
            "Standardizing makes it a full column."
        )
    if own := facts.already_constant:
        text += f" The table already has {count(len(own), 'constant')}: {listing(own)}."
    return text


def _constant_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    shown = [*parts.by_spread(c.a.data, 5), *c.b.columns[len(c.a.columns) :]]
    bars = variance_bars(c)
    weights = pd.DataFrame(c.b.vectors, list(c.b.columns), component_names(len(c.b.sd)))
    weights = weights.loc[shown].iloc[:, : c.b.rank_within(5)]
    return [
        Exhibit("bars", bars.title, bars.table.loc[shown], unit="share"),
        eigenvalue_table(c),
        Exhibit("table", "Weights in B", weights),
    ]


CONSTANTS = Scenario(
    "Zero-variance columns",
    "What does a column that never changes do?",
    (
        parts.menu(
            "constants",
            "Constants to add",
            {"one-hot": "animal, vegetable, mineral = 0, 1, 0", "tenth": "one column of 0.1"},
        ),
        parts.slider("noise", "Noise in the first of them", (0, 1e-9, 1e-6, 1e-3, 0.1), 0),
    ),
    _constant_sides,
    _constant_facts,
    _constant_takeaway,
    _constant_exhibits,
    core=True,
)


def _copy_sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    name = settings["column"]
    rng = np.random.default_rng(0)
    copy = parts.table_of(data)[name] * settings["factor"]
    spread = Fit.of(data).moments.sd[data.numbers.place[name]] * abs(settings["factor"])
    added = {
        f"copy{f' {k + 1}' if settings['count'] > 1 else ''}": copy
        + settings["noise"] * spread * rng.normal(size=len(copy))
        for k in range(settings["count"])
    }
    return Side("As it is", data), Side(
        "With the copy" if len(added) == 1 else "With the copies", parts.extended(data, added)
    )


@dataclass(frozen=True)
class CopyFacts:
    """The effect of copying a column.

    `share` is the column's share of PC1's squared weight, with that of its copies.
    """

    column: str
    share: Shift
    rank: Shift | None


def _copy_facts(c: Comparison, settings: Settings) -> CopyFacts:
    name = settings["column"]
    copies = c.b.columns[len(c.a.columns) :]
    share = Shift(pc1_shares(c.a)[name], pc1_shares(c.b)[[name, *copies]].sum())
    a, b = c.a.known_rank, c.b.known_rank
    return CopyFacts(name, share, Shift(a, b) if a and b else None)


def _copy_takeaway(facts: CopyFacts) -> str:
    text = (
        f"The share of PC1's squared weight in {facts.column}, copies included, "
        f"{facts.share.words(percent)}."
    )
    if facts.rank:
        text += f" The number of dimensions {facts.rank.words(str)}."
    return text


def _copy_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    exhibits = [
        Exhibit(
            "bars", "Each column's share of PC1's squared weight", both(c, pc1_shares), unit="share"
        ),
        eigenvalue_table(c),
    ]
    if not settings["noise"]:
        pair = [settings["column"], c.b.columns[len(c.a.columns)]]
        alone = Fit.of(parts.altered(c.b.data, parts.table_of(c.b.data)[pair]), c.b.recipe)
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
        parts.column("Column to copy"),
        parts.slider("factor", "Factor", (-1, 0.1, 0.5, 0.8, 1, 2, 10), 0.8),
        parts.slider("count", "Copies", (1, 2, 3, 5, 10), 1),
        parts.slider("noise", "Noise", (0, 0.01, 0.1, 0.5, 1), 0, "{:.0%}"),
    ),
    _copy_sides,
    _copy_facts,
    _copy_takeaway,
    _copy_exhibits,
    core=True,
)
