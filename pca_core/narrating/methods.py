"""A methods paragraph, as a paper would print it."""

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import same_table
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import design_of
from pca_core.inference.stability import noise_floor
from pca_core.narrating.sampling_noise import caveats
from pca_core.steps.changes import AFTER_STEPS
from pca_core.steps.recipe import phrases_of
from pca_core.version import VERSION
from pca_core.wording import at_most, count, degrees, listing, percent


def _analysis(fitted: Fit) -> str:
    recipe = fitted.recipe
    steps = phrases_of(recipe, fitted.rows.cleaned.had_missing, fitted.step_descriptions)
    steps += [part.words(recipe) for part in AFTER_STEPS]
    shares = fitted.shares[: fitted.rank_within(2)]
    components = "the first two components" if len(shares) == 2 else "the only component"
    return (
        f"used {count(fitted.n_rows, 'observation')} of {count(len(fitted.columns), 'variable')} "
        f"({'; '.join(steps)}); {components} accounted for {listing(map(percent, shares))} of the "
        f"{fitted.share_of}."
    )


def _replication(c: Comparison) -> list[str]:
    """Name the unit of replication, where that is not the row."""
    units = {
        side: f"{design.name} (n = {design.n_subjects:,})"
        for side, fitted in (("A", c.a), ("B", c.b))
        if (design := design_of(fitted.rows)).has_subjects
    }
    if not units:
        return []
    named = listing(f"{unit} in {side}" for side, unit in units.items())
    if units.get("A") == units.get("B"):
        named = units["A"]
    return [
        f"The unit of replication was {named}: its observations were resampled and left out "
        "together, and labels were permuted between or within those units."
    ]


def tried_in_words(tried: int) -> str:
    return (
        f"At least {count(tried, 'preprocessing recipe')} were tried on this table, so a choice "
        "among them by the picture is exploratory."
    )


def methods(c: Comparison, tried: int = 0) -> str:
    sentences = [
        "Principal component analysis was run under two preprocessing schemes with PCA Lens "
        f"{VERSION}. Analysis A {_analysis(c.a)} Analysis B {_analysis(c.b)} "
        "Variances use the divisor n - 1, and each component's sign is arbitrary."
    ]
    if not same_table(c.a.data, c.b.data):
        sentences.append(
            f"Analysis B started from another table ({c.b.data.name}) than analysis A "
            f"({c.a.data.name}); the two had {count(c.n_shared_rows, 'observation')} in common."
        )
    sentences += _replication(c)
    if c.facts.turn is not None:
        sentences.append(f"The angle between the first eigenvectors was {degrees(c.facts.turn)}.")
    floor = noise_floor({"A": c.a, "B": c.b})
    if floor.limits:
        limits = listing(
            f"within {at_most(limit)} of its estimate in {side} "
            f"({floor.results[side].n_resamples:,} resamples)"
            for side, limit in floor.limits.items()
        )
        drawn = floor.units if floor.designs else "the observations"
        sentences.append(
            f"In 95% of bootstrap resamples of {drawn}, the first eigenvector stayed "
            f"{limits}; such a limit describes sampling noise and is not a significance test."
        )
    sentences += caveats(floor)
    if tried:
        sentences.append(tried_in_words(tried))
    return " ".join(sentences)
