"""Each scenario's sentences against a textbook PCA of the pair that is drawn."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial import procrustes

from pca_core import Dataset
from pca_core.scenarios import SCENARIOS, run
from pca_core.wording import percent
from tests.comparing.test_claims import Plain, same_pattern, tables


class Drawn(Plain):
    """A side's plot. `cloud` has its scores about their means, and `scores` those of length 1."""

    def __init__(self, side, standardized):
        scale = "standard" if standardized else "none"
        super().__init__(side.data.frame, side.recipe.replace(scale=scale))
        self.plot = self.scores[:, :2] * np.sqrt(self.values[:2])
        self.cloud = self.plot - self.plot.mean(axis=0)
        self.scores = self.cloud / np.linalg.norm(self.cloud, axis=0)
        self.aspect = max(self.cloud[:, 1].std() / self.cloud[:, 0].std(), 0.01)

    def share(self, columns):
        return self.table[columns].var().sum() / self.table.var().sum()


def seen(a, b, equal_axes):
    """The words for what the two plots show."""
    if np.allclose(abs(a.plot), abs(b.plot), rtol=1e-7, atol=1e-9):
        return "plots are identical"
    if not same_pattern(a.cloud, b.cloud):
        return "picture changes"
    if not np.allclose(b.plot.mean(axis=0), 0, atol=1e-6 * b.plot.std()):
        return "cloud moves off center"
    turned = np.abs(np.diag(a.scores.T @ b.scores)).min() < 0.9
    stretched = turned and np.sqrt(1 - procrustes(a.cloud, b.cloud)[2]) < 0.9
    if equal_axes and (stretched or not 0.5 < b.aspect / a.aspect < 2):
        return "cloud changes shape"
    return "picture turns" if turned else "pattern stays similar"


def check_shift(before, after, text):
    verb = "rises" if after > before else "falls"
    same = percent(before) == percent(after)
    assert (
        f"stays {percent(after)}" if same else f"{verb} from {percent(before)} to {percent(after)}"
    ) in text


def check_figures(key, outcome, a, b):
    text = outcome.headline
    if key == "units" and not outcome.standardized[0]:
        column = re.search(r"x\d", text)[0]
        check_shift(a.share([column]), b.share([column]), text)
    if key == "copies":
        column = outcome.settings["column"]
        before, after = percent(a.share([column])), percent(b.share([column, "copy"]))
        assert after in text
        assert (f"rises from {before}" in text) == (before != after)
    if key == "outlier":
        check_shift(
            *(np.sum(s.table.iloc[0] ** 2) / np.sum(s.table.to_numpy() ** 2) for s in (a, b)), text
        )
    if key == "skew":
        for side in (a, b):
            assert f"{side.table[outcome.settings['column']].skew():z.1f}" in text
    if key == "matrices":
        assert percent(max(a.share([column]) for column in a.table)) in text


@pytest.mark.parametrize("key", SCENARIOS)
@settings(max_examples=8)
@given(table=tables())
def test_every_sentence_is_true_of_the_pair_that_it_names(key, table):
    data, scenario = Dataset(table), SCENARIOS[key]
    experiment = run(key, data, {}).experiment
    a, b = ({on: Drawn(side, on) for on in (False, True)} for side in (experiment.a, experiment.b))
    own = {on: seen(a[on], b[on], scenario.equal_axes) for on in (False, True)}
    for first, second in product([False, True], repeat=2):
        outcome = run(key, data, {"standardize_a": first, "standardize_b": second})
        for fitted, plain in zip(outcome.sides.fits.values(), (a[first], b[second]), strict=True):
            assert fitted.eigenvalues.iloc[:2].tolist() == pytest.approx(plain.values[:2])
        headline = outcome.headline
        assert len(headline.split()) <= 30
        assert headline.endswith(f"{seen(a[first], b[second], scenario.equal_axes)}.")
        if first == second:
            check_figures(key, outcome, a[first], b[second])
        elif not scenario.about_scaling:
            assert ("standardizing alone" in headline) == (own[second] == "plots are identical")
    if key in ("outlier", "skew"):
        before, after = (not own[on].startswith(("plots", "pattern")) for on in (False, True))
        assert outcome.cure.endswith(f"{own[True]}.")
        assert ("undoes it" in outcome.cure) == (before and not after)
        assert ("does not undo" in outcome.cure) == (before and after)
