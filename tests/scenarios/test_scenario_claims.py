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
from tests.comparing.test_claims import Plain, check_clause, same_pattern, tables

VERBS = {
    "nothing": "changes? nothing|Both sides are the same",
    "picture": "changes? the picture",
    "shape": "changes? the cloud's shape",
    "kept": "(keep|turn)s? the picture",
}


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
    """Which of VERBS the two plots show."""
    if np.allclose(abs(a.plot), abs(b.plot), rtol=1e-7, atol=1e-9):
        return "nothing"
    if not same_pattern(a.cloud, b.cloud):
        return "picture"
    turned = np.abs(np.diag(a.scores.T @ b.scores)).min() < 0.9
    stretched = turned and np.sqrt(1 - procrustes(a.cloud, b.cloud)[2]) < 0.9
    return "shape" if equal_axes and (stretched or not 0.5 < b.aspect / a.aspect < 2) else "kept"


def said(sentence):
    (verb,) = (name for name, words in VERBS.items() if re.search(words, sentence))
    return verb


def check_headline(headline, a, b, equal_axes):
    lead, _, clause = headline.removesuffix(".").partition(": ")
    assert len(headline.split()) <= 30
    assert len(re.findall(r"\b\d[\d.,]*", re.sub(r"rows? \d+( and \d+)?", "", headline))) <= 2
    assert said(lead) == seen(a, b, equal_axes)
    turned = np.abs(np.diag(a.scores.T @ b.scores)).min() < 0.9
    if said(lead) == "kept":
        assert bool(re.search("turns? the picture", lead)) == turned
    if match := re.fullmatch("the rows keep much the same order across, but ([AB]) (.*)", clause):
        assert abs(a.scores[:, 0] @ b.scores[:, 0]) >= 0.9
        assert not 0.5 < b.aspect / a.aspect < 2
        assert match[1] == ("A" if a.aspect < b.aspect else "B")
        assert ("line" in match[2]) == (min(a.aspect, b.aspect) == 0.01)
    elif said(lead) == "shape":
        assert turned
    elif clause.endswith("off center in B"):
        assert ("turned" in clause) == turned
        assert not np.allclose(b.plot.mean(axis=0), 0)
    elif said(lead) != "nothing":
        check_clause(clause, a, b, [0, 1])


def check_shift(before, after, text):
    verb = "rises" if after > before else "falls"
    same = percent(before) == percent(after)
    assert (
        f"stays {percent(after)}" if same else f"{verb} from {percent(before)} to {percent(after)}"
    ) in text


def check_explanation(key, outcome, a, b):
    text = outcome.explanation
    if key == "units" and not outcome.standardized[0]:
        column = re.search(r"x\d", text)[0]
        check_shift(a.share([column]), b.share([column]), text)
    if key == "copies":
        column = outcome.settings["column"]
        check_shift(a.share([column]), b.share([column, "copy"]), text)
    if key == "outlier":
        check_shift(
            *(np.sum(s.table.iloc[0] ** 2) / np.sum(s.table.to_numpy() ** 2) for s in (a, b)), text
        )
    if key == "skew":
        for side in (a, b):
            assert f"{side.table[outcome.settings['column']].skew():z.1f}" in text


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
        check_headline(outcome.headline, a[first], b[second], scenario.equal_axes)
        if scenario.about_scaling:
            continue
        if first == second:
            assert "tandardizing" not in outcome.headline
            check_explanation(key, outcome, a[first], b[second])
        else:
            scenarios_part, scalings_part = outcome.explanation.split(". ")
            assert said(scenarios_part) == own[second]
            assert said(scalings_part) == seen(a[False], a[True], scenario.equal_axes)
            assert outcome.headline.startswith("Standardizing") == (own[second] == "nothing")
        before, after = (own[on] in ("picture", "shape") for on in (False, True))
        cured = own[True] == "nothing" != own[False] or (before and not after)
        assert outcome.cure.startswith(("Yes", "Here, yes")) == cured
        assert outcome.cure.startswith("No:") == (before and after)
        assert outcome.cure.startswith("No, the reverse") == (after and not before)
