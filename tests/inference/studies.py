"""Seeded studies with replicates or pairs. `python -m tests.inference.studies` tabulates them."""

import numpy as np
import pandas as pd

from pca_core import Dataset, Recipe, explore, fit, separation
from pca_core.exploring.search import _separations, _test_search, search
from pca_core.steps import CenterWithin

CENTERED = Recipe(steps=[CenterWithin("subject")])


def _table(values, subjects, groups):
    frame = pd.DataFrame(values).add_prefix("m")
    return frame.assign(subject=[f"S{k}" for k in subjects], group=np.array(["a", "b"])[groups])


def replicates(seed, sizes):
    """Every other subject is treated, to no effect."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(size=(len(sizes), 6))[subjects] + rng.normal(0, 0.3, (len(subjects), 6))
    return _table(values, subjects, subjects % 2)


def pairs(seed, n=12, effect=0.0, scans=1):
    """Each subject before and after. The effect moves three of the six columns."""
    rng = np.random.default_rng(seed)
    subjects, groups = np.repeat(np.arange(n), 2), np.tile([0, 1], n)
    values = rng.normal(size=(n, 6))[subjects] + rng.normal(0, 0.3, (2 * n, 6))
    values[:, :3] += effect * groups[:, None]
    rows = np.repeat(np.arange(2 * n), scans)
    noise = rng.normal(0, 0.03, (len(rows), 6))
    return _table(values[rows] + noise, subjects[rows], groups[rows])


NO_EFFECT = {
    "8 x 5": (lambda seed: replicates(seed, [5] * 8), Recipe()),
    "20 x 2": (lambda seed: replicates(seed, [2] * 20), Recipe()),
    "unequal": (lambda seed: replicates(seed, [2, 3, 8, 4, 2, 6, 3, 7, 5, 2]), Recipe()),
    "pairs": (pairs, Recipe()),
    "pairs, centered": (pairs, CENTERED),
    "scans": (lambda seed: pairs(seed, scans=3), Recipe()),
    "scans, centered": (lambda seed: pairs(seed, scans=3), CENTERED),
}
EFFECT = {
    "effect": (lambda seed: pairs(seed, effect=0.6), Recipe()),
    "effect, centered": (lambda seed: pairs(seed, effect=0.6), CENTERED),
}


def found_by_separation(study, recipe, tables, subject=None):
    fits = (fit(Dataset(study(seed), subject=subject), recipe) for seed in range(tables))
    return sum(separation(fitted, "group").beats_chance for fitted in fits)


def found_by_explore(study, tables):
    found = (explore(study(seed), show="group") for seed in range(tables))
    return sum(each.table["show"].max() > each.chance + 1e-9 for each in found)


def found_by_search(study, seed, assignments, subject=None):
    """Assign the groups anew, as the study did, and count the times that some recipe shows them.

    The recipes are fitted once for all assignments, which makes this quicker than `explore`.
    """
    table, rng = study(seed), np.random.default_rng([seed, 1])
    subjects, treated = pd.factorize(table["subject"])[0], (table["group"] == "b").to_numpy()
    is_paired = table.groupby("subject")["group"].nunique().max() > 1
    names = [f"group {k}" for k in range(assignments)]
    for name in names:
        odd = rng.permutation(subjects.max() + 1)[subjects] % 2 == 1
        swapped = rng.random(subjects.max() + 1)[subjects] < 0.5
        table[name] = np.where(treated ^ swapped if is_paired else odd, "b", "a")
    data = Dataset(table, subject=subject)
    candidates = search(data, Recipe(), "group", None).candidates
    found = 0
    for name in names:
        separations = _separations(data, data.row_labels, candidates, name, 2)
        null = _test_search(data, data.row_labels, candidates, separations, None, 0)[0]
        found += max(each.share for each in separations) > null.critical_value + 1e-9
    return found


if __name__ == "__main__":
    for name, (study, recipe) in (NO_EFFECT | EFFECT).items():
        counts = [found_by_separation(study, recipe, 200, subject) for subject in (False, None)]
        # Explore tries centering by itself.
        print(name, *counts, "" if recipe.steps else found_by_explore(study, 40), flush=True)
