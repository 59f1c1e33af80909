"""A methods paragraph, as a paper would print it."""

import pca_core
from pca_core.comparison import Comparison
from pca_core.decomposition import Fit, share_of
from pca_core.errors import InputError
from pca_core.recipe import STEPS
from pca_core.resampling import noise
from pca_core.wording import count, degrees, listing, percent


def _analysis(fitted: Fit) -> str:
    recipe = fitted.recipe
    steps = [step.words(recipe) for step in STEPS[:-2] if step.active(recipe)]
    if recipe.missing == "drop" and any("dropped" in step for step, _, _ in fitted._rows.trail):
        steps.insert(sum(step.active(recipe) for step in STEPS[:3]), "incomplete rows dropped")
    steps += [step.words(recipe) for step in STEPS[-2:]]
    shares = fitted._shares[: min(fitted.rank, 2)]
    components = "the first two components" if len(shares) == 2 else "the only component"
    return (
        f"used {count(fitted.n_rows, 'observation')} of {count(len(fitted.columns), 'variable')} "
        f"({'; '.join(steps)}); {components} accounted for {listing(map(percent, shares))} of the "
        f"{share_of(fitted)}."
    )


def methods(c: Comparison) -> str:
    text = (
        "Principal component analysis was run under two preprocessing schemes with PCA Lens "
        f"{pca_core.__version__}. Analysis A {_analysis(c.a)} Analysis B {_analysis(c.b)} "
        "Variances use the divisor n - 1, and each component's largest weight is taken as "
        f"positive. The angle between the first eigenvectors was {degrees(c._angles(1)[0])}."
    )
    try:
        a, b = (noise(side.data, side.recipe) for side in (c.a, c.b))
    except InputError:
        return text
    return (
        f"{text} In 95% of bootstrap resamples of the observations, the first eigenvector stayed "
        f"within {degrees(a.angle_limits.iloc[0])} of its estimate in A ({a.n_resamples:,} "
        f"resamples) and within {degrees(b.angle_limits.iloc[0])} in B ({b.n_resamples:,}); these "
        "limits describe sampling noise and are not a significance test."
    )
