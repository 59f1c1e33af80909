"""Every sensible recipe at once, grouped by the picture that it gives."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from pca_core.comparing.facts import HALF, heaviest
from pca_core.comparing.picture import Plot, likeness
from pca_core.comparing.tracking import explained
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset, columns_in_words, in_memory
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, attempt
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms, unit_columns
from pca_core.numerics.positions import evenly
from pca_core.progress import Progress, tracked
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.steps.shorthand import TRANSFORMS
from pca_core.wording import capitalized, count, listing

_DRAWN = 300
_PAIRED_COLUMNS = 40
_RESULTS = Cache(8)


@dataclass(frozen=True, eq=False)
class Entry:
    """One recipe: `scores` holds PC1 and PC2 of the table's rows at `positions`."""

    recipe: Recipe
    name: str
    positions: Array
    scores: Array
    leader: str
    together: pd.DataFrame

    def drawn(self) -> tuple[Array, Array]:
        some = np.union1d(
            evenly(len(self.scores), _DRAWN), [self.scores.argmin(0), self.scores.argmax(0)]
        )
        return self.positions[some], self.scores[some]


@dataclass(frozen=True, eq=False)
class Sweep:
    data: Dataset
    entries: list[Entry]
    agreement: Array
    same: Array
    pictures: list[list[int]]
    skipped: list[str]

    @property
    def headline(self) -> str:
        """Counts pairs, since two recipes in different groups can still give the same picture."""
        recipes = count(len(self.entries), "recipe")
        pairs = self.same[np.triu_indices(len(self.entries), 1)]
        if pairs.all():
            return f"The {recipes} tried all give the same picture."
        return (
            f"The picture differs in {np.sum(~pairs):,} of the {count(len(pairs), 'pair')} of "
            f"{recipes}; the choice that changes it most often is {self._decisive()}."
        )

    def _decisive(self) -> str:
        """The choice which, when it alone differs, most often changes the picture."""
        outcomes: dict[str, list[tuple[bool, float]]] = {}
        for (i, a), (j, b) in combinations(enumerate(self.entries), 2):
            differing = [
                f
                for f in ("scale", "transform", "missing")
                if getattr(a.recipe, f) != getattr(b.recipe, f)
            ]
            if differing == ["scale"]:
                choice = (
                    "whether to scale"
                    if "none" in (a.recipe.scale, b.recipe.scale)
                    else "which scaling to use"
                )
            elif len(differing) == 1:
                choice = "the transform" if differing == ["transform"] else "what to do with gaps"
            else:
                continue
            outcomes.setdefault(choice, []).append((self.same[i, j], self.agreement[i, j]))
        return min(outcomes, key=lambda choice: tuple(np.mean(outcomes[choice], axis=0)))

    @property
    def always(self) -> str:
        """Columns that correlate, and whose arrows point the same way, under every recipe."""
        names = [
            n
            for n in self.entries[0].together.index
            if all(n in e.together.index for e in self.entries)
        ]
        together = np.ones((len(names), len(names)), bool)
        for entry in self.entries:
            together &= entry.together.loc[names, names].to_numpy()
        groups = []
        left = list(range(len(names)))
        while left:
            group = [left[0]]
            for k in left[1:]:
                if together[k, group].all():
                    group.append(k)
            left = [k for k in left if k not in group]
            if len(group) > 1:
                groups.append([names[k] for k in group])
        if not groups:
            return "No two of the columns checked move together in every recipe."
        largest = sorted(groups, key=len, reverse=True)[:3]
        named = "; ".join(columns_in_words(self.data, group) for group in largest)
        return f"In every recipe, these move together: {named}."

    @property
    def depends(self) -> str:
        leaders = Counter(entry.leader for entry in self.entries)
        if len(leaders) == 1:
            return f"In every recipe, {next(iter(leaders))} has the largest weight in PC1."
        shown = listing(f"{name} in {count(n, 'recipe')}" for name, n in leaders.most_common())
        return f"Which column leads PC1 depends on the choice: {shown}."

    def label_share(self, entry: Entry, label: str) -> Array | None:
        return explained(self.data, label, entry.positions, entry.scores.astype(float))


def _entry(fitted: Fit, name: str, paired: list[str]) -> Entry:
    size = min(fitted.rank, 2)
    scores = np.pad(
        fitted.model.scores(size) / fitted.model.sd[:size], ((0, 0), (0, 2 - size))
    ).astype(np.float32)
    factor = fitted.model.scaled.centered_factor
    places = pd.Index(fitted.columns).get_indexer(paired)
    columns = unit_columns(factor[:, places[places >= 0]])
    names = np.array(paired)[places >= 0]
    arrows = unit_columns(unit_columns(factor @ fitted.model.vectors[:, :size]).T @ columns)
    frame = pd.DataFrame((columns.T @ columns >= 0.7) & (arrows.T @ arrows >= 0.9), names, names)
    return Entry(
        fitted.recipe,
        name,
        fitted.model.rows.positions,
        scores,
        heaviest(fitted, HALF)[0],
        frame,
    )


def _agreements(entries: list[Entry], rows: int) -> tuple[Array, Array]:
    """Each pair's agreement, and whether it is the same picture.

    Pairs are compared on their shared rows, through one cross-product per pair of row sets.
    """
    by_rows: dict[bytes, list[int]] = {}
    for i, entry in enumerate(entries):
        by_rows.setdefault(entry.positions.tobytes(), []).append(i)
    matrix = np.eye(len(entries))
    sets = list(by_rows.values())
    same = np.eye(len(entries), dtype=bool)
    spreads = [entry.scores.std(axis=0, ddof=1, dtype=float) for entry in entries]
    for first, second in [*combinations(sets, 2), *((s, []) for s in sets)]:
        members = first + second
        shared = np.intersect1d(
            entries[members[0]].positions, entries[members[-1]].positions, assume_unique=True
        )
        products = np.zeros((2 * len(members),) * 2)
        sums = np.zeros(2 * len(members))
        place = {}
        for i in (members[0], members[-1]):
            lookup = np.zeros(rows, int)
            lookup[entries[i].positions] = np.arange(len(entries[i].positions))
            place[i in first] = lookup[shared]
        for start in range(0, len(shared), 50_000):
            block = np.hstack(
                [entries[i].scores[place[i in first][start : start + 50_000]] for i in members],
                dtype=float,
            )
            products = products + block.T @ block
            sums = sums + block.sum(axis=0)
        values, vectors = np.linalg.eigh(products - np.outer(sums, sums) / max(len(shared), 1))
        factor = (vectors * np.sqrt(np.maximum(values, 0))).T * (np.diag(products) > 0)
        for (x, i), (y, j) in combinations(enumerate(members), 2):
            if not second or (i in first) != (j in first):
                a = Plot(factor[:, 2 * x : 2 * x + 2], spreads[i])
                b = Plot(factor[:, 2 * y : 2 * y + 2], spreads[j])
                pair = likeness(a, b, len(shared))
                matrix[i, j] = matrix[j, i] = pair.agreement
                same[i, j] = same[j, i] = pair.same
    return matrix, same


def _fit_all(
    data: Dataset, base: Recipe, progress: Progress | None
) -> tuple[list[Entry], list[str]]:
    """An entry for each recipe worth fitting, and the reasons for leaving out the others."""
    excluded = set(base.exclude_columns)
    gaps = (
        bool(base.missing_codes)
        or data.numbers.gaps[[n not in excluded for n in data.features]].any()
    )
    entries = list[Entry]()
    skipped = list[str]()
    paired = list[str]()
    for handling, transform in tracked(
        list(product(MISSING if gaps else ["drop"], ["none", *TRANSFORMS])), progress
    ):
        done = {entry.recipe.transform for entry in entries if entry.recipe.missing == handling}
        label = TRANSFORMS[transform].label if transform != "none" else MISSING[handling]
        why = ""
        if transform != "none" and not done:
            continue
        if handling == "neighbors" and base.missing != handling:
            why = "it is slow to repeat. Choose it on side A to include it."
        elif transform == "log1p" and "log" in done:
            why = "it stands in for the log when there are zeros, and here the log applies."
        elif transform == "clr" and base.transform != transform:
            why = "it suits only parts of a whole. Choose it on side A to include it."
        for scale in () if why else SCALINGS:
            result = attempt(data, base.replace(missing=handling, transform=transform, scale=scale))
            if isinstance(result, InputError):
                why = str(result)
                continue
            if not paired:
                widest = np.argsort(
                    -column_norms(result.model.scaled.centered_factor), kind="stable"
                )
                paired = [result.columns[j] for j in sorted(widest[:_PAIRED_COLUMNS])]
            parts = [
                SCALINGS[scale].label,
                "" if transform == "none" else label,
                (handling if handling == "drop" else f"{handling} fill") if gaps else "",
            ]
            entries.append(_entry(result, capitalized(", ".join(filter(None, parts))), paired))
        if why:
            skipped.append(f"{capitalized(label)}: {why}")
    return entries, list(dict.fromkeys(skipped))


def sweep(data: Dataset, base: Recipe, progress: Progress | None = None) -> Sweep:
    """Vary the scaling, the transform and the handling of gaps; keep the other steps of `base`."""
    data = in_memory(data)
    base = base.replace(scale="none")

    def compute() -> Sweep:
        entries, skipped = _fit_all(data, base, progress)
        if not entries:
            raise InputError(f"No recipe can be fitted. {skipped[0]}")
        matrix, same = _agreements(entries, len(data.frame))
        groups = np.ones(1, int)
        if len(entries) > 1:
            # Complete linkage, so that every pair within a group is the same picture.
            distances = np.where(same, 1 - matrix, 2)
            groups = fcluster(
                linkage(squareform(distances, checks=False), "complete"), 1, "distance"
            )
        pictures = [np.flatnonzero(groups == g).tolist() for g in dict.fromkeys(groups)]
        for first, *others in pictures:
            for other in others:
                _face_alike(entries[first], entries[other])
        return Sweep(data, entries, matrix, same, pictures, skipped)

    return _RESULTS.get(data, ("sweep", base), compute)


def _face_alike(model: Entry, entry: Entry) -> None:
    _, in_model, in_entry = np.intersect1d(
        model.positions, entry.positions, True, return_indices=True
    )
    alike = np.einsum("ij,ij->j", model.scores[in_model], entry.scores[in_entry])
    entry.scores[:, alike < 0] *= -1
