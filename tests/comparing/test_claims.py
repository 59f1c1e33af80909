"""Each claim's facts against plain NumPy, and the words against those facts."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

from pca_core import Dataset, Recipe, compare, fit
from pca_core.fitting.outliers import _FEWEST_ROWS_FOR_OUTLIER, _OUTLYING_MADS
from pca_core.narrating.verdict import verdict
from pca_core.steps.changes import changes_between


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(20, 60)), draw(st.integers(3, 8))
    mixed = rng.normal(size=(rows, columns)) @ rng.normal(0, 0.3, (columns, columns))
    units = 10 ** rng.uniform(0, draw(st.sampled_from([0, 0.5, 2])), columns)
    return pd.DataFrame(np.exp(mixed) * units).add_prefix("x")


recipes = st.builds(
    Recipe,
    scale=st.sampled_from(["none", "standard"]),
    transform=st.sampled_from(["none", "log"]),
    exclude_columns=st.sampled_from([(), ("x0",)]),
    units=st.sampled_from([{}, {"x1": 30}, {"x0": 10, "x1": 10, "x2": 10}]),
)


class Plain:
    """A PCA by the textbook."""

    def __init__(self, table, recipe):
        x = table * pd.Series(dict(recipe.units)).reindex(table.columns, fill_value=1)
        x = x.drop(columns=list(recipe.exclude_columns)).astype(float)
        x = x.fillna(x.mean())
        if recipe.transform == "log":
            x = np.log(x)
        if recipe.scale == "standard":
            x = x / x.std().replace(0, 1)
        self.table = x - x.mean() if recipe.center else x
        left, singular, right = np.linalg.svd(self.table, full_matrices=False)
        self.values = singular**2 / (len(x) - 1)
        self.pc1 = pd.Series(right[0], x.columns)
        self.scores, self.weights = left, pd.DataFrame(right.T, x.columns)

    def turn_to(self, other):
        cosine = abs(self.pc1.mul(other.pc1, fill_value=0).sum())
        return np.degrees(np.arccos(min(cosine, 1)))


def smallest_correlation(a, b):
    return np.cos(subspace_angles(a - a.mean(axis=0), b - b.mean(axis=0)).max())


def without_outliers(a, b):
    """Two plots without the one or two far rows that hold half of an axis, again and again."""
    outliers = set()
    for axis in np.hstack([a, b]).T:
        shares = pd.Series((axis - axis.mean()) ** 2 / axis.var() / len(axis))
        distances = np.abs(axis - np.median(axis))
        far = (distances > _OUTLYING_MADS * np.median(distances)) & (shares >= 0.1)
        rows = shares[far].nlargest(max(2, len(axis) // 20)).index
        if shares[rows].sum() > 0.5 and len(axis) >= _FEWEST_ROWS_FOR_OUTLIER:
            outliers.update(rows)
    if not outliers:
        return a, b
    return without_outliers(*(np.delete(each, list(outliers), axis=0) for each in (a, b)))


def same_pattern(a, b):
    return min(smallest_correlation(a, b), smallest_correlation(*without_outliers(a, b))) >= 0.9


def check_meaning(claim, plain, k):
    weights = plain.weights[k]
    if match := re.fullmatch(r"is (mostly|almost all) (x\d)", claim):
        assert weights[match[2]] ** 2 >= 0.6
        assert (match[1] == "almost all") == (weights[match[2]] ** 2 >= 0.95)
    elif claim == "is overall size":
        # A constant column has no weight, and so no sign.
        varying = weights[plain.table.std() > 0]
        assert abs(np.sign(varying).sum()) == len(varying)
    elif claim.startswith("comes mostly from row"):
        rows = [int(row) for row in re.findall(r"\d+", claim)]
        assert np.sum(plain.scores[rows, k] ** 2) > 0.5
    else:
        ends = [weights[re.findall(r"x\d", end)] for end in claim.split(" to ")]
        assert claim.startswith("runs from" if len(ends) == 2 else "is led by")
        assert all(end.abs().min() >= weights.abs().max() / 2 for end in ends)
        assert all(np.ptp(np.sign(end)) == 0 for end in ends)
        assert len({np.sign(end.iloc[0]) for end in ends}) == len(ends)


def check_clause(clause, a, b, drawn):
    """Every clause that a headline can have is checked here, or fails."""
    first, second = (f"PC{k + 1}" for k in drawn)
    alike = np.abs(a.scores[:, drawn].T @ b.scores[:, drawn]) >= 0.9
    clause = clause.replace(f"{first} (across)", first).replace(f"{second} (up)", second)
    if clause.startswith(f"the order across holds, but {second} "):
        assert alike[0, 0]
        clause = clause.partition(", but ")[2]
    if match := re.fullmatch(r"PC(\d) (.*) in A, and (.*) in B", clause):
        assert int(match[1]) - 1 in drawn
        assert match[2] != match[3]
        check_meaning(match[2], a, int(match[1]) - 1)
        check_meaning(match[3], b, int(match[1]) - 1)
        return
    plots = a.scores[:, drawn], b.scores[:, drawn]
    assert {
        "the outliers stay, but the other rows lie in another pattern": (
            smallest_correlation(*plots) >= 0.9 > smallest_correlation(*without_outliers(*plots))
        ),
        "the rows lie in the same pattern": alike[0, 0] and alike[1, 1],
        "the rows lie in the same pattern, along other axes": not np.diag(alike).all(),
        f"only {first} and {second} swap places": alike[0, 1] and alike[1, 0],
        f"{first} orders the rows differently": not alike[0, 0],
        f"{second} orders the rows differently": not alike[1, 1],
        "the order holds along each axis, but not along a diagonal": (
            np.diag(alike).all() and smallest_correlation(*plots) < 0.9
        ),
        "both axes order the rows differently": not np.diag(alike).any(),
    }[clause], f"This clause is false of the scores: {clause}"


@settings(max_examples=150)
@given(tables(), recipes, recipes, st.sampled_from([(0, 1), (0, 2), (1, 2), (1, 0)]))
def test_a_headline_says_what_the_plain_computation_shows(table, first, second, drawn):
    a, b = Plain(table, first), Plain(table, second)
    assume(max(drawn) < min(len(a.values), len(b.values)))
    data = Dataset(table)
    c = compare(fit(data, first), fit(data, second))
    said = verdict(c, None, drawn)
    lead, _, clause = said.headline.removesuffix(".").partition(": ")

    assert len(said.headline.split()) <= 30
    assert len(re.findall(r"\b\d[\d.,]*", re.sub(r"rows? \d+( and \d+)?", "", said.headline))) <= 2
    same = same_pattern(a.scores[:, drawn], b.scores[:, drawn])
    held = np.abs(np.diag(a.scores[:, drawn].T @ b.scores[:, drawn])).min() >= 0.9
    assert bool(re.search("turns? the picture", lead)) == (same and not held)
    assert bool(re.search("changes? the picture", lead)) != same
    equal = a.values.shape == b.values.shape and np.allclose(a.values, b.values, rtol=1e-9, atol=0)
    assert lead.endswith(("nothing", "Both sides are the same")) == equal
    if lead.startswith("Standardizing") and "together" not in lead:
        assert changes_between(first.replace(scale=second.scale), second) == []
        assert first.scale != second.scale
    if clause == "both plots are the same":
        assert_allclose(abs(a.scores[:, drawn]), abs(b.scores[:, drawn]), atol=1e-6)
    elif clause:
        check_clause(clause, a, b, list(drawn))
    for side, plain in (("A", a), ("B", b)):
        claim = said.captions[side].removeprefix(f"PC{drawn[0] + 1} ").removesuffix(".")
        check_meaning(claim, plain, drawn[0])

    assert c.facts.turn == pytest.approx(a.turn_to(b), abs=1e-4)
    assert "°" not in c.summary
